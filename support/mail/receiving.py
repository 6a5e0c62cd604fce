"""Taking mail in: first it is stored, then it is read. One that cannot be read is set aside for staff."""

import hashlib
import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.urls import reverse

from ledger.models import email_key
from support.guards.rates import Rate, TooOften
from support.mail.bounces import record_bounce
from support.mail.mime import Unreadable
from support.mail.models import IncomingMail, RawMail
from support.mail.parsing import ParsedMail, parse_mail
from support.mail.threads import thread_of
from support.notices.models import Kind
from support.notices.raising import notify
from support.retrying import claim_due
from support.tickets import intake
from support.tickets.masking import masked
from support.tickets.models import Message

logger = logging.getLogger(__name__)
State = IncomingMail.State
MAX_ATTEMPTS = 3
FROM_ONE_SENDER = Rate("mail from one sender", 120, timedelta(hours=1))


@transaction.atomic
def store_mail(raw: bytes, now: datetime, envelope_to: str = "") -> IncomingMail:
    """Once this returns, the mail may be acknowledged."""
    fields = {"created_at": now, "due_at": now, "envelope_to": "".join(filter(str.isprintable, envelope_to[:300]))}
    mail, is_new = IncomingMail.objects.get_or_create(digest=hashlib.sha256(raw).hexdigest(), defaults=fields)
    if is_new:
        RawMail.objects.create(mail=mail, data=raw)
    return mail


def read_waiting_mail(now: datetime, among: QuerySet[IncomingMail] | None = None) -> None:
    """Any number of processes may do this at once."""
    for mail in claim_due(IncomingMail.objects.all() if among is None else among, now):
        try:
            if mail.attempts > MAX_ATTEMPTS:
                raise Unreadable(f"reading it failed {MAX_ATTEMPTS} times")
            _read(mail, parse_mail(bytes(mail.raw.data)))
        except (Unreadable, intake.BadMessage, TooOften) as error:
            set_aside(mail, _why(error), now)
        except DatabaseError:
            logger.warning("Mail %s will be read again, as the database refused it.", mail.id)
        except Exception as error:  # The type alone is kept: its message may quote the mail.
            logger.error("Reading mail %s raised %s.", mail.id, type(error).__name__)
            set_aside(mail, f"reading it raised {type(error).__name__}", now)


@transaction.atomic
def set_aside(mail: IncomingMail, why: str, now: datetime) -> None:
    fields = {"sender": mail.sender, "subject": mail.subject, "problem": why, "due_at": None}
    if IncomingMail.objects.filter(id=mail.id, state=State.WAITING).update(state=State.SET_ASIDE, **fields):
        path = reverse("admin:mail_incomingmail_change", args=[mail.id])
        notify(Kind.MAIL_SET_ASIDE, f"{Kind.MAIL_SET_ASIDE}:{mail.id}", f"A mail was set aside, as {why}.", path, now)


def add_to_a_ticket(mail: IncomingMail, parsed: ParsedMail) -> Message:
    """It counts from when it arrived, however long it has waited since."""
    thread = thread_of(parsed, mail.envelope_to)
    extras = intake.Extras(
        proof=thread.proof,
        attachments=parsed.attachments,
        stripped=parsed.stripped,
        on_storing=lambda message: _accept(mail, parsed, message, thread.answers_anothers_mail),
    )
    channel, now = Message.Channel.EMAIL, mail.created_at
    if thread.ticket:
        return intake.add_message(thread.ticket, body=parsed.text, channel=channel, now=now, extras=extras)
    subject = parsed.subject[: intake.MAX_SUBJECT_LENGTH]
    ticket = intake.open_ticket(
        customer_email=parsed.sender, subject=subject, body=parsed.text, channel=channel, now=now, extras=extras
    )
    return ticket.messages.get()


def prune_raw_mail(now: datetime) -> None:
    """One that waits for staff is kept until they have dealt with it."""
    old = RawMail.objects.filter(mail__created_at__lt=now - timedelta(days=settings.RAW_MAIL_DAYS))
    old.exclude(mail__state__in=[State.WAITING, State.SET_ASIDE]).delete()


def _read(mail: IncomingMail, parsed: ParsedMail) -> None:
    mail.sender, mail.subject = parsed.sender[:254], masked(parsed.subject[: intake.MAX_SUBJECT_LENGTH])
    with transaction.atomic():
        if not IncomingMail.objects.select_for_update().filter(id=mail.id, state=State.WAITING).exists():
            return
        if parsed.is_bounce:
            record_bounce(parsed, mail.created_at)
            mail.state = State.BOUNCE
        elif parsed.is_automatic:
            mail.state = State.AUTOMATIC
        elif IncomingMail.objects.filter(fingerprint=parsed.fingerprint).exists():
            mail.state = State.DUPLICATE
        else:
            FROM_ONE_SENDER.spend(email_key(parsed.sender), mail.created_at)
            add_to_a_ticket(mail, parsed)
        mail.due_at = None
        mail.save()


def _accept(mail: IncomingMail, parsed: ParsedMail, message: Message, answers_anothers_mail: bool) -> None:
    mail.state, mail.message, mail.fingerprint = State.ACCEPTED, message, parsed.fingerprint
    mail.header_id, mail.references = parsed.header_id, " ".join(parsed.references)
    mail.answers_anothers_mail = answers_anothers_mail
    mail.save()


def _why(error: Exception) -> str:
    if isinstance(error, intake.BadMessage):
        return f"its {'sender' if error.field == 'customer_email' else 'new text'} {error.problem.rstrip('.')}"
    return f"its sender wrote over {FROM_ONE_SENDER.limit} in an hour" if isinstance(error, TooOften) else str(error)
