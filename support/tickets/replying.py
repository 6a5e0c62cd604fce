"""Writing to the customer. The caller holds the ticket's lock."""

from datetime import datetime

from django.contrib.auth.models import User

from handoffs.models import Run
from support.tickets.models import Message, Ticket
from support.tickets.signals import message_added


def send_reply(
    ticket: Ticket, author: Message.Author, body: str, now: datetime, staff: User | None = None, run: Run | None = None
) -> None:
    message = ticket.messages.create(author=author, body=body, staff=staff, run=run, created_at=now)
    message_added.send(Message, message=message, now=now)
