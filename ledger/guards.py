"""Rules that the database enforces by itself, as triggers, so that no code can get round them.

They are put in place after each `migrate`, and not by a migration: SQLite alters a table by copying it, which would
silently drop its triggers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate, pre_migrate


@dataclass(frozen=True)
class Guard:
    """Refuses, with an `IntegrityError`, each `event` on a row for which `broken` holds."""

    name: str
    table: str
    event: str
    broken: str
    lock: str = ""  # A row to lock first. SQLite needs none, having one writer at a time.

    def statements(self, vendor: str) -> list[str]:
        trigger = f"TRIGGER {self.name} BEFORE {self.event} ON {self.table} FOR EACH ROW"
        if vendor == "sqlite":
            refusal = f"WHEN {self.broken} BEGIN SELECT RAISE(ABORT, '{self.name}'); END"
            return [f"DROP TRIGGER IF EXISTS {self.name}", f"CREATE {trigger} {refusal}"]
        body = f"PERFORM 1 FROM {self.lock} FOR NO KEY UPDATE; " if self.lock else ""
        body += f"IF {self.broken} THEN RAISE check_violation USING MESSAGE = '{self.name}'; END IF; "
        body += f"RETURN {'OLD' if self.event == 'DELETE' else 'NEW'};"
        return [
            f"CREATE OR REPLACE FUNCTION {self.name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$",
            f"CREATE OR REPLACE {trigger} EXECUTE FUNCTION {self.name}()",
        ]


_OVER_THE_CHARGE = """NEW.amount_minor
    + (SELECT COALESCE(SUM(amount_minor), 0) FROM ledger_reservation WHERE charge_id = NEW.charge_id)
    + (SELECT COALESCE(SUM(amount_minor), 0) FROM ledger_refund WHERE charge_id = NEW.charge_id AND status <> 'failed')
    > (SELECT COALESCE(SUM(amount_minor), 0) FROM ledger_charge WHERE id = NEW.charge_id AND status = 'succeeded')"""
# Refunds have no such rule: what a provider reports is always recorded.
LEDGER_GUARDS = (
    Guard(
        "reservation_fits_its_charge",
        "ledger_reservation",
        "INSERT",
        _OVER_THE_CHARGE,
        lock="ledger_charge WHERE id = NEW.charge_id",
    ),
    Guard(
        "reservation_only_shrinks",
        "ledger_reservation",
        "UPDATE",
        "NEW.amount_minor > OLD.amount_minor OR NEW.charge_id <> OLD.charge_id",
    ),
)


def keep_in_place(app: AppConfig, guards: Sequence[Guard]) -> None:
    def lift(using: str, plan: list[Any], **kwargs: Any) -> None:
        if plan:
            lift_on_sqlite(guards, using)

    def install(using: str, **kwargs: Any) -> None:
        connection = connections[using]
        if {guard.table for guard in guards} <= {*connection.introspection.table_names()}:
            with connection.cursor() as cursor:
                for statement in (sql for guard in guards for sql in guard.statements(connection.vendor)):
                    cursor.execute(statement)

    pre_migrate.connect(lift, sender=app, weak=False)
    post_migrate.connect(install, sender=app, weak=False)


def lift_on_sqlite(guards: Sequence[Guard], using: str = "default") -> None:
    """SQLite cannot copy a table that a trigger names."""
    if connections[using].vendor == "sqlite":
        with connections[using].cursor() as cursor:
            for guard in guards:
                cursor.execute(f"DROP TRIGGER IF EXISTS {guard.name}")
