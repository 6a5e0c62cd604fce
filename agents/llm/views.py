"""Ledger records as a language model is shown them: short, and with amounts as a customer would write them."""

from ledger.money import format_money
from ledger.records import ChargeRecord, OrderRecord, SubscriptionRecord

MAX_LISTED = 15
MAX_LINES = 50
MAX_TEXT_LENGTH = 120
View = dict[str, object]


def purchase_view(record: OrderRecord | SubscriptionRecord) -> View:
    if isinstance(record, SubscriptionRecord):
        price = f"{format_money(record.amount_minor, record.currency)} a {record.interval}"
        view: View = {"kind": "subscription", "plan": record.plan[:MAX_TEXT_LENGTH], "price": price}
        view["cancel_requested"] = record.cancel_requested_at and record.cancel_requested_at.date()
    else:
        view = {"kind": "order", "placed": record.placed_at.date()}
        view["delivered"] = record.delivered_at and record.delivered_at.date()
        view["lines"] = [
            {
                "line": number,
                "item": item.times(1).label[:MAX_TEXT_LENGTH],
                "quantity": item.quantity,
                "each": format_money(item.unit_minor, record.currency),
            }
            for number, item in enumerate(record.items[:MAX_LINES], 1)
        ]
    return _filled({"id": record.id, "status": record.status, **view})


def charge_view(charge: ChargeRecord) -> View:
    given_back = sum(giveback.amount_minor for giveback in charge.givebacks)
    return _filled(
        {
            "id": charge.id,
            "kind": "charge",
            "status": charge.status,
            "amount": format_money(charge.amount_minor, charge.currency),
            "made": charge.created_at.strftime("%Y-%m-%d %H:%M"),
            "description": charge.description[:MAX_TEXT_LENGTH],
            "invoice": charge.invoice_number,
            "disputed": charge.disputed,
            "refunded_or_reserved": given_back and format_money(given_back, charge.currency),
        }
    )


def _filled(view: View) -> View:
    return {name: value for name, value in view.items() if value}
