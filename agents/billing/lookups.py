"""Billing's tools, as a language model sees them. Each is a view of one customer's account."""

from pydantic import Field

from agents.billing.purchases import Purchase, purchases_of
from agents.llm.agent import Lookup, Unusable
from agents.llm.views import MAX_LISTED, charge_view, purchase_view
from handoffs.contracts import Contract
from ledger.records import Account


class Page(Contract):
    page: int = Field(1, ge=1, description="1 for the newest")


class Which(Contract):
    id: str


def purchase_called(name: str, purchases: list[Purchase]) -> Purchase:
    """By its own id or that of one of its charges. Another customer's fails as one that does not exist."""
    for purchase in purchases:
        if name in (_id_of(purchase), *(charge.id for charge in purchase.charges)):
            return purchase
    raise Unusable("this customer has no purchase with that id")


def _list_purchases(account: Account, asked: Page) -> object:
    left = purchases_of(account)[::-1][(asked.page - 1) * MAX_LISTED :]
    return {"purchases": [_summary(purchase) for purchase in left[:MAX_LISTED]], "more": len(left) > MAX_LISTED}


def _show_purchase(account: Account, asked: Which) -> object:
    purchase = purchase_called(asked.id, purchases_of(account))
    return _summary(purchase) | {"charges": [charge_view(charge) for charge in purchase.charges[-MAX_LISTED:]]}


def _summary(purchase: Purchase) -> dict[str, object]:
    record = purchase.order or purchase.subscription
    return purchase_view(record) if record else charge_view(purchase.charges[0])


def _id_of(purchase: Purchase) -> str:
    return (purchase.order or purchase.subscription or purchase.charges[0]).id


LOOKUPS = (
    Lookup("list_purchases", "The customer's orders and subscriptions, newest first.", Page, _list_purchases),
    Lookup("show_purchase", "One order or subscription, with its charges and refunds.", Which, _show_purchase),
)
