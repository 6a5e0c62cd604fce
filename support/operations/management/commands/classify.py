import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from support.operations.classifying import BrokenTexts, classify, read_texts
from support.teaching.following import follow_training


class Command(BaseCommand):
    help = 'For each JSON line with "text", print the intent of its main request.'

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            texts = read_texts(file)
        except BrokenTexts as error:
            raise CommandError(f"{file}: {error}") from error
        follow_training()
        for text in texts:
            self.stdout.write(json.dumps(classify(text)))
