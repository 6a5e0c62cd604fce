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
    _lapse_outdated(now)
    _warn_of_outdated_claims(now)
    _follow_failed_refunds(now)


def _lapse_outdated(now: datetime) -> None:
    unsent = (State.PENDING, State.APPROVED)
    for approval_id in outdated().filter(state__in=unsent).values_list("id", flat=True)[:BATCH]:
        with locked(approval_id) as approval:
            if approval.state in unsent:
                lapse_if_changed(approval, now)


def _warn_of_outdated_claims(now: datetime) -> None:
    text = "is claimed, and the ledger has changed under it"
    for approval in outdated().filter(state=State.PAYING, gateway=MANUAL).select_related("subscription")[:BATCH]:
        attention.alert(attention.Attention.BOOKS_DIFFER, approval, text, now)


def _follow_failed_refunds(now: datetime) -> None:
    ours_that_failed = Refund.objects.filter(status=PaymentStatus.FAILED, reserved_at__isnull=False)
    undone = Approval.objects.filter(refund__in=ours_that_failed).exclude(state=State.FAILED)[:BATCH]
    for approval_id, gateway, charge, version in undone.values_list("id", "gateway", "charge", "charge__version"):
        if gateway != "stripe":
            with locked(approval_id) as approval:
                receipt = Receipt(approval.reference, Payout.FAILED, "An import shows it as failed.")
                record_receipt(approval, receipt, now)
        elif not Errand.objects.filter(id=(errand_id := f"doubt {approval_id} {version}")).exists():
            add_errand(errand_id, "charge", charge, now)  # Stripe can be asked, so a file's word is not taken.
