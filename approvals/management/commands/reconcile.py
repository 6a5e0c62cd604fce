from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from approvals import reconciling
from approvals.gateways.base import Unavailable
from ledger.file_format import BrokenLedger

DIFFERS, CANNOT = 1, 2


class Command(BaseCommand):
    help = "Print each difference between the approvals, the ledger and Stripe. Exits with 1 if there is any."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--days", type=int, default=reconciling.DAYS, help="how far back to look")
        parser.add_argument("--repair", action="store_true", help="then read the records that differ again from Stripe")

    def handle(self, *args: Any, days: int, repair: bool, **options: Any) -> None:
        if not 1 <= days <= 10_000:
            raise CommandError("--days takes 1 to 10000.", returncode=CANNOT)
        if settings.PAYOUT_GATEWAY == "stripe" and not settings.STRIPE_KEY:
            raise CommandError("Set SEAMDESK_STRIPE_KEY. A key that can only read will do.", returncode=CANNOT)
        now, found = timezone.now(), []
        try:
            for difference in reconciling.differences(now - timedelta(days=days), now):
                found.append(difference)
                self.stdout.write(difference.text)
            if repair and (count := reconciling.repair(found)):
                self.stderr.write(f"Read {count} record(s) again from Stripe. Run this again to see what is left.")
        except (Unavailable, BrokenLedger) as error:
            raise CommandError(error, returncode=CANNOT) from error
        compared = "the approvals, the ledger and Stripe" if settings.STRIPE_KEY else "the approvals and the ledger"
        if found:
            raise CommandError(f"{len(found)} difference(s) between {compared}.", returncode=DIFFERS)
        self.stderr.write(f"No difference between {compared} in the last {days} days.", style_func=str)
