"""Writing to the customer. The caller holds the ticket's lock, and saves the ticket."""

from datetime import datetime

from django.contrib.auth.models import User

from handoffs.models import Run
from support.notices.raising import notify_of_escalation
from support.tickets.models import Message, Ticket
from support.tickets.signals import message_added


def send_reply(
    ticket: Ticket, author: Message.Author, body: str, now: datetime, staff: User | None = None, run: Run | None = None
) -> None:
    message = ticket.messages.create(author=author, body=body, staff=staff, run=run, created_at=now)
    message_added.send(Message, message=message, now=now)


def add_to_draft(ticket: Ticket, body: str, now: datetime) -> None:
    """The customer has seen none of it, so a later turn joins the earlier ones. What it repeats moves to the end."""
    new = body.split("\n\n")
    earlier = [paragraph for paragraph in ticket.draft.split("\n\n") if paragraph and paragraph not in new]
    ticket.draft = "\n\n".join(earlier + new)
    ticket.expect_a_person(now)
    notify_of_escalation(ticket.key, "draft", "A draft waits for a person to send it.", now)
