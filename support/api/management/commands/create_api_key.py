from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from support.api.models import Scope, create_key


class Command(BaseCommand):
    help = "Print a new API key. It is shown only this once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="who or what will use it")
        parser.add_argument(
            "--scope", action="append", dest="scopes", choices=Scope.values, help="default: all but ledger:write"
        )

    def handle(self, *args: Any, name: str, scopes: list[str] | None, **options: Any) -> None:
        if not 0 < len(name.strip()) <= 200:
            raise CommandError("NAME must have 1 to 200 characters.")
        self.stdout.write(create_key(name.strip(), scopes or ()))
