"""Handing rows to the ledger's importer, and counting what came of it."""

from collections import Counter

from pydantic import ValidationError

from approvals.stripe.rows import Row
from ledger.file_format import BrokenLedger, LedgerFile, describe_problem
from ledger.importing import import_ledger


class Writer:
    """A lenient one sets a row that does not fit aside, so that one odd record cannot stop a whole sync."""

    def __init__(self, *, lenient: bool = False) -> None:
        self.lenient = lenient
        self.tally: Counter[str] = Counter()
        self.left_out: dict[str, str] = {}  # Why, by id.

    def write(self, table: str, rows: list[Row]) -> None:
        try:
            if rows:
                self.tally += import_ledger([_validated(table, rows)])
        except BrokenLedger as error:
            if not self.lenient:
                raise
            if len(rows) == 1:
                self.left_out[rows[0]["id"]] = str(error)
                return
            for row in rows:
                self.write(table, [row])


def _validated(table: str, rows: list[Row]) -> LedgerFile:
    try:
        return LedgerFile.model_validate({table: rows})
    except ValidationError as error:
        raise BrokenLedger([describe_problem(problem) for problem in error.errors()]) from error
