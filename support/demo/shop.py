"""The demo shop's ledger. Every person, order and payment in it is made up."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ledger.file_format import LedgerFile

NAMES = """Ada Bruno Chloe Dev Elif Femi Greta Hiro Ines Jonas Kira Luca Mina Noor Otto Priya Quinn Rosa Sami Tess Uma
Viktor Wren Ximena Yara Zeke Alma Bram Cleo Dara Emil Faye Gus Hana Ivo June""".split()  # noqa: SIM905
Goods = tuple[str, str, int, int]  # Name, options, quantity and unit price.
TENT: Goods = ("Trekking tent", "2 person", 1, 21900)
LANTERN: Goods = ("Camping lantern", "amber", 1, 3450)
FLASKS: Goods = ("Steel flask", "750 ml", 2, 1800)
HAMMOCK: Goods = ("Hammock", "moss green", 1, 5900)
STOVE: Goods = ("Pocket stove", "", 1, 4750)
COMPASS: Goods = ("Compass", "", 1, 2200)


class Shopper:
    """Writes one customer's records, with times in days before now."""

    def __init__(self, ledger: dict[str, list[dict[str, Any]]], number: int, now: datetime) -> None:
        self.ledger, self.now, self.id = ledger, now, f"cus_{number + 1:02}"
        name = NAMES[number]
        self.row = {"id": self.id, "name": f"{name} Example", "email": f"{name.lower()}@example.com"}
        ledger["customers"].append(self.row)

    def subscribes(
        self, *, last_charged: float = 4, cancelled: float | None = None, failure: str = "", currency: str = "USD"
    ) -> None:
        price = {"amount_minor": 2400, "currency": currency}
        self.row["plan_tier"] = "trail"
        subscription = self._add(
            "subscriptions",
            f"sub_{self.id[4:]}",
            plan="Trail Club monthly",
            interval="month",
            status="cancelled" if cancelled else "past_due" if failure else "active",
            started_at=self._ago(last_charged + 60),
            renews_at=None if cancelled else self._ago(last_charged - 30),
            cancel_requested_at=self._ago(cancelled) if cancelled else None,
            **price,
        )
        for age in (60, 30):
            self._charge(last_charged + age, subscription=subscription, **price)
        self._charge(last_charged, subscription=subscription, failure_reason=failure, **price)

    def orders(self, *goods: Goods, delivered: float | None = 5, times_charged: int = 1, refund: str = "") -> None:
        placed = (delivered or 0) + 3
        price = {"amount_minor": sum(quantity * unit for _, _, quantity, unit in goods), "currency": "USD"}
        number = 7001 + len(self.ledger["orders"])
        order = self._add(
            "orders",
            str(number),
            status="delivered" if delivered else "shipped",
            currency="USD",
            placed_at=self._ago(placed),
            delivered_at=self._ago(delivered) if delivered else None,
            tracking=f"DEMO{number}5521",
            items=[dict(zip(("name", "options", "quantity", "unit_minor"), item, strict=True)) for item in goods],
        )
        for repeat in range(times_charged):
            charge = self._charge(placed - repeat / 1000, order=order, **price)
        if refund:
            row = {
                "charge": charge,
                "amount_minor": price["amount_minor"],
                "status": refund,
                "created_at": self._ago(1),
            }
            self.ledger["refunds"].append({"id": f"re_{number}", **row})

    def _charge(self, age: float, **fields: Any) -> str:
        number = 1001 + len(self.ledger["charges"])
        invoice = {"invoice_number": f"INV-{number}", "invoice_url": f"https://shop.example.com/invoices/{number}"}
        outcome = {"status": "failed"} if fields.get("failure_reason") else {"status": "succeeded", **invoice}
        return self._add("charges", f"ch_{number}", created_at=self._ago(age), **outcome, **fields)

    def _add(self, table: str, record_id: str, **fields: Any) -> str:
        self.ledger[table].append({"id": record_id, "customer": self.id, **fields})
        return record_id

    def _ago(self, days: float) -> datetime:
        return self.now.replace(microsecond=0) - timedelta(days=days)


@dataclass(frozen=True)
class Story:
    situation: str
    message: str
    set_up: Callable[[Shopper], object]


def _two_orders(shopper: Shopper) -> None:
    shopper.orders(HAMMOCK, delivered=12)
    shopper.orders(STOVE, COMPASS, delivered=2)


STORIES = (
    Story(
        "Charged after cancelling",
        "I ended my membership last week, so why have I been billed again?",
        lambda shopper: shopper.subscribes(last_charged=1, cancelled=7),
    ),
    Story(
        "One broken item in an order",
        "The lantern won't switch on. The rest is great. Could you refund the lantern?",
        lambda shopper: shopper.orders(TENT, LANTERN, FLASKS),
    ),
    Story(
        "Charged twice for one order",
        "My bank shows the same payment to you two times. Can you check?",
        lambda shopper: shopper.orders(HAMMOCK, times_charged=2),
    ),
    Story("Two recent orders", "I'd like to send something back for a refund.", _two_orders),
    Story(
        "Past the refund window",
        "I never used the tent. Can I have my money back?",
        lambda shopper: shopper.orders(TENT, delivered=58),
    ),
    Story(
        "A subscriber, paying in euros",
        "Please send my latest invoice. Don't cancel anything, I'm staying!",
        lambda shopper: shopper.subscribes(currency="EUR"),
    ),
    Story("A subscriber who wants to leave", "I'm moving abroad, so please end my membership.", Shopper.subscribes),
    Story(
        "An expired card",
        "I got a notice that my renewal was declined. Why?",
        lambda shopper: shopper.subscribes(last_charged=1, failure="expired_card"),
    ),
    Story("A parcel on its way", "Has my stove shipped yet?", lambda shopper: shopper.orders(STOVE, delivered=None)),
    Story(
        "A refund in progress",
        "I sent the compass back. When will the refund reach me?",
        lambda shopper: shopper.orders(COMPASS, delivered=9, refund="pending"),
    ),
    Story(
        "Wants a replacement",
        "The hammock tore on the first day. Could you swap it for a new one?",
        lambda shopper: shopper.orders(HAMMOCK),
    ),
    Story("Threatens a chargeback", "Refund this month's fee or I'll dispute it with my bank.", Shopper.subscribes),
)


def story_of(customer_id: str) -> Story | None:
    """The customers take the stories in turn."""
    stories = {f"cus_{number + 1:02}": STORIES[number % len(STORIES)] for number in range(len(NAMES))}
    return stories.get(customer_id)


def shop_ledger(now: datetime) -> LedgerFile:
    ledger: dict[str, list[dict[str, Any]]] = {table: [] for table in LedgerFile.model_fields}
    for number in range(len(NAMES)):
        STORIES[number % len(STORIES)].set_up(Shopper(ledger, number, now))
    return LedgerFile.model_validate(ledger)
