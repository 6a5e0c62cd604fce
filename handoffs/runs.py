"""A subject's events, and the one live run that reads them. Call these inside a transaction."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar
from uuid import UUID

from django.db.models import QuerySet
from django.dispatch import Signal

from handoffs import leases, spans, telemetry
from handoffs.conf import config
from handoffs.contracts import Payload
from handoffs.models import Event, Run, Subject

# Sent inside the transaction, with `run`.
run_opened = Signal()


class News(Payload):
    """The payload of an event."""

    kind: ClassVar[str]


class MessageArrived(News):
    """The subject's author wrote. Until it is read, any plan for the subject may be out of date."""

    kind = "message"

    message_id: int


def lock_subject(key: str) -> None:
    Subject.objects.select_for_update(no_key=True).get(key=key)


def publish(subject: str, news: News, now: datetime, *, follows: UUID | None = None) -> None:
    """Record an event, and open a run for it unless one is live. The caller holds the subject's lock.

    `follows` is the earlier run that this is the outcome of.
    """
    event = Event.objects.create(
        subject_id=subject,
        kind=news.kind,
        payload=news.stored(),
        created_at=now,
        follows_id=follows,
        traceparent=telemetry.traceparent(),
    )
    if not has_live_run(subject):
        _open_run(event, now)


def has_live_run(subject: str) -> bool:
    return Run.objects.filter(subject_id=subject, closed_at=None).exists()


def unread_events(subject: str) -> QuerySet[Event]:
    return Event.objects.filter(subject_id=subject, read_by=None).order_by("id")


def has_unread_message(subject: str) -> bool:
    return unread_events(subject).filter(kind=MessageArrived.kind).exists()


def consume(run: Run, events: Iterable[Event]) -> None:
    Event.objects.filter(id__in=[event.id for event in events]).update(read_by=run)


def close_run(run: Run, ending: str, now: datetime) -> None:
    """Close the run, and open the next if events remain."""
    run.closed_at, run.ending = now, ending
    run.save(update_fields=["closed_at", "ending"])
    spans.report_closed(run)
    if event := unread_events(run.subject_id).first():
        _open_run(event, now)


def _open_run(event: Event, now: datetime) -> None:
    limits = config()
    run = Run(
        subject_id=event.subject_id,
        opened_at=now,
        max_calls=limits.max_calls,
        max_seconds=limits.max_seconds,
        max_tokens=limits.max_tokens,
        max_cost=limits.max_cost,
    )
    with spans.opening(run, event):
        leases.enqueue(run, now)
    run_opened.send(Run, run=run)
