"""Knowing our own payouts among Stripe's objects, by the approval's id in their metadata."""

from contextlib import suppress
from datetime import datetime
from uuid import UUID

from approvals import attention
from approvals.gateways.base import Receipt
from approvals.models import Approval, Payout
from approvals.outcomes import IN_FLIGHT, UNSETTLED, record_receipt
from approvals.states import locked
from approvals.stripe.amounts import to_ledger
from approvals.stripe.client import Object

TAG = "seamdesk_approval"
STATUSES = {
    "succeeded": Payout.SUCCEEDED,
    "requires_action": Payout.NEEDS_ACTION,
    "failed": Payout.FAILED,
    "canceled": Payout.FAILED,
}


def approval_id_in(stripe_object: Object) -> UUID | None:
    with suppress(ValueError):
        return UUID((stripe_object.get("metadata") or {}).get(TAG, ""))
    return None


def receipt_of(refund: Object) -> Receipt:
    """A status that is new to us counts as pending, so that nobody hears "refunded" on the strength of it."""
    reason = refund.get("failure_reason") or refund.get("pending_reason") or refund["status"]
    return Receipt(refund["id"], STATUSES.get(refund["status"], Payout.PENDING), f"Stripe says: {reason}.")


def is_for(approval: Approval, refund: Object) -> bool:
    paid = (refund["charge"], to_ledger(refund["amount"], refund["currency"]), refund["currency"].upper())
    same_money = paid == (approval.charge_id, approval.amount_minor, approval.currency)
    return approval_id_in(refund) == approval.id and same_money and approval.reference in ("", refund["id"])


def will_not_renew(subscription: Object) -> bool:
    cancel_at = subscription.get("cancel_at")
    in_this_period = cancel_at is not None and cancel_at <= (period_end(subscription) or cancel_at)
    ended = subscription["status"] in ("canceled", "incomplete_expired")
    return ended or bool(subscription.get("cancel_at_period_end")) or in_this_period


def period_end(subscription: Object) -> int | None:
    return min((item["current_period_end"] for item in subscription["items"]["data"]), default=None)


def take_own_refund(refund: Object, now: datetime) -> bool:
    """Record it on its approval, if it is that approval's payout. If not, it is an outside refund."""
    approval_id = approval_id_in(refund)
    if approval_id is None or not Approval.objects.filter(id=approval_id).exists():
        return False
    with locked(approval_id) as approval:
        if is_for(approval, refund) and (approval.state in UNSETTLED or approval.reference):
            record_receipt(approval, receipt_of(refund), now)
            return True
        what = f"is {approval.state}, and Stripe has a refund under its id that we did not expect: {refund['id']}"
        attention.alert(attention.Attention.BOOKS_DIFFER, approval, what, now)
    return False


def take_own_cancellation(subscription: Object, now: datetime) -> None:
    approval_id = approval_id_in(subscription)
    ours = Approval.objects.filter(id__in=[approval_id], subscription=subscription["id"], state__in=IN_FLIGHT)
    if approval_id and will_not_renew(subscription) and ours.exists():
        with locked(approval_id) as approval:
            record_receipt(approval, Receipt(subscription["id"]), now)
