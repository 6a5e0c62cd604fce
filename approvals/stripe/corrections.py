"""Undoing what a person or a file wrongly told the ledger. A page may be stale, so Stripe is asked again first."""

from datetime import datetime

from django.db import transaction
from django.db.models import F

from approvals import attention
from approvals.stripe import client
from approvals.stripe.client import Object
from approvals.stripe.receipts import will_not_renew
from approvals.stripe.rows import refund_row
from ledger.models import Charge, PaymentStatus, Refund, Subscription
from ledger.queries import refunds_known_as
from ledger.reservations import lock_records


def reinstate_refunds(page: list[Object], now: datetime) -> None:
    """A refund that is wrongly held to have failed leaves its money free to be paid again."""
    alive = [refund["id"] for refund in page if refund_row(refund)["status"] != PaymentStatus.FAILED]
    charges = {refund["charge"] for refund in page}
    for ours in refunds_known_as(alive).filter(status=PaymentStatus.FAILED, charge__in=charges):
        stripe_id = next(name for name in (ours.imported_as, ours.reference, ours.id) if name in alive)
        theirs = client.retrieve("refunds", stripe_id)
        if theirs and (status := refund_row(theirs)["status"]) != PaymentStatus.FAILED:
            with transaction.atomic():
                lock_records(charges=[ours.charge_id])
                Refund.objects.filter(id=ours.id).update(status=status)
                Charge.objects.filter(id=ours.charge_id).update(version=F("version") + 1)
                text = f"Refund {stripe_id} on charge {ours.charge_id} was marked as failed here"
                attention.alert_of_difference(f"{text}, and is {status} at Stripe. The ledger counts it again.", now)


def resume_plans(page: list[Object]) -> None:
    """The ledger guards its own cancellations against older files, and would ignore a plan that runs again."""
    renewing = [subscription["id"] for subscription in page if not will_not_renew(subscription)]
    for plan in Subscription.objects.filter(id__in=renewing, cancelled_here=True):
        theirs = client.retrieve("subscriptions", plan.id)
        if theirs and not will_not_renew(theirs):
            Subscription.objects.filter(id=plan.id).update(cancelled_here=False)
