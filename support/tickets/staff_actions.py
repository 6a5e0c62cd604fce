"""What a person can do with a ticket."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction

from agents.triage.case import Case
from agents.triage.closing import handed_over
from handoffs import runs
from support.notices.raising import clear_escalations
from support.tickets.intake import checked_body
from support.tickets.models import Message, Ticket
from support.tickets.status import save_with_status


class HandedBack(runs.News):
    """A person is done with the ticket, and triage has news that it held back meanwhile."""

    kind = "handed_back"


class CustomerWroteAgain(Exception):
    """The person acted on a page that does not show the customer's latest message."""


def reply(ticket: Ticket, *, actor: User, body: str, now: datetime) -> None:
    """Replying takes the ticket over: triage writes nothing more until it is resolved."""
    with _locked(ticket, actor):
        ticket.messages.create(author=Message.Author.STAFF, staff=actor, body=checked_body(body), created_at=now)
        ticket.taken_over_by = actor


def resolve(ticket: Ticket, *, actor: User, last_seen_message: int, now: datetime) -> None:
    """End the person's part. Approvals carry on, and triage answers any later message."""
    with _locked(ticket, actor):
        if ticket.messages.filter(author=Message.Author.CUSTOMER, id__gt=last_seen_message).exists():
            raise CustomerWroteAgain
        ticket.taken_over_by, ticket.escalated = None, False
        clear_escalations(ticket.key)
        if not runs.has_live_run(ticket.key):
            case = handed_over(Case.model_validate(ticket.case))
            ticket.case = case.stored()
            if case.updates:
                runs.publish(ticket.key, HandedBack(), now)


@contextmanager
def _locked(ticket: Ticket, actor: User) -> Iterator[None]:
    if not actor.has_perm("tickets.answer_ticket"):
        raise PermissionDenied
    with transaction.atomic():
        runs.lock_subject(ticket.key)
        ticket.refresh_from_db()
        yield
        save_with_status(ticket)
