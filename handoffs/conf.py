"""This package's settings, read from the `HANDOFFS` dictionary in Django's settings."""

from dataclasses import dataclass

from django.conf import settings


@dataclass(frozen=True)
class Config:
    supervisor: str = "supervisor"
    max_calls: int = 6
    max_seconds: float = 120
    lease_seconds: float = 15
    max_attempts: int = 3
    # How long a row may wait unclaimed before its wake-up call is sent again. Doubles each time.
    resend_seconds: float = 2
    max_resend_seconds: float = 60
    # Name of an admin URL that takes a subject's key, for links from the log.
    subject_url_name: str = ""


def config() -> Config:
    return Config(**getattr(settings, "HANDOFFS", {}))
