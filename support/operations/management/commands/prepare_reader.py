from typing import Any

from django.core.management.base import BaseCommand

from agents.triage.reader.classifier import load_classifier


class Command(BaseCommand):
    help = "Fetch the embedding model and fit the reader now, so that the first start need not."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(
            f"The reader is ready, with the {'embedding' if load_classifier().embedder else 'lexical'} model."
        )
