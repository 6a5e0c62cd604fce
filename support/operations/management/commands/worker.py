import logging
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from support.celery import AGENTS_QUEUE
from support.operations.couriers import running_couriers
from support.operations.server import until_stopped
from support.operations.worker import QUEUES, working

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Run a Celery worker and its sweeper, in production mode."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", action="append", choices=QUEUES, dest="queues", help="default: all of them")

    def handle(self, *args: Any, queues: list[str] | None, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError(
                "A separate worker needs DATABASE_URL and REDIS_URL. Without them, `seamdesk serve` has its own."
            )
        chosen = tuple(queues or QUEUES)
        couriers = running_couriers() if AGENTS_QUEUE in chosen else nullcontext()
        with until_stopped(), working(chosen) as worker, couriers:
            logger.info("Working the queues: %s", ", ".join(chosen))
            worker.join()
            raise CommandError("The Celery worker stopped.")
