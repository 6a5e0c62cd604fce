"""Putting proposals in the queue and taking them out again. The caller holds the subject's lock."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from approvals.models import Approval, AuditEntry, State
from approvals.states import MOVES, locked, move
from handoffs.models import Run
from ledger import reservations
from ledger.items import Item, dump_items


@dataclass(frozen=True)
class Grounds:
    """What the approver is shown beside the ledger's facts."""

    customer_words: str
    rule: str
    working: str
    policy_version: int
    is_return: bool = False


def propose_refund(
    run: Run,
    grounds: Grounds,
    *,
    charge: str,
    charge_version: int,
    amount_minor: int,
    currency: str,
    items: tuple[Item, ...],
    now: datetime,
) -> Approval:
    approval = _queue(
        run,
        grounds,
        now,
        kind=Approval.Kind.REFUND,
        charge_id=charge,
        charge_version=charge_version,
        amount_minor=amount_minor,
        currency=currency,
        items=dump_items(items),
    )
    reservations.reserve_refund(holder=str(approval.id), charge_id=charge, amount_minor=amount_minor, items=items)
    return approval


def propose_cancellation(
    run: Run, grounds: Grounds, *, subscription: str, asked_at: datetime, now: datetime
) -> Approval:
    approval = _queue(run, grounds, now, kind=Approval.Kind.CANCEL_SUBSCRIPTION, subscription_id=subscription)
    reservations.reserve_cancellation(holder=str(approval.id), subscription_id=subscription, requested_at=asked_at)
    return approval


def withdraw(approval_id: str, now: datetime) -> Approval:
    """Withdraw it unless it is too late. The state of the result says which."""
    with locked(approval_id) as approval:
        if State.WITHDRAWN in MOVES.get(approval.state, ()):
            move(approval, State.WITHDRAWN, now, announce=False)  # The caller is the one who would be told.
        return approval


def _queue(run: Run, grounds: Grounds, now: datetime, **fields: Any) -> Approval:
    approval = Approval.objects.create(subject_id=run.subject_id, run=run, created_at=now, **asdict(grounds), **fields)
    AuditEntry.objects.create(approval=approval, state=State.PENDING, at=now)
    return approval
