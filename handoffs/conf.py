"""This package's settings, read from the `HANDOFFS` dictionary in Django's settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from django.conf import settings


@dataclass(frozen=True)
class Config:
    supervisor: str = "supervisor"
    # Who may delegate to whom. None lets the supervisor call every registered specialist.
    graph: Mapping[str, Collection[str]] | None = None

    max_calls: int = 6
    max_seconds: float = 120
    max_tokens: int = 50_000
    max_cost: float = 0.25  # Costs are in US dollars.
    max_daily_cost: float = 25
    max_turns: int = 8
    max_turns_of: Mapping[str, int] = field(default_factory=dict)  # For the agents that differ.

    breaker_failures: int = 10
    breaker_seconds: float = 30  # Between trial calls to an agent whose breaker is open.
    outage_seconds: float = 300  # How long hops wait for such an agent before they go to people.
    queue_alert_seconds: float = 300

    lease_seconds: float = 15
    max_attempts: int = 3
    # How long a row may wait unclaimed before its wake-up call is sent again. Doubles each time.
    resend_seconds: float = 2
    max_resend_seconds: float = 60
    subject_name: str = "subject"  # What the pages call one.
    # Name of an admin URL that takes a subject's key, for links from the log.
    subject_url_name: str = ""
    # The same for a claim's record, with `{table}` in it.
    record_url_name: str = ""


def config() -> Config:
    return Config(**getattr(settings, "HANDOFFS", {}))
