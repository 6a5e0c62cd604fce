from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from support.api.models import ApiKey, revoke


class Command(BaseCommand):
    help = "Revoke every API key of this name, at once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        if not (count := revoke(ApiKey.objects.filter(name=name.strip()), timezone.now())):
            names = ", ".join(sorted({*ApiKey.objects.filter(revoked_at=None).values_list("name", flat=True)}))
            raise CommandError(f"No key in use has that name. Those in use: {names or 'none'}.")
        self.stdout.write(f"Revoked {count} key{'s' * (count != 1)}.")
