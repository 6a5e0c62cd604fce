"""The life of an approval. Every change goes through `move`, under the locks that `locked` takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from approvals import attention
from approvals.evidence import outside_change
from approvals.models import Approval, AuditEntry, State
from handoffs import runs
from ledger import reservations

MOVES: dict[str, set[State]] = {
    State.PENDING: {State.APPROVED, State.REJECTED, State.WITHDRAWN, State.LAPSED},
    State.APPROVED: {State.PAYING, State.WITHDRAWN, State.LAPSED},
    State.PAYING: {State.PAID, State.FAILED, State.UNKNOWN},
    State.UNKNOWN: {State.PAYING, State.PAID, State.FAILED},
    State.PAID: {State.FAILED},  # A provider can reverse a refund.
}
DROPPED = (State.REJECTED, State.WITHDRAWN, State.LAPSED, State.FAILED)


class Refused(Exception):
    """A step cannot be taken now. The message is for the person who tried."""


class ApprovalChanged(runs.News):
    kind = "approval"

    approval_id: str
    state: State
    payout: str = ""


@contextmanager
def locked(approval_id: UUID | str) -> Iterator[Approval]:
    """The approval as it now is, locked in the one order: subject, charge, approval."""
    stale = Approval.objects.only("subject", "charge", "subscription").get(id=approval_id)
    with transaction.atomic():
        runs.lock_subject(stale.subject_id)
        reservations.lock_records(charges=[stale.charge_id], subscriptions=[stale.subscription_id])
        yield Approval.objects.select_for_update(no_key=True).get(id=approval_id)


def require_move(approval: Approval, state: State) -> None:
    if state not in MOVES.get(approval.state, ()):
        raise Refused(
            f"This is already {approval.state}." if approval.state != State.PENDING else "This is not approved yet."
        )


def move(approval: Approval, state: State, now: datetime, *, actor: User | None = None, announce: bool = True) -> None:
    require_move(approval, state)
    approval.state = state
    if state in DROPPED:
        reservations.release(str(approval.id))
    if state in (*DROPPED, State.PAID):
        approval.due_at = approval.lease_token = None
    record_step(approval, now, actor=actor, announce=announce)


def record_step(
    approval: Approval, now: datetime, *, actor: User | None = None, step: str = "", announce: bool = False
) -> None:
    """Save the approval with its audit entry, its news for triage and any notice for staff."""
    approval.save()
    AuditEntry.objects.create(
        approval=approval, state=approval.state, step=step, amount_minor=approval.amount_minor, actor=actor, at=now
    )
    if announce:
        news = ApprovalChanged(approval_id=str(approval.id), state=approval.state, payout=approval.payout)
        runs.publish(approval.subject_id, news, now, follows=approval.run_id)
    attention.after_step(approval, now)


def lapse_if_changed(approval: Approval, now: datetime) -> bool:
    """What is approved must be what was proposed, so an outside change ends the approval."""
    if change := outside_change(approval):
        approval.note = change
        move(approval, State.LAPSED, now)
    return bool(change)


def require_up_to_date(approval: Approval, seen_caution: str) -> None:
    if runs.has_unread_message(approval.subject_id):
        raise Refused("The customer has just written again, and triage has yet to read it. Try again in a moment.")
    if approval.caution != seen_caution:
        raise Refused("There is a new warning on this. Read it first.")
