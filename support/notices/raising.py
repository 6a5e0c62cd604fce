"""Storing a notice, in the transaction that makes it true."""

from datetime import datetime
from typing import Any

from django.dispatch import receiver
from django.urls import reverse

from handoffs.alerts import alert_cleared, alert_raised
from handoffs.pages import subject_url
from support.notices.models import Kind, Notice


def notify(kind: Kind, key: str, text: str, path: str, now: datetime) -> None:
    """Does nothing if this key has been told and not cleared since."""
    if not Notice.objects.filter(key=key).exists():
        notice = Notice(kind=kind, key=key, text=text, path=path, created_at=now)
        Notice.objects.bulk_create([notice], ignore_conflicts=True)


def notify_of_escalation(ticket_key: str, cause: str, reason: str, now: datetime) -> None:
    """Once for each cause, until a person resolves the ticket."""
    text = f"Ticket {ticket_key[:8]}: {reason}"
    notify(Kind.ESCALATION, f"{Kind.ESCALATION}:{ticket_key}:{cause}", text, subject_url(ticket_key), now)


def clear_escalations(ticket_key: str, cause: str = "") -> None:
    Notice.objects.filter(key__startswith=f"{Kind.ESCALATION}:{ticket_key}:{cause}").update(key=None)


@receiver(alert_raised)
def notify_of_alert(kind: str, key: str, text: str, path: str, now: datetime, **kwargs: Any) -> None:
    notify(Kind(kind), key, text, path or reverse("admin:handoffs_health"), now)


@receiver(alert_cleared)
def clear(key: str, **kwargs: Any) -> None:
    standing = Notice.objects.filter(key=key)
    if standing.exists():  # Nearly always not, and a read takes no lock.
        standing.update(key=None)
