from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from agents.triage.reader.loading import load_classifier, ship


class Command(BaseCommand):
    help = "Fetch the embedding model, and fit the reader if it must be fitted, so that the first start need not."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--ship", action="store_true", help="also put the linear models into the package")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["ship"]:
            ship()
        self.stdout.write(
            f"The reader is ready, with the {'embedding' if load_classifier().embedder else 'lexical'} model."
        )
