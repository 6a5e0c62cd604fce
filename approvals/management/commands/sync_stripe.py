from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from approvals.gateways.base import Unavailable
from approvals.stripe.syncing import sync


class Command(BaseCommand):
    help = "Read customers, subscriptions, invoices, charges, refunds and disputes from Stripe into the ledger."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--restart", action="store_true", help="do not continue an interrupted sync")

    def handle(self, *args: Any, restart: bool, **options: Any) -> None:
        try:
            written = sync(restart=restart)
        except Unavailable as error:
            raise CommandError(f"{error} Run this again to continue from where it stopped.") from error
        tally = written.tally
        self.stdout.write(f"{tally['added']} added, {tally['updated']} updated, {tally['unchanged']} unchanged.")
        if written.left_out:
            problems = "".join(f"\n{record}: {why}" for record, why in written.left_out.items())
            raise CommandError(f"These records do not fit the ledger, and were left out.{problems}")
