"""Ending the wait for a customer who never answers."""

from datetime import datetime, timedelta

from django.conf import settings

from agents.triage import silence
from agents.triage.case import Case
from handoffs import runs
from support.tickets.models import Ticket
from support.tickets.status import locked, save_with_status

BATCH = 200


def abandon_silent_tickets(now: datetime) -> None:
    days = settings.ABANDON_DAYS
    overdue = Ticket.objects.filter(silent_since__lte=now - timedelta(days=days))
    for ticket in overdue.order_by("silent_since")[:BATCH]:
        with locked(ticket):
            if overdue.filter(id=ticket.id).exists() and not runs.has_live_run(ticket.key):
                ticket.case, ticket.abandoned = silence.abandoned(Case.model_validate(ticket.case)).stored(), True
                note = f"The question was abandoned: no answer came in {days:g} day{'s' * (days != 1)}."
                ticket.notes.create(body=note, is_history=True, created_at=now)
                save_with_status(ticket, now)
