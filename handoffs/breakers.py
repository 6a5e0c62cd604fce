"""A circuit breaker for each specialist, shared by all workers.

Failures in a row open it. Hops then wait, at no cost to their budgets, while one trial call goes through now and then.
The first success closes it. So a short outage escalates only the hops that failed, and a long one escalates at once.
"""

from datetime import datetime, timedelta
from enum import Enum, auto
from functools import partial

from django.db import transaction

from handoffs import leases
from handoffs.alerts import Alert, clear_alert, raise_alert
from handoffs.conf import config
from handoffs.models import Breaker, Handoff


class Admission(Enum):
    CALL = auto()
    WAIT = auto()
    REFUSE = auto()


def admit(handoff: Handoff, now: datetime) -> Admission:
    breaker = Breaker.objects.filter(agent=handoff.receiver, opened_at__isnull=False).first()
    if breaker is None:
        return Admission.CALL
    next_trial = now + timedelta(seconds=config().breaker_seconds)
    if Breaker.objects.filter(agent=breaker.agent, trial_at__lte=now).update(trial_at=next_trial):
        return Admission.CALL
    if is_long_outage(breaker):
        return Admission.REFUSE
    leases.waiting(Handoff).filter(id=handoff.id).update(due_at=breaker.trial_at)
    return Admission.WAIT


def is_long_outage(breaker: Breaker) -> bool:
    """Only failed trials prove an outage. A breaker that stayed open for want of traffic proves none."""
    if breaker.opened_at is None or breaker.failed_at is None:
        return False
    return breaker.failed_at - breaker.opened_at >= timedelta(seconds=config().outage_seconds)


def record(handoff: Handoff, now: datetime) -> None:
    """Count a finished call. Do this last in its transaction, as every subject's writers may want this row."""
    agent, blamed = handoff.receiver, {violation["agent"] for violation in handoff.violations}
    if handoff.outcome == Handoff.Outcome.ACCEPTED:
        _close(agent, now)
    elif agent in blamed or handoff.outcome == Handoff.Outcome.FAILED:
        count_failure(agent, now)


def _close(agent: str, now: datetime) -> None:
    if Breaker.objects.filter(agent=agent).delete()[0]:
        clear_alert(Alert.BREAKER_OPEN, agent)
        transaction.on_commit(partial(_hurry, agent, now), robust=True)


@transaction.atomic
def _hurry(agent: str, now: datetime) -> None:
    leases.hurry(leases.waiting(Handoff).filter(receiver=agent), now)


def count_failure(agent: str, now: datetime) -> None:
    breaker, _ = Breaker.objects.select_for_update().get_or_create(agent=agent)
    breaker.failures, breaker.failed_at = breaker.failures + 1, now
    if breaker.opened_at is None and breaker.failures >= config().breaker_failures:
        breaker.opened_at, breaker.trial_at = now, now + timedelta(seconds=config().breaker_seconds)
        text = (
            f"The {agent} agent failed {breaker.failures} times in a row, so its breaker is open. "
            f"It gets one trial call every {config().breaker_seconds:g} seconds, and the first success closes it."
        )
        raise_alert(Alert.BREAKER_OPEN, agent, text, now)
    breaker.save()
