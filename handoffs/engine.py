"""Working a run, step by step: claim under a lease, work outside any transaction, store if the lease holds."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Generic, Protocol, TypeVar

from django.db import connection, transaction
from django.utils import timezone

from handoffs import hops, leases, runs
from handoffs.conf import config
from handoffs.models import Event, Handoff, Run
from handoffs.specialists import SPECIALISTS

logger = logging.getLogger(__name__)
Readings = TypeVar("Readings")
Result = TypeVar("Result")
Step = Run | Handoff


class Owner(Protocol[Readings]):
    """The application's side of a run. All but `read` are called under the subject's lock."""

    def read(self, run: Run, events: list[Event]) -> Readings:
        """Do the slow part of understanding the events."""

    def absorb(self, run: Run, readings: Readings, now: datetime) -> None:
        """Fold what was read into the subject's stored state."""

    def lock_evidence(self, finding: object) -> None:
        """Lock the records that a finding would act on, so that they stay as the checks see them."""

    def advance(self, run: Run, now: datetime) -> None:
        """Delegate once, or close the run."""

    def give_up(self, run: Run, reason: str, now: datetime) -> None:
        """Hand the subject to a person and close the run. It must not depend on what just failed."""


class Engine(Generic[Readings]):
    def __init__(self, owner: Owner[Readings]) -> None:
        self.owner = owner

    def start_run(self, run_id: str) -> None:
        run = Run.objects.get(id=run_id)
        events: list[Event] = []

        def read() -> Readings:
            events.extend(runs.unread_events(run.subject_id))
            return self.owner.read(run, events)

        def store(readings: Readings, seconds: float, now: datetime) -> None:
            self.owner.absorb(run, readings, now)
            runs.consume(run, events)

        self._work(run, read, store)

    def call_specialist(self, handoff_id: str) -> None:
        handoff = Handoff.objects.select_related("run").get(id=handoff_id)

        def call() -> object:
            specialist = SPECIALISTS[handoff.receiver]
            return specialist.work(specialist.brief_type.model_validate(handoff.brief))

        def store(finding: object, seconds: float, now: datetime) -> None:
            handoff.seconds = seconds
            self.owner.lock_evidence(finding)
            hops.store_finding(handoff, SPECIALISTS[handoff.receiver].brief_type.model_validate(handoff.brief), finding)

        self._work(handoff, call, store)

    def sweep(self, now: datetime) -> None:
        """Take back the steps of dead and hung workers, and repeat lost wake-up calls."""
        steps: list[Step] = [*leases.expired(Run, now), *leases.expired(Handoff, now)]
        for step in steps:
            # A live worker renews its lease up to the deadline. A dead one's lease ends sooner.
            hung = step.due_at == _run_of(step).deadline
            try:
                self._fail(step, "its worker stopped", _run_of(step).seconds_left if hung else 0, now)
            except Exception:  # One broken subject must not hold up the others.
                logger.exception("Run %s: its step could not be taken back", _run_of(step).id)
        leases.resend_unclaimed(Run, now)
        leases.resend_unclaimed(Handoff, now)

    def _work(self, step: Step, work: Callable[[], Result], store: Callable[[Result, float, datetime], None]) -> None:
        run, now = _run_of(step), timezone.now()
        # The clock starts here, so time in the queue costs no budget.
        deadline = now + timedelta(seconds=run.seconds_left)
        with transaction.atomic():
            if not leases.claim(step, now, deadline):
                return
            Run.objects.filter(id=run.id).update(deadline=deadline)
        started = time.monotonic()
        try:
            with leases.renewing(step, deadline):
                result = work()
            seconds, now = time.monotonic() - started, timezone.now()
            with transaction.atomic():
                runs.lock_subject(run.subject_id)
                if leases.release(step):
                    run.seconds_used += seconds
                    run.save(update_fields=["seconds_used"])
                    store(result, seconds, now)
                    self._advance(run, now)
        except Exception as error:
            logger.exception("Run %s: attempt %d at a step failed", run.id, step.attempts)
            connection.close_if_unusable_or_obsolete()
            # The type alone is stored: an error's message may quote a customer.
            self._fail(step, f"it raised {type(error).__name__}", time.monotonic() - started, timezone.now())

    @transaction.atomic
    def _fail(self, step: Step, cause: str, seconds: float, now: datetime) -> None:
        """Try the step again, as the same hop, until its attempts or the run's time are used up."""
        run = _run_of(step)
        runs.lock_subject(run.subject_id)
        if not leases.release(step):
            return
        run.refresh_from_db()
        timed_out = seconds >= run.seconds_left
        run.seconds_used = run.max_seconds if timed_out else run.seconds_used + seconds
        run.save(update_fields=["seconds_used"])
        if not timed_out and step.attempts < config().max_attempts:
            leases.enqueue(step, now)
            return
        why = f"no answer within {run.max_seconds:g} seconds" if timed_out else f"{step.attempts} attempts; {cause}"
        if isinstance(step, Handoff):
            step.outcome, step.error = Handoff.Outcome.TIMED_OUT if timed_out else Handoff.Outcome.FAILED, why
            step.save(update_fields=["outcome", "error"])
            self._advance(run, now)
        else:
            runs.consume(run, runs.unread_events(run.subject_id))
            self.owner.give_up(run, f"its events could not be read ({why})", now)

    def _advance(self, run: Run, now: datetime) -> None:
        try:
            with transaction.atomic():
                self.owner.advance(run, now)
        except Exception as error:
            logger.exception("Run %s: the supervisor failed", run.id)
            run.refresh_from_db()
            self.owner.give_up(run, f"the supervisor raised {type(error).__name__}", now)


def _run_of(step: Step) -> Run:
    return step.run if isinstance(step, Handoff) else step
