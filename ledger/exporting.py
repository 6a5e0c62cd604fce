"""The whole ledger in the format that `import_ledger` reads."""

from typing import Any

from ledger.file_format import ChargeRow, CustomerRow, LedgerFile, OrderRow, RecordRow, RefundRow, SubscriptionRow
from ledger.importing import TABLES

ROW_TYPES: tuple[type[RecordRow], ...] = (CustomerRow, SubscriptionRow, OrderRow, ChargeRow, RefundRow)


def export_ledger() -> dict[str, Any]:
    tables = {
        table: list(model._default_manager.order_by("pk").values(*row_type.model_fields))
        for (table, model), row_type in zip(TABLES.items(), ROW_TYPES, strict=True)
    }
    return LedgerFile.model_validate(tables).model_dump(mode="json")
