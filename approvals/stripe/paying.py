"""The three calls of a payout: look for it, read its record again, and make it."""

import stripe

from approvals.gateways.base import Declined, Receipt, Unavailable
from approvals.models import Approval
from approvals.stripe import client
from approvals.stripe.amounts import to_stripe
from approvals.stripe.receipts import TAG, approval_id_in, is_for, receipt_of, will_not_renew
from approvals.stripe.refreshing import refresh_charge, refresh_subscription


def find(approval: Approval) -> Receipt | None:
    """By its metadata. Stripe forgets an idempotency key after a day, and its search lags."""
    if approval.subscription_id:
        subscription = _existing("subscriptions", approval.subscription_id)
        is_done = approval_id_in(subscription) == approval.id and will_not_renew(subscription)
        return Receipt(subscription["id"]) if is_done else None
    _existing("charges", str(approval.charge_id))
    ours = [
        refund for refund in client.every("refunds", charge=approval.charge_id) if approval_id_in(refund) == approval.id
    ]
    matching = [refund for refund in ours if is_for(approval, refund)]
    if ours and not matching:
        raise Unavailable(
            f"Stripe has a refund under this approval's id that is not what was approved: {ours[0]['id']}."
        )
    return receipt_of(matching[-1]) if matching else None


def refresh(approval: Approval) -> None:
    if approval.subscription_id:
        refresh_subscription(approval.subscription_id)
    else:
        refresh_charge(str(approval.charge_id))


def carry_out(approval: Approval) -> Receipt:
    tagged, options = {"metadata": {TAG: str(approval.id)}}, {"idempotency_key": approval.idempotency_key}
    with client.calling_stripe():
        try:
            if approval.subscription_id:
                change = {"cancel_at_period_end": True, **tagged}
                return Receipt(client.api().subscriptions.update(approval.subscription_id, change, options).id)
            refund = {
                "charge": approval.charge_id,
                "amount": to_stripe(approval.amount_minor or 0, approval.currency),
                # Never "fraudulent", which would put the customer's card on a block list.
                "reason": "duplicate" if approval.rule == "duplicate" else "requested_by_customer",
            }
            return receipt_of(client.api().refunds.create(refund | tagged, options).to_dict())
        except (stripe.InvalidRequestError, stripe.CardError) as error:
            if error.code == "lock_timeout":
                raise
            raise Declined(f"Stripe refused it: {error.user_message} ({error.code or 'no code'})") from error


def _existing(resource: str, record_id: str) -> client.Object:
    found = client.retrieve(resource, record_id)
    if found is None:
        raise Declined(f"Stripe has no {resource.removesuffix('s')} with the id {record_id}.")
    return found
