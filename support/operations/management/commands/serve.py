import logging
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from support.operations.server import serve

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Serve the portal, the admin and the API. In embedded mode, also work the tickets."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        serve(host, port, lambda url: logger.info("Serving on %s. Staff sign in at %s/admin/", url, url))
