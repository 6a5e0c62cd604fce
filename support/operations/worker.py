"""A Celery worker with a sweeper beside it. Embedded and production mode both run this."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from celery.worker import state as worker_state
from django.conf import settings
from django.db import connection
from django.utils import timezone

from approvals import payouts
from support.celery import AGENTS_QUEUE, PAYOUTS_QUEUE, app
from support.desk.tasks import engine
from support.operations import health

logger = logging.getLogger(__name__)
QUEUES = (AGENTS_QUEUE, PAYOUTS_QUEUE)
SHUTDOWN_SECONDS = 10


@contextmanager
def running_worker(queues: tuple[str, ...] = QUEUES) -> Iterator[threading.Thread]:
    """Consume these queues until the block ends, then let the tasks under way finish."""
    if AGENTS_QUEUE in queues:
        from agents.triage.reader.classifier import load_classifier

        load_classifier()  # Before any run's clock starts.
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


@contextmanager
def running_sweeper(worker: threading.Thread, queues: tuple[str, ...] = QUEUES) -> Iterator[None]:
    """A thread, and no periodic task: it has to run when the broker has lost everything or every task hangs."""
    stopping = threading.Event()

    def sweep_until_stopped() -> None:
        last_beat = timezone.now()
        while not stopping.wait(settings.SWEEP_SECONDS):
            try:
                sweep(now := timezone.now())
                if worker.is_alive() and now - last_beat >= health.PULSE_INTERVAL:
                    health.beat(queues, last_beat := now)
            except Exception:
                logger.exception("A sweep failed. The next one tries again.")
            finally:
                connection.close()

    health.beat(queues, timezone.now())
    connection.close()
    sweeper = threading.Thread(target=sweep_until_stopped, name="sweeper", daemon=True)
    sweeper.start()
    try:
        yield
    finally:
        stopping.set()
        sweeper.join(SHUTDOWN_SECONDS)


@contextmanager
def working(queues: tuple[str, ...] = QUEUES) -> Iterator[threading.Thread]:
    with running_worker(queues) as worker, running_sweeper(worker, queues):
        yield worker


def sweep(now: datetime) -> None:
    engine.sweep(now)
    payouts.sweep(now)
