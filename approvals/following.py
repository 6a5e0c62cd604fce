"""Keeping approvals in step with a ledger that imports have changed. The sweeper calls this."""

from datetime import datetime

from approvals.evidence import outdated
from approvals.gateways.base import Receipt
from approvals.models import Approval, Payout, State
from approvals.outcomes import record_receipt
from approvals.states import lapse_if_changed, locked
from ledger.models import PaymentStatus, Refund

BATCH = 100


def follow_ledger(now: datetime) -> None:
    for approval_id in outdated().values_list("id", flat=True)[:BATCH]:
        with locked(approval_id) as approval:
            if approval.state in (State.PENDING, State.APPROVED):
                lapse_if_changed(approval, now)
    ours_that_failed = Refund.objects.filter(status=PaymentStatus.FAILED, reserved_at__isnull=False)
    undone = Approval.objects.filter(refund__in=ours_that_failed).exclude(state=State.FAILED)
    for approval_id in undone.values_list("id", flat=True)[:BATCH]:
        with locked(approval_id) as approval:
            record_receipt(approval, Receipt(approval.reference, Payout.FAILED, "An import shows it as failed."), now)
