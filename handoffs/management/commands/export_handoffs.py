import json
from datetime import date
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from handoffs.log.reports import hop_report
from handoffs.models import Handoff
from handoffs.modes import MODES
from handoffs.specialists import SPECIALISTS

LOOKUPS = {
    "agent": "receiver",
    "outcome": "outcome",
    "mode": "mode",
    "since": "created_at__date__gte",
    "until": "created_at__date__lte",
}


def day(text: str) -> date:
    return date.fromisoformat(text)


class Command(BaseCommand):
    help = "Print the handoff log as JSON Lines, oldest first. Briefs hold customers' words."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--agent", help="the receiver")
        parser.add_argument("--outcome", choices=Handoff.Outcome.values)
        parser.add_argument("--mode", choices=MODES)
        parser.add_argument("--since", type=day, metavar="YYYY-MM-DD")
        parser.add_argument("--until", type=day, metavar="YYYY-MM-DD", help="this day is included")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["since"] and options["until"] and options["since"] > options["until"]:
            raise CommandError("--since is after --until.")
        agent = options["agent"]
        if agent and agent not in SPECIALISTS and not Handoff.objects.filter(receiver=agent).exists():
            raise CommandError(f"No hop has gone to {agent!r}. The specialists are {', '.join(SPECIALISTS)}.")
        chosen = Handoff.objects.filter(**{lookup: options[name] for name, lookup in LOOKUPS.items() if options[name]})
        for handoff in chosen.select_related("run").prefetch_related("run__model_calls").order_by("id").iterator(200):
            self.stdout.write(json.dumps(hop_report(handoff)))
