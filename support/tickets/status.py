"""A ticket's status is derived, then stored so that lists can filter by it."""

from typing import Any

from django.dispatch import receiver

from agents.triage.case import Case
from approvals.models import Payout, State
from handoffs import runs
from handoffs.models import Run
from support.tickets.models import Status, Ticket


def save_with_status(ticket: Ticket) -> None:
    """The caller holds the ticket's lock."""
    ticket.status = _status(ticket)
    ticket.save()


@receiver(runs.run_opened)
def mark_working(run: Run, **kwargs: Any) -> None:
    Ticket.objects.filter(id=run.subject_id, taken_over_by=None).update(status=Status.WORKING)


def _status(ticket: Ticket) -> Status:
    if ticket.taken_over_by_id:
        return Status.WITH_STAFF
    if runs.has_live_run(ticket.key):
        return Status.WORKING
    approvals = list(ticket.approvals.values_list("state", "payout"))
    states = {state for state, _ in approvals}
    if ticket.escalated or any(payout == Payout.UNKNOWN for _, payout in approvals):
        return Status.WITH_STAFF
    if Case.model_validate(ticket.case).question:
        return Status.WAITING_CUSTOMER
    if State.PENDING in states:
        return Status.WAITING_APPROVAL
    return Status.WAITING_PAYOUT if states & {State.APPROVED, State.PAYING} else Status.RESOLVED
