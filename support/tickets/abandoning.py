"""Ending the wait for a customer who never answers."""

from datetime import datetime, timedelta

from django.conf import settings
from pydantic import ValidationError

from agents.triage import silence
from agents.triage.case import Case
from handoffs import runs
from support.notices.raising import clear_escalations
from support.tickets.models import Ticket
from support.tickets.staff_actions import wake_triage
from support.tickets.status import locked, save_with_status

BATCH = 200


def abandon_silent_tickets(now: datetime) -> None:
    overdue = Ticket.objects.filter(silent_since__lte=now - timedelta(days=settings.ABANDON_DAYS))
    for ticket in overdue.order_by("silent_since")[:BATCH]:
        with locked(ticket):
            if overdue.filter(id=ticket.id).exists() and not runs.has_live_run(ticket.key):
                _abandon(ticket, now)


def _abandon(ticket: Ticket, now: datetime) -> None:
    try:
        ticket.case = silence.abandoned(Case.model_validate(ticket.case)).stored()
    except ValidationError:
        ticket.case |= {"abandoned": True}
    if not ticket.escalated:
        clear_escalations(ticket.key)
    ticket.abandoned, ticket.taken_over_by = True, None
    ticket.notes.create(body="The question was abandoned, as no answer came.", is_history=True, created_at=now)
    wake_triage(ticket, now)
    save_with_status(ticket, now)
