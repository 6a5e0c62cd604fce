"""How the tickets of a period ended, and how long their customers waited."""

import math
from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Min, Q

from support.tickets.models import Message, Status, Ticket

PERIODS = (7, 30, 90)
# A ticket counts under the first that fits it.
OUTCOMES = {
    "Escalated": "A person had it at some time: handed over, taken over, or to send a draft",
    "Reopened": "It was resolved or abandoned, and the customer then wrote more than thanks",
    "Abandoned": "A question or a confirmation link went unanswered",
    "Resolved alone": "Triage resolved it, with no person but an approver",
    "Under way": "Triage has it, and it waits for the customer, an approver or a payout",
}


def report_for(chosen_days: str, now: datetime) -> dict[str, Any]:
    days = {str(period): period for period in PERIODS}.get(chosen_days, 30)
    tickets = Ticket.objects.filter(created_at__gte=now - timedelta(days=days)).annotate(
        first_reply=Min("messages__created_at", filter=~Q(messages__author=Message.Author.CUSTOMER)),
        first_by_a_person=Min("messages__created_at", filter=Q(messages__staff__isnull=False)),
    )
    fields = ("created_at", "status", "needed_a_person", "reopened", "abandoned", "helped", "resolved_at")
    by_outcome = defaultdict(list)
    for ticket in tickets.values(*fields, "first_reply", "first_by_a_person"):
        by_outcome[_outcome(ticket)].append(ticket)
    everything = [ticket for group in by_outcome.values() for ticket in group]
    order = ("Resolved alone", "Reopened", "Escalated", "Abandoned", "Under way")
    rows = [_row(name, by_outcome[name], len(everything)) for name in order]
    return {"days": days, "periods": PERIODS, "rows": rows, "total": _row("All", everything, len(everything))}


def _outcome(ticket: Any) -> str:
    fits = (
        ticket["needed_a_person"],
        ticket["reopened"],
        ticket["abandoned"],
        ticket["status"] == Status.RESOLVED,
        True,
    )
    return next(name for name, fitting in zip(OUTCOMES, fits, strict=True) if fitting)


def _row(name: str, tickets: list[Any], total: int) -> dict[str, Any]:
    def waits(field: str) -> list[float]:
        return sorted((ticket[field] - ticket["created_at"]).total_seconds() for ticket in tickets if ticket[field])

    verdicts = [ticket["helped"] for ticket in tickets if ticket["helped"] is not None]
    return {
        "name": name,
        "meaning": OUTCOMES.get(name, ""),
        "count": len(tickets),
        "share": f"{len(tickets) / total:.0%}" if total else "",
        "times": [_spread(waits(field)) for field in ("first_reply", "first_by_a_person", "resolved_at")],
        "helped": f"{sum(verdicts)} of {len(verdicts)}" if verdicts else "",
    }


def _spread(seconds: list[float]) -> tuple[str, ...]:
    """The median and the 90th percentile, by nearest rank."""
    return tuple(_duration(seconds[math.ceil(share * len(seconds)) - 1]) for share in (0.5, 0.9)) if seconds else ()


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.1f} s"
