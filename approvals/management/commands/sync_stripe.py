from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from approvals.gateways.base import Unavailable
from approvals.stripe.syncing import sync
from ledger.file_format import BrokenLedger


class Command(BaseCommand):
    help = "Read customers, subscriptions, invoices, charges, refunds and disputes from Stripe into the ledger."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--restart", action="store_true", help="do not continue an interrupted sync")

    def handle(self, *args: Any, restart: bool, **options: Any) -> None:
        try:
            tally = sync(restart=restart)
        except (Unavailable, BrokenLedger) as error:
            raise CommandError(f"{error}\nWhat was read is stored. Run this again to continue.") from error
        self.stdout.write(f"{tally['added']} added, {tally['updated']} updated, {tally['unchanged']} unchanged.")
        if tally["skipped"]:
            self.stdout.write(
                f"{tally['skipped']} charge(s) were left out, since no single customer has their address."
            )
