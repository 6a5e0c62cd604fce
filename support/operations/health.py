"""Whether tickets can be worked: the database and the broker answer, and an agent worker is running."""

from datetime import datetime, timedelta

from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from kombu.exceptions import OperationalError

from support.celery import AGENTS_QUEUE, app
from support.operations.models import Pulse

PULSE_INTERVAL = timedelta(seconds=5)


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    problem = _problem(timezone.now())
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)


def beat(queues: tuple[str, ...], now: datetime) -> None:
    pulses = [Pulse(queue=queue, at=now) for queue in queues]
    Pulse.objects.bulk_create(pulses, update_conflicts=True, unique_fields=["queue"], update_fields=["at"])


def _problem(now: datetime) -> str:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
        if not Pulse.objects.filter(queue=AGENTS_QUEUE, at__gt=now - 4 * PULSE_INTERVAL).exists():
            return "no agent worker is running"
    except DatabaseError:
        return "the database does not answer"
    except OperationalError:
        return "the broker does not answer"
    return ""
