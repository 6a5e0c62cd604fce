"""What staff can do with a mail that became no message."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction

from support.mail.mime import Unreadable
from support.mail.models import IncomingMail, RawMail
from support.mail.parsing import parse_mail
from support.mail.receiving import add_to_a_ticket
from support.tickets import staff_actions
from support.tickets.intake import MAX_BODY_LENGTH, BadMessage
from support.tickets.models import Ticket
from support.tickets.staff_actions import NotNow

State = IncomingMail.State
RESCUABLE = (State.SET_ASIDE, State.AUTOMATIC, State.DISMISSED)


def rescue(mail: IncomingMail, *, actor: User, now: datetime) -> Ticket:
    """Put it on a ticket that the person holds. So triage acts on no text that was cut, and answers no machine."""
    with _locked(mail, actor):
        raw = RawMail.objects.filter(mail=mail).first()
        if raw is None:
            raise NotNow("Its raw text is no longer kept.")
        try:
            parsed = parse_mail(bytes(raw.data))
            if IncomingMail.objects.filter(fingerprint=parsed.fingerprint).exists():
                raise NotNow("A copy of it is already on a ticket.")
            rest = f"{parsed.text[MAX_BODY_LENGTH:]}\n{parsed.stripped}".strip()
            ticket = add_to_a_ticket(mail, replace(parsed, text=parsed.text[:MAX_BODY_LENGTH], stripped=rest)).ticket
        except (Unreadable, BadMessage) as error:
            raise NotNow(f"It cannot go on a ticket: {error}") from None
        staff_actions.take_over(ticket, actor=actor, now=now)
        return ticket


def dismiss(mail: IncomingMail, *, actor: User) -> None:
    with _locked(mail, actor):
        mail.state = State.DISMISSED
        mail.save()


@contextmanager
def _locked(mail: IncomingMail, actor: User) -> Iterator[None]:
    if not actor.has_perm("tickets.answer_ticket"):
        raise PermissionDenied
    with transaction.atomic():
        if not IncomingMail.objects.select_for_update().filter(id=mail.id, state__in=RESCUABLE).exists():
            raise NotNow("It has been dealt with already.")
        yield
