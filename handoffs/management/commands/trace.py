import json
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from handoffs.log.reports import run_report
from handoffs.log.search import how_to_search, runs_matching
from handoffs.log.terminal import run_text


class Command(BaseCommand):
    help = "Print a run hop by hop, with its first fault at the top."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", metavar="ID", help=how_to_search())
        parser.add_argument("--json", action="store_true", help='print {"runs": [...]}, with every payload')

    def handle(self, *args: Any, **options: Any) -> None:
        reports = [run_report(run) for run in runs_matching(options["id"])]
        if not reports:
            raise CommandError(f"Nothing has the id {options['id']!r}. {how_to_search()}")
        self.stdout.write(
            json.dumps({"runs": reports}, indent=2) if options["json"] else "\n\n".join(map(run_text, reports))
        )
