from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils import timezone

from handoffs.pausing import models_are_paused, pause_models, resume_models


class Command(BaseCommand):
    help = "Pause or resume all calls to language models, or say whether they are paused."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["status", "pause", "resume"], default="status")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "pause":
            pause_models(timezone.now())
        elif action == "resume":
            resume_models()
        self.stdout.write("Model calls are paused." if models_are_paused() else "Model calls are allowed.")
