"""Writing and reading a run's handoffs. The caller holds the subject's lock."""

from dataclasses import dataclass
from datetime import datetime

from handoffs import leases
from handoffs.checks import run_checks
from handoffs.conf import config
from handoffs.contracts import Brief, Finding, Payload, Violation
from handoffs.models import Handoff, Run
from handoffs.specialists import SPECIALISTS


class BudgetSpent(Exception):
    """The run may call no further specialist."""


@dataclass(frozen=True)
class Call:
    """A finished call, as a supervisor sees it. Only an accepted call has a finding."""

    agent: str
    outcome: str
    finding: Finding | None = None
    violations: tuple[Violation, ...] = ()


@dataclass(frozen=True)
class Progress:
    """What a run has done so far, and which budget it has spent, if any."""

    calls: tuple[Call, ...] = ()
    spent: str = ""


def progress_of(run: Run) -> Progress:
    calls = run.handoffs.exclude(outcome=Handoff.Outcome.TRANSFERRED).order_by("hop").defer("brief")
    finished = tuple(_as_call(handoff) for handoff in calls)
    return Progress(finished, _spent(run, len(finished)))


def delegate(run: Run, agent: str, brief: Brief, now: datetime) -> None:
    """Call a specialist. The budget is enforced here, whatever the supervisor decided."""
    outcomes = list(run.handoffs.values_list("outcome", flat=True))
    if spent := _spent(run, len(outcomes) - outcomes.count(Handoff.Outcome.TRANSFERRED)):
        raise BudgetSpent(spent)
    leases.enqueue(_handoff(run, len(outcomes) + 1, agent, brief.reason, brief, now), now)


def transfer(run: Run, receiver: str, reason: str, brief: Payload, now: datetime) -> None:
    """Record that work went to people. It costs no budget, and nothing answers."""
    handoff = _handoff(run, run.handoffs.count() + 1, receiver, reason, brief, now)
    handoff.outcome = Handoff.Outcome.TRANSFERRED
    handoff.save()


def store_finding(handoff: Handoff, brief: Brief, finding: object) -> None:
    """Check what a specialist returned, and keep it whether or not it passes."""
    specialist = SPECIALISTS[handoff.receiver]
    if isinstance(finding, specialist.finding_type):
        violations = run_checks(specialist.name, brief, finding, specialist.checks)
    else:
        expected, received = specialist.finding_type.__name__, type(finding).__name__
        violations = [
            Violation(
                mode="1.2", check="returns_its_own_type", agent=specialist.name, expected=expected, received=received
            )
        ]
    handoff.finding = finding.stored() if isinstance(finding, Finding) else None
    handoff.violations = [violation.model_dump() for violation in violations]
    handoff.outcome = Handoff.Outcome.REJECTED if violations else Handoff.Outcome.ACCEPTED
    handoff.save(update_fields=["finding", "violations", "outcome", "seconds"])


def _handoff(run: Run, hop: int, receiver: str, reason: str, brief: Payload, now: datetime) -> Handoff:
    sender = config().supervisor
    return Handoff(
        run=run, hop=hop, sender=sender, receiver=receiver, reason=reason, brief=brief.stored(), created_at=now
    )


def _spent(run: Run, calls: int) -> str:
    if calls >= run.max_calls:
        return f"the budget of {run.max_calls} specialist call(s) is spent"
    if run.seconds_left <= 0:
        return f"the budget of {run.max_seconds:g} seconds of work is spent"
    return ""


def _as_call(handoff: Handoff) -> Call:
    accepted = handoff.outcome == Handoff.Outcome.ACCEPTED
    return Call(
        agent=handoff.receiver,
        outcome=handoff.outcome,
        finding=SPECIALISTS[handoff.receiver].finding_type.model_validate(handoff.finding) if accepted else None,
        violations=tuple(Violation.model_validate(violation) for violation in handoff.violations),
    )
