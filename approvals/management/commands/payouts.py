from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils import timezone

from approvals.pausing import is_paused, set_paused


class Command(BaseCommand):
    help = "Pause or resume all payouts, or say whether they are paused."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["status", "pause", "resume"], default="status")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action != "status":
            set_paused(action == "pause", actor=None, now=timezone.now())
        self.stdout.write("Payouts are paused." if is_paused() else "Payouts are running.")
