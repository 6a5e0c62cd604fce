"""How a customer's message gets in. Every channel ends here, saying what proves who wrote it."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from agents.contracts import Target
from agents.triage.turn_records import Click
from handoffs import runs
from handoffs.models import Subject
from ledger.models import email_key
from ledger.queries import customer_with_email
from support.tickets import signals
from support.tickets.attachments import Upload, attach
from support.tickets.masking import masked
from support.tickets.models import Message, Ticket
from support.tickets.status import locked, save_with_status

MAX_BODY_LENGTH = 20_000
MAX_SUBJECT_LENGTH = 300
Channel = Message.Channel
ANSWERED_BY_MAIL = (Channel.PORTAL, Channel.EMAIL, Channel.FORM)


class BadMessage(Exception):
    """A message cannot be accepted, and nothing of it was stored."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field, self.problem = field, problem


@dataclass(frozen=True)
class Extras:
    """What a message may bring besides its text. `Message` describes each."""

    proof: str = ""
    attachments: Sequence[Upload] = ()
    stripped: str = ""
    click: Click | None = None
    nonce: str | None = None
    on_storing: Callable[[Message], None] | None = None  # For the channel's own rows, before anyone hears of it.


NO_EXTRAS = Extras()


@transaction.atomic
def open_ticket(
    *,
    customer_email: str,
    body: str,
    channel: Channel,
    now: datetime,
    subject: str = "",
    extras: Extras = NO_EXTRAS,
    about: Target | None = None,
    by_mail: bool = False,
) -> Ticket:
    customer_email = checked_address(customer_email)
    ticket = Ticket.objects.create(
        customer_email=customer_email,
        email_key=email_key(customer_email),
        customer=customer_with_email(customer_email),
        subject=masked(" ".join(_storable("subject", subject, MAX_SUBJECT_LENGTH).split())),
        about=about.model_dump(exclude_defaults=True) if about else None,
        by_mail=by_mail or channel in ANSWERED_BY_MAIL,
        created_at=now,
    )
    Subject.objects.create(key=ticket.key)
    signals.ticket_opened.send(Ticket, ticket=ticket, now=now)
    if _store(ticket, _prepared(body, channel, extras, now), extras, now).held:
        ticket.unconfirmed = True
        save_with_status(ticket, now)
    return ticket


def add_message(ticket: Ticket, *, body: str, channel: Channel, now: datetime, extras: Extras = NO_EXTRAS) -> Message:
    message = _prepared(body, channel, extras, now)
    with locked(ticket):
        return _store(ticket, message, extras, now)


def confirm(message: Message, now: datetime) -> None:
    """The owner of the address on file says that they wrote this."""
    with locked(message.ticket):
        if Message.objects.filter(id=message.id, held=True).update(held=False, proof=Message.Proof.LINK):
            message.refresh_from_db(fields=["held", "proof"])
            signals.message_confirmed.send(Message, message=message, now=now)
            _let_triage_read(message.ticket, message, now)


def _prepared(body: str, channel: Channel, extras: Extras, now: datetime) -> Message:
    """Masking takes time, so it is done before the ticket is locked."""
    may_be_empty = channel == Channel.EMAIL or bool(extras.attachments)
    return Message(
        author=Message.Author.CUSTOMER,
        body="" if may_be_empty and _is_blank(body) else masked(checked_body(body)),
        channel=channel,
        created_at=now,
        proof=extras.proof,
        stripped=masked(extras.stripped[:MAX_BODY_LENGTH]),
        click=extras.click.model_dump(exclude_defaults=True) if extras.click else None,
        nonce=extras.nonce,
    )


def _store(ticket: Ticket, message: Message, extras: Extras, now: datetime) -> Message:
    # With no account there is nothing to give away, and triage only passes the message to staff.
    message.ticket, message.held = ticket, message.is_unproved and ticket.customer_id is not None
    message.save()
    attach(message, extras.attachments)
    if extras.on_storing:
        extras.on_storing(message)
    signals.message_added.send(Message, message=message, now=now)
    if not message.held:
        _let_triage_read(ticket, message, now)
    return message


def _let_triage_read(ticket: Ticket, message: Message, now: datetime) -> None:
    before = (ticket.by_mail, ticket.unconfirmed, ticket.silent_since, ticket.reply_due_at)
    ticket.by_mail |= message.channel in ANSWERED_BY_MAIL
    ticket.unconfirmed, ticket.silent_since = False, None
    if ticket.taken_over_by_id:
        ticket.expect_a_person(now)
    if before != (ticket.by_mail, ticket.unconfirmed, ticket.silent_since, ticket.reply_due_at):
        ticket.save(update_fields=["by_mail", "unconfirmed", "silent_since", "reply_due_at"])
    runs.publish(ticket.key, runs.MessageArrived(message_id=message.id), now)


def checked_address(address: str) -> str:
    address = _storable("customer_email", address, 254)
    try:
        # Django's validator refuses letters beyond ASCII before the @, which real addresses can have.
        validate_email("".join("a" if character.isalpha() else character for character in address))
    except ValidationError:
        raise BadMessage("customer_email", "is not an email address.") from None
    return address


def checked_body(body: str) -> str:
    body = _storable("body", body.replace("\r\n", "\n"), MAX_BODY_LENGTH)
    if _is_blank(body):
        raise BadMessage("body", "is empty.")
    return body


def _is_blank(text: str) -> bool:
    return all(unicodedata.category(character)[0] in "CZ" for character in text)


def _storable(field: str, text: str, max_length: int) -> str:
    if len(text) > max_length:
        raise BadMessage(field, f"has {len(text):,} characters, and the limit is {max_length:,}.")
    if any(character == "\x00" or "\ud800" <= character <= "\udfff" for character in text):
        raise BadMessage(field, "holds a NUL character or broken Unicode, which cannot be stored.")
    return text.strip()
