"""A ticket's status is derived, then stored so that lists can filter by it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from approvals.models import Payout, State
from handoffs import runs
from handoffs.models import Run
from support.tickets.models import Status, Ticket
from support.tickets.signals import status_changed


@contextmanager
def locked(ticket: Ticket) -> Iterator[None]:
    """A transaction that holds the ticket's lock, with the ticket as it now is."""
    with transaction.atomic():
        runs.lock_subject(ticket.key)
        ticket.refresh_from_db()
        yield


def save_with_status(ticket: Ticket, now: datetime | None = None) -> None:
    """The caller holds the ticket's lock."""
    now, awaits_an_answer = now or timezone.now(), _awaits_an_answer(ticket)
    ticket.status = _status(ticket, awaits_an_answer)
    ticket.silent_since = (ticket.silent_since or now) if awaits_an_answer else None
    if not (ticket.escalated or ticket.draft or ticket.taken_over_by_id):
        ticket.reply_due_at = None
    ticket.needed_a_person |= ticket.status == Status.WITH_STAFF
    if ticket.status == Status.RESOLVED:
        ticket.resolved_at = ticket.resolved_at or now
    is_news = ticket.status not in (Status.WORKING, ticket.announced_status)
    if is_news:
        ticket.announced_status = ticket.status
    ticket.save()
    if is_news:
        status_changed.send(Ticket, ticket=ticket, now=now)


@receiver(runs.run_opened)
def mark_working(run: Run, **kwargs: Any) -> None:
    Ticket.objects.filter(id=run.subject_id, taken_over_by=None).update(status=Status.WORKING)


def _awaits_an_answer(ticket: Ticket) -> bool:
    if ticket.taken_over_by_id:
        owes_something = ticket.reply_due_at or ticket.case.get("updates")
        return ticket.case.get("after_staff") == "question" and not owes_something
    if ticket.draft:
        return False
    # The case is not validated here: a ticket must reach staff even if its stored case is what failed.
    has_asked = ticket.case.get("question") is not None and not ticket.case.get("abandoned")
    return has_asked or (ticket.unconfirmed and not ticket.abandoned)


def _status(ticket: Ticket, awaits_an_answer: bool) -> Status:
    if ticket.taken_over_by_id:
        return Status.WITH_STAFF
    if runs.has_live_run(ticket.key):
        return Status.WORKING
    approvals = list(ticket.approvals.values_list("state", "payout"))
    states = {state for state, _ in approvals}
    if ticket.escalated or ticket.draft or any(payout == Payout.UNKNOWN for _, payout in approvals):
        return Status.WITH_STAFF
    if awaits_an_answer:
        return Status.WAITING_CUSTOMER
    if State.PENDING in states:
        return Status.WAITING_APPROVAL
    return Status.WAITING_PAYOUT if states & {State.APPROVED, State.PAYING} else Status.RESOLVED
