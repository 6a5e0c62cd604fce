"""Recording what a provider says of a payout, whoever heard it: the payout itself, a webhook, a sync or a person."""

from datetime import datetime

from django.contrib.auth.models import User

from approvals import attention
from approvals.gateways import MANUAL
from approvals.gateways.base import Receipt
from approvals.models import Approval, AuditEntry, Payout, State
from approvals.states import move, record_step
from ledger import reservations
from ledger.models import PaymentStatus, Refund

IN_FLIGHT = (State.PAYING, State.UNKNOWN)
UNSETTLED = (State.APPROVED, *IN_FLIGHT)


def record_receipt(approval: Approval, receipt: Receipt, now: datetime, *, actor: User | None = None) -> None:
    """The approval is locked. News that is old or repeated changes nothing, so it may come in any order."""
    if approval.state == State.APPROVED:  # It was refused unsent, or the database is older than its payout.
        move(approval, State.PAYING, now, announce=False)
    if approval.state in IN_FLIGHT:
        approval.reference = receipt.reference
        if receipt.status == Payout.SUCCEEDED:
            _paid(approval, now, actor)
        elif receipt.status == Payout.FAILED:
            _failed(approval, Payout.FAILED, receipt.reason, now, actor)
        elif approval.payout != receipt.status:
            _accepted(approval, receipt, now)
    elif approval.state == State.PAID and receipt.status == Payout.FAILED:
        _failed(approval, Payout.REVERSED, receipt.reason, now, actor)
    elif approval.state == State.PAID and receipt.status == Payout.NEEDS_ACTION:
        attention.alert(attention.Attention.PAYOUT_FAILED, approval, "was paid, and now needs bank details", now)


def _accepted(approval: Approval, receipt: Receipt, now: datetime) -> None:
    """The provider has the refund, and has not paid it yet."""
    if approval.state == State.UNKNOWN:
        move(approval, State.PAYING, now, announce=False)
    _enter_in_ledger(approval, PaymentStatus.PENDING, now)
    approval.payout, approval.note = receipt.status, receipt.reason
    record_step(approval, now, step=AuditEntry.Step.ACCEPTED, announce=True)


def _paid(approval: Approval, now: datetime, actor: User | None) -> None:
    if approval.kind == Approval.Kind.REFUND:
        _enter_in_ledger(approval, PaymentStatus.SUCCEEDED, now)
    else:
        reservations.settle_cancellation(holder=str(approval.id))
    approval.payout, approval.note = Payout.SUCCEEDED, ""
    move(approval, State.PAID, now, actor=actor)


def _failed(approval: Approval, payout: Payout, reason: str, now: datetime, actor: User | None) -> None:
    if approval.kind == Approval.Kind.REFUND and approval.reference:
        _enter_in_ledger(approval, PaymentStatus.FAILED, now)
    approval.payout, approval.note = payout, reason
    move(approval, State.FAILED, now, actor=actor)


def _enter_in_ledger(approval: Approval, status: PaymentStatus, now: datetime) -> None:
    if approval.refund_id is None:
        approval.refund_id = reservations.settle_refund(
            holder=str(approval.id), reference=approval.reference, now=now, exact=approval.gateway != MANUAL
        )
    Refund.objects.filter(id=approval.refund_id).update(status=status)
    attention.alert_of_excess([str(approval.charge_id)])
