"""Ledger rows for a small made-up cast. Times are in days before now."""

from datetime import UTC, datetime, timedelta

from ledger.file_format import LedgerFile
from ledger.importing import import_ledger

ALICE, BOB = "alice@example.com", "bob@example.com"
GUITAR = {"name": "Acoustic guitar", "options": "spruce", "quantity": 1, "unit_minor": 24000}
TUNER = {"name": "Clip tuner", "options": "red", "quantity": 1, "unit_minor": 1550}
CABLES = {"name": "Patch cable", "options": "3 m", "quantity": 3, "unit_minor": 900}
NOW = datetime.now(UTC).replace(microsecond=0)


def ago(days):
    return None if days is None else (NOW - timedelta(days=days)).isoformat()


class Shop:
    """Builds a ledger. Records belong to Alice unless they say otherwise."""

    def __init__(self):
        self.data = {table: [] for table in LedgerFile.model_fields}
        self.data["customers"] = [
            {"id": "alice", "email": ALICE, "name": "Alice Example", "plan_tier": "studio"},
            {"id": "bob", "email": BOB, "name": "Bob Example"},
        ]

    def plan(self, id="sub", *, charged=(33, 3), cancelled=None, name="Studio monthly", **fields):
        """Its charges are `sub_1`, `sub_2` and so on, oldest first."""
        row = {"plan": name, "amount_minor": 2900, "currency": "USD", "interval": "month", "started_at": ago(400)}
        row |= {"status": "cancelled" if cancelled else "active", "cancel_requested_at": ago(cancelled)}
        self._add("subscriptions", id, row | {"renews_at": None if cancelled else ago(-27)} | fields)
        for number, days in enumerate(charged, 1):
            self.charge(f"{id}_{number}", 2900, days, subscription=id, invoice_url=f"https://example.com/{id}/{number}")
        return self

    def order(self, id="5001", *items, delivered=4, paid=None, customer="alice", **fields):
        """Its charge is `ch_5001`."""
        items = items or (GUITAR, TUNER, CABLES)
        placed = (delivered or 0) + 2
        row = {"status": "delivered" if delivered else "shipped", "currency": "USD", "items": list(items)}
        self._add(
            "orders",
            id,
            row | {"placed_at": ago(placed), "delivered_at": ago(delivered), "customer": customer} | fields,
        )
        total = sum(item["quantity"] * item["unit_minor"] for item in items)
        return self.charge(
            f"ch_{id}", paid or total, placed, order=id, customer=customer, currency=fields.get("currency", "USD")
        )

    def charge(self, id, amount_minor, days, **fields):
        row = {"amount_minor": amount_minor, "currency": "USD", "status": "succeeded", "created_at": ago(days)}
        return self._add("charges", id, row | fields)

    def refund(self, charge, amount_minor, status="succeeded", **fields):
        row = {"charge": charge, "amount_minor": amount_minor, "status": status, "created_at": ago(1)}
        self.data["refunds"].append({"id": f"re_{len(self.data['refunds']) + 1}", **row, **fields})
        return self

    def change(self, table, id, **fields):
        next(row for row in self.data[table] if row["id"] == id).update(fields)
        return self

    def load(self):
        import_ledger([LedgerFile.model_validate(self.data)])
        return self

    def _add(self, table, id, row):
        self.data[table].append({"id": id, "customer": "alice", **row})
        return self
