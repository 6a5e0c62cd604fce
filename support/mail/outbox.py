"""Sending what is in the outbox, and saying truly what became of it."""

import logging
import smtplib
from datetime import datetime
from email.utils import formataddr, parseaddr

from anymail.exceptions import AnymailError, AnymailRecipientsRefused
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import EmailMessage
from django.db import transaction
from django.urls import reverse

from support.mail.models import OutgoingMail
from support.notices.models import Kind
from support.notices.raising import notify
from support.retrying import claim_due
from support.tickets.intake import BadMessage, checked_address

logger = logging.getLogger(__name__)
State = OutgoingMail.State
RESENDABLE = (State.KEPT, State.CAPPED, State.FAILED, State.BOUNCED)


def send_waiting_mail(now: datetime) -> None:
    """Any number of processes may do this at once."""
    for mail in claim_due(OutgoingMail.objects.all(), now):
        row = OutgoingMail.objects.filter(id=mail.id, state=State.WAITING)
        if not settings.SENDS_MAIL:
            row.update(state=State.KEPT, due_at=None)
            continue
        try:
            provider_id = _send(mail)
        except (OSError, ValueError, AnymailError, BadMessage, ImproperlyConfigured) as error:
            logger.warning("Attempt %d at mail %s failed with %s.", mail.attempts, mail.id, type(error).__name__)
            if _is_final(error) or mail.is_on_its_last_attempt:
                give_up(mail, State.FAILED, _described(error), now)
                continue
            row.update(problem=_described(error))
            if not isinstance(error, smtplib.SMTPRecipientsRefused):
                break  # The server is down, and each further try could take as long.
        else:
            body = mail.body if mail.kind == OutgoingMail.Kind.REPLY else ""
            row.update(state=State.SENT, due_at=None, sent_at=now, problem="", provider_id=provider_id, body=body)


@transaction.atomic
def give_up(mail: OutgoingMail, state: State, problem: str, now: datetime) -> None:
    OutgoingMail.objects.filter(id=mail.id).update(state=state, due_at=None, problem=_one_line(problem)[:500])
    if mail.kind == OutgoingMail.Kind.REPLY and mail.ticket:
        text = f"Ticket {mail.ticket.reference}: a reply did not reach the customer by mail."
        path = reverse("admin:tickets_ticket_change", args=[mail.ticket_id])
        notify(Kind.MAIL_UNDELIVERED, f"{Kind.MAIL_UNDELIVERED}:{mail.id}", text, path, now)


def send_again(mail: OutgoingMail, now: datetime) -> bool:
    """A reply goes to the address that is on file now, and so gets no token that the old one has seen."""
    is_moved = mail.kind == OutgoingMail.Kind.REPLY and mail.ticket and mail.ticket.address != mail.to
    moved = {"to": mail.ticket.address, "reply_token": ""} if is_moved and mail.ticket else {}
    unsent = OutgoingMail.objects.filter(id=mail.id, state__in=RESENDABLE).exclude(body="")
    return bool(unsent.update(state=State.WAITING, due_at=now, attempts=0, problem="", **moved))


def _send(mail: OutgoingMail) -> str:
    """Returns the provider's id for it, if there is one."""
    name, address = parseaddr(settings.DEFAULT_FROM_EMAIL)
    mailbox, _, domain = settings.REPLY_ADDRESS.rpartition("@")
    # The id is the same on each attempt, so a mailbox can drop a copy sent again after a crash.
    headers = {"Message-ID": f"<seamdesk.{mail.id.hex}@{domain}>"}
    if mail.references:
        headers |= {"References": mail.references, "In-Reply-To": mail.references.split()[-1]}
    if mail.is_automatic:
        headers |= {"Auto-Submitted": "auto-replied" if mail.ticket_id else "auto-generated"}
        headers |= {"X-Auto-Response-Suppress": "OOF, AutoReply"}  # Exchange heeds only this.
    letter = EmailMessage(
        # A customer's subject must not be decoded a second time, by the reader's mail program.
        subject=_one_line(mail.subject).replace("=?", "= ?"),
        body=mail.body,
        from_email=formataddr((name or settings.BUSINESS_NAME, address)),
        to=[checked_address(mail.to)],
        reply_to=[f"{mailbox}+{mail.reply_token}@{domain}" if mail.reply_token else settings.REPLY_ADDRESS],
        headers=headers,
    )
    if not letter.send():
        raise OSError("the mail back end sent nothing")
    status = getattr(letter, "anymail_status", None)
    return str(status.message_id or "").strip("<>")[:255] if status else ""


def _is_final(error: Exception) -> bool:
    """A refusal of this mail. A refusal of our login or our sender may be put right, so it is tried again."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    if isinstance(error, smtplib.SMTPDataError):
        return error.smtp_code >= 500
    is_for_the_address = getattr(error, "status_code", None) == 422
    return is_for_the_address or isinstance(error, ValueError | BadMessage | AnymailRecipientsRefused)


def _described(error: Exception) -> str:
    if isinstance(error, BadMessage):
        return f"The address {error.problem}"
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return _one_line(" ".join(f"{code} {why.decode(errors='replace')}" for code, why in error.recipients.values()))
    return _one_line(f"{type(error).__name__}: {error}")[:500]


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
