from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from ledger.file_format import BrokenLedger, read_ledger_file
from ledger.importing import import_ledger


class Command(BaseCommand):
    help = "Add and update ledger records from JSON files. If any file is broken, nothing changes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        try:
            tally = import_ledger([read_ledger_file(path) for path in files])
        except BrokenLedger as error:
            raise CommandError(f"Nothing was imported.\n{error}") from error
        self.stdout.write(f"{tally['added']} added, {tally['updated']} updated, {tally['unchanged']} unchanged.")
