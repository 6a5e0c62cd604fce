from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from support.teaching.past_tickets import BrokenFile, read_past_tickets
from support.teaching.report import report
from support.teaching.training import TooFewLessons, adopt, forget_training, try_training


class Command(BaseCommand):
    help = "Teach the reader from staff's corrections and from past tickets, unless that makes it worse."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, metavar="CSV", help='past tickets, as "text" and "intent"')
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--dry-run", action="store_true", help="report the figures, and change nothing")
        choice.add_argument("--force", action="store_true", help="use the new reader even if it fails a check")
        choice.add_argument("--reset", action="store_true", help="go back to the shipped reader")

    def handle(self, *args: Any, file: Path | None, dry_run: bool, force: bool, reset: bool, **options: Any) -> None:
        if reset and file:
            raise CommandError("--reset takes no file. Reset first, and then train on the file.")
        if reset:
            forget_training()
            self.stdout.write("The shipped reader is in use. Staff's corrections are kept for the next training.")
            return
        try:
            trial = try_training(read_past_tickets(file) if file else None)
        except BrokenFile as error:
            raise CommandError(f"{file}: {error}.") from error
        except TooFewLessons as error:
            raise CommandError(error) from error
        self.stdout.write("\n".join(report(trial)) + "\n")
        if trial.objection and not force:
            self.stdout.write(f"The old reader is kept. The new one fails: {trial.objection}.")
        elif dry_run:
            self.stdout.write("The new reader would be used. Nothing was changed.")
        else:
            adopt(trial, timezone.now())
            if trial.objection:
                self.stdout.write(f"Forced, although {trial.objection}.")
            self.stdout.write("The new reader is in use. Running workers take it up within seconds.")
