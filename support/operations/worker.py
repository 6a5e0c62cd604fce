"""A Celery worker with a sweeper beside it. Embedded and production mode both run this."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime

from celery.worker import state as worker_state
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from approvals import errands, payouts
from approvals.following import follow_ledger
from support.celery import AGENTS_QUEUE, PAYOUTS_QUEUE, app
from support.desk.tasks import engine
from support.operations import health
from support.operations.repeating import SHUTDOWN_SECONDS, repeating, running_watcher
from support.teaching.following import follow_training

QUEUES = (AGENTS_QUEUE, PAYOUTS_QUEUE)


@contextmanager
def running_worker(queues: tuple[str, ...] = QUEUES) -> Iterator[threading.Thread]:
    """Consume these queues until the block ends, then let the tasks under way finish."""
    if PAYOUTS_QUEUE in queues and settings.PAYOUT_GATEWAY == "stripe" and not settings.STRIPE_KEY:
        raise CommandError("A process that works the payouts queue needs SEAMDESK_STRIPE_KEY.")
    if AGENTS_QUEUE in queues:
        from agents.llm.backend import backend_of
        from agents.triage.reader.local import local_model

        # Before any run's clock starts.
        local_model()
        for agent in settings.AGENT_MODELS:
            backend_of(agent)
    consuming = threading.Event()
    controller = app.WorkController(
        queues=list(queues),
        pool_cls="threads",
        concurrency=settings.WORKER_THREADS,
        ready_callback=lambda consumer: consuming.set(),
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker = threading.Thread(target=controller.start, name="worker", daemon=True)
    worker.start()
    try:
        while not consuming.wait(0.1):
            if not worker.is_alive():
                raise RuntimeError("the Celery worker could not start")
        yield worker
    finally:
        worker_state.should_stop = 0  # type: ignore[assignment]  # The exit code that Celery's loop waits for.
        worker.join(SHUTDOWN_SECONDS)
        worker_state.should_stop = None


def running_sweeper(worker: threading.Thread, queues: tuple[str, ...] = QUEUES) -> AbstractContextManager[None]:
    health.beat(queues, last_beat := timezone.now())
    connection.close()

    def sweep_and_beat(now: datetime) -> None:
        nonlocal last_beat
        sweep(now)
        if worker.is_alive() and now - last_beat >= health.PULSE_INTERVAL:
            health.beat(queues, last_beat := now)

    return repeating("sweeper", settings.SWEEP_SECONDS, sweep_and_beat)


@contextmanager
def working(queues: tuple[str, ...] = QUEUES) -> Iterator[threading.Thread]:
    with (
        _following_training() if AGENTS_QUEUE in queues else nullcontext(),
        running_worker(queues) as worker,
        running_sweeper(worker, queues),
        running_watcher(),
    ):
        yield worker


def _following_training() -> AbstractContextManager[None]:
    follow_training()
    return repeating("training follower", settings.TRAINING_POLL_SECONDS, lambda now: follow_training())


def sweep(now: datetime) -> None:
    engine.sweep(now)
    payouts.sweep(now)
    errands.sweep(now)
    follow_ledger(now)
