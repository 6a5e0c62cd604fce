"""Celery messages are wake-up calls: each holds a row's id and nothing else."""

from typing import Any

from django.dispatch import receiver

from handoffs.engine import Engine
from handoffs.leases import wake_up
from handoffs.models import Handoff, Run
from support.celery import app
from support.desk.owner import TicketOwner

engine = Engine(TicketOwner())


@app.task
def start_run(*, run_id: str) -> None:
    engine.start_run(run_id)


@app.task
def call_specialist(*, handoff_id: str) -> None:
    engine.call_specialist(handoff_id)


@receiver(wake_up, sender=Run)
def send_run(row_id: str, **kwargs: Any) -> None:
    start_run.delay(run_id=row_id)


@receiver(wake_up, sender=Handoff)
def send_handoff(row_id: str, **kwargs: Any) -> None:
    call_specialist.delay(handoff_id=row_id)
