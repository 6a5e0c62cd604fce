"""Keeping approvals in step with a ledger that imports have changed. The sweeper calls this."""

from datetime import datetime

from approvals import attention
from approvals.errands import add_errand
from approvals.evidence import outdated
from approvals.gateways import MANUAL
from approvals.gateways.base import Receipt
from approvals.models import Approval, Errand, Payout, State
from approvals.outcomes import record_receipt
from approvals.states import lapse_if_changed, locked
from ledger.models import PaymentStatus, Refund

BATCH = 100


def follow_ledger(now: datetime) -> None:
    for approval_id in (
        outdated().filter(state__in=[State.PENDING, State.APPROVED]).values_list("id", flat=True)[:BATCH]
    ):
        with locked(approval_id) as approval:
            if approval.state in (State.PENDING, State.APPROVED):
                lapse_if_changed(approval, now)
    for approval in outdated().filter(state=State.PAYING, gateway=MANUAL).select_related("subscription")[:BATCH]:
        attention.alert(
            attention.Attention.BOOKS_DIFFER, approval, "is claimed, and the ledger has changed under it", now
        )
    ours_that_failed = Refund.objects.filter(status=PaymentStatus.FAILED, reserved_at__isnull=False)
    undone = Approval.objects.filter(refund__in=ours_that_failed).exclude(state=State.FAILED)
    for approval_id, gateway, charge, version in undone.values_list("id", "gateway", "charge", "charge__version")[
        :BATCH
    ]:
        if gateway != "stripe":
            with locked(approval_id) as approval:
                record_receipt(
                    approval, Receipt(approval.reference, Payout.FAILED, "An import shows it as failed."), now
                )
        elif not Errand.objects.filter(id=(errand_id := f"doubt {approval_id} {version}")).exists():
            add_errand(errand_id, "charge", charge, now)  # Stripe can be asked, so a file's word is not taken.
