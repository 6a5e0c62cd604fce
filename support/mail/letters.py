"""Writing mail to customers, in the transaction that calls for it."""

import re
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.dispatch import receiver
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from handoffs.pages import subject_url
from support.mail import links
from support.mail.caps import may_answer
from support.mail.models import IncomingMail, OutgoingMail, new_reply_token
from support.notices.models import Kind as NoticeKind
from support.notices.raising import notify
from support.tickets.models import Message, Ticket
from support.tickets.signals import message_added

Kind, State = OutgoingMail.Kind, OutgoingMail.State


@receiver(message_added)
def mail_what_is_due(message: Message, now: datetime, **kwargs: Any) -> None:
    ticket = message.ticket
    if message.held:
        # Anyone may have written it, so the mail repeats none of it. The link's page shows it.
        link = links.confirmation_link(message, now)
        subject = _("Please confirm your message to {business}").format(business=settings.BUSINESS_NAME)
        body = _text("confirmation", link=link, days=links.CONFIRMATION_DAYS)
        _post_on_ticket(OutgoingMail(kind=Kind.CONFIRMATION, subject=subject, body=body), message, message, now)
    elif message.author != Message.Author.CUSTOMER and ticket.by_mail:
        link = f"{settings.BASE_URL}{reverse('portal:ticket', args=[ticket.id])}"
        mail = OutgoingMail(
            kind=Kind.REPLY,
            subject=_subject(ticket),
            body=_text("reply", text=message.body, link=link, has_held=ticket.messages.filter(held=True).exists()),
        )
        mail.is_automatic = message.staff_id is None
        _post_on_ticket(mail, message, ticket.messages.filter(author=Message.Author.CUSTOMER, held=False).last(), now)


@transaction.atomic
def mail_a_sign_in_link(address: str, ticket: Ticket | None, now: datetime) -> None:
    subject = _("Sign in to {business}").format(business=settings.BUSINESS_NAME)
    body = _text("sign_in", link=links.sign_in_link(address, ticket, now), minutes=links.SIGN_IN_MINUTES)
    OutgoingMail.objects.create(kind=Kind.SIGN_IN, to=address, subject=subject, body=body, created_at=now, due_at=now)


def _post_on_ticket(mail: OutgoingMail, message: Message, answered: Message | None, now: datetime) -> None:
    ticket = message.ticket
    mail.ticket, mail.message, mail.to, mail.reply_token = ticket, message, ticket.address, new_reply_token()
    mail.created_at = mail.due_at = now
    if answered and (theirs := IncomingMail.objects.filter(message=answered).first()):
        mail.references = " ".join([*theirs.references.split()[-9:], theirs.header_id]).strip()
        if mail.is_automatic and not may_answer(theirs, mail, ticket, now):
            mail.state, mail.due_at = State.CAPPED, None
            if mail.kind == Kind.REPLY and ticket.customer_id:
                text = f"Ticket {ticket.reference}: a reply was not mailed, as the address has had too many today."
                key = f"{NoticeKind.MAIL_UNDELIVERED}:{ticket.key}:{now.date()}"
                notify(NoticeKind.MAIL_UNDELIVERED, key, text, subject_url(ticket.key), now)
    mail.save()


def _subject(ticket: Ticket) -> str:
    if ticket.subject:
        return ticket.subject if re.match(r"(?i)re:", ticket.subject) else f"Re: {ticket.subject}"
    return _("Your ticket {reference} at {business}").format(
        reference=ticket.reference, business=settings.BUSINESS_NAME
    )


def _text(template: str, **context: object) -> str:
    return render_to_string(f"mail/{template}.txt", {"business": settings.BUSINESS_NAME, **context}).strip() + "\n"
