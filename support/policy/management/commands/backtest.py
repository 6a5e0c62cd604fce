from datetime import timedelta
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from support.policy import versions
from support.policy.backtesting import backtest
from support.policy.models import Version


class Command(BaseCommand):
    help = "Show what a version of the policy would have made of past requests. It changes nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", metavar="VERSION", type=int, nargs="?", help="default: the newest")
        parser.add_argument("--against", type=int, metavar="VERSION", help="default: the live one")
        parser.add_argument("--days", type=int, default=90, help="how far back to look; default: 90")

    def handle(self, *args: Any, number: int | None, against: int | None, days: int, **options: Any) -> None:
        if not 1 <= days <= 36500:
            raise CommandError("--days must be from 1 to 36500.")
        now = timezone.now()
        after = versions.all_versions()[0] if number is None else _version(number)
        before = versions.live_at(now) if against is None else _version(against)
        result, write = backtest(after.policy, before.policy, now - timedelta(days=days)), self.stdout.write
        write(
            f"{after} against version {before.number}: {len(result.changes):,} of {result.requests:,} decisions change."
        )
        for change in result.changes:
            decided = f"  [{change.decided}]" * bool(change.decided)
            write(f"{timezone.localdate(change.at)}  {change.ticket}  {change.before} -> {change.after}{decided}")
        for currency, old, new, difference in result.money:
            write(f"Proposed in {currency}: {old} -> {new} ({difference})")
        write("\n".join(result.agreement) or "Approvers decided none of these requests.")
        if result.unrecorded:
            write(f"Left out, as their runs have no recordings: {result.unrecorded:,}.")


def _version(number: int) -> Version:
    if (version := versions.numbered(number)) is None:
        raise CommandError(f"There is no version {number}. The newest is {versions.all_versions()[0].number}.")
    return version
