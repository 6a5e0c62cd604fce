"""One call to a specialist: its work, then the checks on its finding. Real runs and replays share this."""

from collections.abc import Callable
from typing import Any, TypeVar

from handoffs import faults
from handoffs.checks import Verdict, judge
from handoffs.checks.findings import FINDING_CHECKS, returns_its_own_type
from handoffs.contracts import Brief, Finding
from handoffs.models import Handoff, Recording
from handoffs.scope import Halted, Scope
from handoffs.specialists import Specialist
from handoffs.threads import Overdue, call_within

Result = TypeVar("Result")
# At fault in place of a specialist whose sources changed between its work and the checks.
EVIDENCE = "evidence"


def bounded(scope: Scope, work: Callable[[], Result], seconds: float | None = None) -> Result:
    """An agent's result, unless it runs out of time or was halted, whatever it made of that."""
    try:
        result = call_within(scope.run.seconds_left if seconds is None else seconds, work)
    except Overdue:
        scope.halted = Halted(Handoff.Outcome.TIMED_OUT, "its time is up")  # If it ever wakes, its tools refuse it.
        raise
    except Exception:
        scope.require_not_halted()
        raise
    scope.require_not_halted()
    return result


def do_work(specialist: Specialist[Any, Any], brief: Brief, scope: Scope) -> object:
    """The caller has entered the scope."""
    scope.tools = [tool.name for tool in specialist.tools]
    return faults.exposed(f"{specialist.name} finding", specialist.work(brief))


def checking_scope(work: Scope) -> Scope:
    """Checks read for themselves, and with any tool."""
    return Scope(work.run, work.hop, work.agent, Recording.Stage.CHECK, playback=work.playback)


def judge_finding(
    specialist: Specialist[Any, Any], brief: Brief, finding: object, lock: Callable[[Finding], None] | None = None
) -> Verdict:
    """`lock` is given the finding once it is known to be well formed, before any check reads its sources."""
    typed = judge(specialist.name, [returns_its_own_type], finding, specialist.finding_type)
    if typed.violations or not isinstance(finding, Finding):
        return typed
    stored = specialist.finding_type.model_validate(finding.stored())  # What is checked is what will be stored.
    if lock:
        lock(stored)
    passed, violations = judge(specialist.name, (*FINDING_CHECKS, *specialist.checks), brief, stored)
    return Verdict(typed.passed + passed, violations)


def blame_fairly(verdict: Verdict, work: Scope, judge_again: Callable[[], Verdict]) -> Verdict:
    """A finding that passes on what its author read is still rejected, but not held against the author."""
    if not verdict.violations or not work.results:
        return verdict
    with checking_scope(work).entered() as as_it_was:
        as_it_was.stand_ins = {type(result): result for result in work.results.values()}
        if judge_again().violations:
            return verdict
    return Verdict(verdict.passed, [violation.but(agent=EVIDENCE) for violation in verdict.violations])
