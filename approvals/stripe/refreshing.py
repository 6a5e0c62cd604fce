"""Reading one record again from Stripe. It is all that a webhook causes, so their order and number do not matter."""

from approvals.stripe import client
from approvals.stripe.storing import Store
from ledger.models import Charge


def refresh_charge(charge_id: str) -> None:
    """With all its refunds."""
    store, charge = Store(), client.retrieve("charges", charge_id)
    if charge is None:
        return
    is_placed = Charge.objects.filter(id=charge_id).exclude(order=None, subscription=None).exists()
    if (intent := charge.get("payment_intent")) and not is_placed:
        paid_by = {"type": "payment_intent", "payment_intent": intent}
        for payment in client.every("invoice_payments", payment=paid_by, expand=["data.invoice"]):
            store.link(payment["invoice"], [payment])
    store.charges([charge])
    for page in client.pages("refunds", charge=charge_id):
        store.refunds(page)


def refresh_subscription(subscription_id: str) -> None:
    if subscription := client.retrieve("subscriptions", subscription_id):
        Store().subscriptions([subscription])


def refresh_customer(customer_id: str) -> None:
    if customer := client.retrieve("customers", customer_id):
        Store().customers([customer])


REFRESHERS = {"charge": refresh_charge, "subscription": refresh_subscription, "customer": refresh_customer}
