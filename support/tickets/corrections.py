"""What triage made of each message, and staff's corrections of that."""

from datetime import datetime

from django.contrib.auth.models import User

from agents.triage.reading import Reading
from handoffs.models import Recording
from support.tickets.models import INTENT_CHOICES, Correction, Message, Ticket


class NoSuchIntent(Exception):
    pass


def correct(message: Message, intent: str, actor: User, now: datetime) -> None:
    """An empty intent removes the message's correction."""
    if intent in INTENT_CHOICES:
        Correction.objects.update_or_create(message=message, defaults={"intent": intent, "staff": actor, "at": now})
    elif intent or not Correction.objects.filter(message=message).delete()[0]:
        raise NoSuchIntent


def thread_with_readings(ticket: Ticket) -> list[tuple[Message, str]]:
    messages = ticket.messages.select_related("staff", "correction__staff").prefetch_related("attachments", "mails")
    requests = _requests_by_message(ticket)
    return [(message, _described(message, requests.get(f"r{message.id}", []))) for message in messages]


def _requests_by_message(ticket: Ticket) -> dict[str, list[str]]:
    recordings = Recording.objects.filter(run__subject_id=ticket.key, hop=0, stage=Recording.Stage.WORK)
    readings = recordings.filter(digest__in=recordings.filter(name="reading").values("digest"), value__isnull=False)
    found: dict[str, list[str]] = {}
    for stored in readings.order_by("id").values_list("value", flat=True):
        if requests := Reading.model_validate(stored).requests:  # If a message was read twice, the later stands.
            found[requests[0].id.partition(".")[0]] = [
                f"{INTENT_CHOICES[request.intent].lower()} ({min(request.confidence, 0.99):.0%})"
                for request in requests
            ]
    return found


def _described(message: Message, requests: list[str]) -> str:
    read_as = f"Read as {', '.join(requests)}." if requests else "No request was read in this."
    if correction := getattr(message, "correction", None):
        return f"{read_as} {correction.staff} corrected it to {INTENT_CHOICES[correction.intent].lower()}."
    return read_as
