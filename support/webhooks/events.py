"""Queueing an event for each endpoint that wants it, in the transaction that makes it true."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver
from pydantic import BaseModel
from pydantic_core import to_json

from approvals.models import AuditEntry
from support.api.schemas import ApprovalOut, MessageOut, TicketSummaryOut
from support.tickets import signals
from support.tickets.models import Message, Ticket
from support.webhooks.models import Delivery, Endpoint, Event


@receiver(signals.ticket_opened)
def on_opening(ticket: Ticket, now: datetime, **kwargs: Any) -> None:
    _announce(Event.TICKET_CREATED, lambda: TicketSummaryOut.model_validate(ticket), now)


@receiver(signals.status_changed)
def on_a_new_status(ticket: Ticket, now: datetime, **kwargs: Any) -> None:
    _announce(Event.STATUS_CHANGED, lambda: TicketSummaryOut.model_validate(ticket), now)


@receiver([signals.message_added, signals.message_confirmed])
def on_a_message(message: Message, now: datetime, **kwargs: Any) -> None:
    if not message.held:
        _announce(Event.MESSAGE_CREATED, lambda: MessageOut.model_validate(message), now)


@receiver(post_save, sender=AuditEntry)
def on_an_approvals_step(instance: AuditEntry, **kwargs: Any) -> None:
    if not instance.step:
        _announce(Event.APPROVAL_UPDATED, lambda: ApprovalOut.model_validate(instance.approval), instance.at)


def _announce(event: Event, data: Callable[[], BaseModel], now: datetime) -> None:
    if endpoints := [endpoint for endpoint in Endpoint.objects.filter(is_active=True) if event in endpoint.events]:
        body = to_json({"type": event, "timestamp": now, "data": data()}, by_alias=True).decode()
        Delivery.objects.bulk_create(
            Delivery(endpoint=endpoint, event=event, body=body, created_at=now, due_at=now) for endpoint in endpoints
        )
