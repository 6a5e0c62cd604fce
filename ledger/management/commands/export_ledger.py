import json
from typing import Any

from django.core.management.base import BaseCommand

from ledger.exporting import export_ledger


class Command(BaseCommand):
    help = "Print the ledger as JSON, in the format that import_ledger reads."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(json.dumps(export_ledger(), indent=2))
