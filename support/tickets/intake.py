"""How a customer's message gets in. Every channel ends here, having proved who wrote it."""

import unicodedata
from datetime import datetime

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from handoffs import runs
from handoffs.models import Subject
from ledger.queries import customer_with_email
from support.tickets.masking import masked
from support.tickets.models import Message, Ticket

MAX_BODY_LENGTH = 20_000
MAX_SUBJECT_LENGTH = 300


class BadMessage(Exception):
    """A message cannot be accepted, and nothing of it was stored."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field, self.problem = field, problem


@transaction.atomic
def open_ticket(
    *, customer_email: str, body: str, channel: Message.Channel, now: datetime, subject: str = ""
) -> Ticket:
    customer_email = _storable("customer_email", customer_email, 254)
    try:
        # Django's validator refuses letters beyond ASCII before the @, which real addresses can have.
        validate_email("".join("a" if character.isalpha() else character for character in customer_email))
    except ValidationError:
        raise BadMessage("customer_email", "is not an email address.") from None
    ticket = Ticket.objects.create(
        customer_email=customer_email,
        customer=customer_with_email(customer_email),
        subject=masked(" ".join(_storable("subject", subject, MAX_SUBJECT_LENGTH).split())),
        created_at=now,
    )
    Subject.objects.create(key=ticket.key)
    add_message(ticket, body=body, channel=channel, now=now)
    return ticket


@transaction.atomic(savepoint=False)
def add_message(ticket: Ticket, *, body: str, channel: Message.Channel, now: datetime) -> None:
    body = masked(checked_body(body))
    runs.lock_subject(ticket.key)
    message = ticket.messages.create(author=Message.Author.CUSTOMER, body=body, channel=channel, created_at=now)
    runs.publish(ticket.key, runs.MessageArrived(message_id=message.id), now)


def checked_body(body: str) -> str:
    body = _storable("body", body.replace("\r\n", "\n"), MAX_BODY_LENGTH)
    if all(unicodedata.category(character)[0] in "CZ" for character in body):
        raise BadMessage("body", "is empty.")
    return body


def _storable(field: str, text: str, max_length: int) -> str:
    if len(text) > max_length:
        raise BadMessage(field, f"has {len(text):,} characters, and the limit is {max_length:,}.")
    if any(character == "\x00" or "\ud800" <= character <= "\udfff" for character in text):
        raise BadMessage(field, "holds a NUL character or broken Unicode, which cannot be stored.")
    return text.strip()
