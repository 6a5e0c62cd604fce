"""The benchmark conversations, which are model-written and model-labelled, and the ledger that they need."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

HERE = Path(__file__).parent
TABLES = ("subscriptions", "orders", "charges", "refunds")
ID_FIELDS = ("id", "subscription", "order", "charge")


class Turn(BaseModel):
    text: str
    asks: frozenset[str] = frozenset()


class Case(BaseModel):
    """`refunds` is what should wait for approval at the end, by charge, in minor units."""

    model_config = ConfigDict(extra="forbid")

    number: int  # It goes before each id of the account, so that every case has a copy of its own.
    id: str
    account: str
    turns: list[Turn]
    status: list[str]
    refunds: dict[str, int] = {}
    cancels: list[str] = []
    says: list[str] = []

    @property
    def email(self) -> str:
        return f"customer{self.number}@example.com"

    @property
    def texts(self) -> list[str]:
        return [re.sub(r"\{(\d+)\}", lambda order: self.own(order[1]), turn.text) for turn in self.turns]

    def own(self, record_id: str) -> str:
        return f"{self.number}{record_id}"


def load_cases(first_number: int = 1000) -> list[Case]:
    lines = (HERE / "cases.jsonl").read_text("utf-8").splitlines()
    return [Case(number=number, **json.loads(line)) for number, line in enumerate(lines, first_number)]


def ledger_for(cases: list[Case]) -> dict[str, list[dict[str, Any]]]:
    """In `accounts.json`, a time is a number of days before now."""
    accounts, now = json.loads((HERE / "accounts.json").read_text("utf-8")), datetime.now(UTC)

    def copied(case: Case, table: str, record: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in record.items() if value is not None}
        ids = {name: case.own(value) for name, value in given.items() if name in ID_FIELDS}
        times = {name: (now - timedelta(days)).isoformat() for name, days in given.items() if name.endswith("_at")}
        return given | ids | times | ({} if table == "refunds" else {"customer": case.own("")})

    return {"customers": [{"id": case.own(""), "email": case.email, "name": "A Customer"} for case in cases]} | {
        table: [copied(case, table, record) for case in cases for record in accounts[case.account].get(table, [])]
        for table in TABLES
    }
