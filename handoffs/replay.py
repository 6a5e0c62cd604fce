"""Running a finished run again from its recordings, up to the first difference.

The supervisor's code and the checks are always today's. The models' outputs and the findings are the recorded ones or,
when `live`, those of today's agents. Tools answer as they did then, and the database is out of reach.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol, TypeVar

from django.db import connection

from handoffs import calls, hops, recording
from handoffs.checks.briefs import Delegation
from handoffs.conf import config
from handoffs.contracts import Brief, Finding
from handoffs.differences import Difference, differences
from handoffs.models import Handoff, Recording, Run
from handoffs.progress import Call, as_call
from handoffs.recording import Diverged, Playback
from handoffs.scope import Halted, Scope
from handoffs.specialists import SPECIALISTS, Specialist
from handoffs.supervision import Stop
from handoffs.threads import Overdue

Readings = TypeVar("Readings")
State = TypeVar("State")
Result = TypeVar("Result")
Outcome, Stage = Handoff.Outcome, Recording.Stage


class Rehearsal(Protocol[Readings, State]):
    """An `Owner` without its effects. It gets its inputs from `recording.given`."""

    def read(self) -> Readings: ...

    def absorb(self, readings: Readings) -> State: ...

    def advance(self, state: State, calls: tuple[Call, ...], /) -> Delegation | None:
        """None ends the run."""


class CannotReplay(Exception):
    pass


@dataclass(frozen=True)
class Replayed:
    same: list[str]  # What came out as recorded, in order.
    diverged: Diverged | None


def replay(run: Run, rehearsal: Rehearsal[Any, Any], *, live: bool = False) -> Replayed:
    if run.closed_at is None:
        raise CannotReplay(f"Run {run.id} has not ended yet.")
    player = _Player(run, live)
    if not player.playback.rows:
        raise CannotReplay(f"Run {run.id} has no recordings.")
    try:
        player.play(rehearsal)
    except Diverged as diverged:
        return Replayed(player.playback.same, diverged)
    return Replayed(player.playback.same, None)


class _Player:
    def __init__(self, run: Run, live: bool) -> None:
        self.run, self.playback = run, Playback(run, live=live)
        self.recorded = list(run.handoffs.exclude(outcome=Outcome.TRANSFERRED).order_by("hop"))
        self.calls: tuple[Call, ...] = ()

    def play(self, rehearsal: Rehearsal[Any, Any]) -> None:
        failed = next((hop for hop in self.recorded if hop.receiver == hops.READER), None)
        if failed and not self.playback.live:
            raise CannotReplay(f"Run {self.run.id} ended before it had read its events. Only a live replay can try.")
        reading = self._scope(0, config().supervisor, Stage.WORK)
        try:
            readings = self._bounded(reading, rehearsal.read)
        except Halted as halted:
            self._compare(reading, "outcome", failed.outcome if failed else "read", halted.outcome, str(halted))
            return
        try:
            self._supervise(rehearsal, readings)
        except Exception as error:
            with self._deciding():
                recording.produced("stop", Stop.after(error))
        with self._deciding() as scope:
            self.playback.require_all_produced(scope)

    def _supervise(self, rehearsal: Rehearsal[Any, Any], readings: object) -> None:
        with _sealed(self._scope(0, config().supervisor, Stage.ABSORB)):
            state = rehearsal.absorb(readings)
        while True:
            with self._deciding():
                step = rehearsal.advance(state, self.calls)
                if step is None:
                    return
                brief, _ = hops.checked_brief(step.agent, step.brief, step.dossier, step.progress)
            self._call(self.recorded[len(self.calls)], brief)

    def _call(self, handoff: Handoff, brief: Brief) -> None:
        specialist, scope = SPECIALISTS[handoff.receiver], self._scope(handoff.hop, handoff.receiver, Stage.WORK)
        if handoff.outcome == Outcome.NOT_CALLED:  # The breaker is one of the circumstances that are replayed.
            self.calls += (as_call(handoff),)
            return
        if not handoff.attempts:
            raise Diverged(scope.hop, config().supervisor, "checks", Difference("", handoff.violations, "no violation"))
        if self.playback.live:
            self._call_live(handoff, specialist, brief, scope)
        elif handoff.finding is not None and handoff.mode != "1.2":  # One of another type cannot be opened again.
            self._check(handoff, specialist, brief, specialist.finding_type.model_validate(handoff.finding), scope)
        self.calls += (as_call(handoff),)

    def _call_live(self, handoff: Handoff, specialist: Specialist[Any, Any], brief: Brief, scope: Scope) -> None:
        try:
            finding = self._bounded(scope, lambda: calls.do_work(specialist, brief, scope))
        except Halted as halted:
            self._compare(scope, "outcome", handoff.outcome, halted.outcome, str(halted))
            return
        stored = finding.stored() if isinstance(finding, Finding) else None
        if handoff.finding is None and stored is not None:
            self._compare(scope, "outcome", f"{handoff.outcome}, with no finding", "a finding")
        self._compare(scope, "finding", handoff.finding, stored)
        self._check(handoff, specialist, brief, finding, scope)

    def _check(
        self, handoff: Handoff, specialist: Specialist[Any, Any], brief: Brief, finding: object, work: Scope
    ) -> None:
        with _sealed(calls.checking_scope(work)):
            violations = [violation.model_dump() for violation in calls.judge_finding(specialist, brief, finding)[1]]
        # Who was blamed depended on the sources as they were at that moment.
        then, now = ([{**found, "agent": ""} for found in side] for side in (handoff.violations, violations))
        what = f"checks, failing {then[0]['check']}" if then else "checks"
        self._compare(work, what, {"violations": then}, {"violations": now})

    def _bounded(self, scope: Scope, work: Callable[[], Result]) -> Result:
        def sealed() -> Result:
            with _sealed(scope):
                return work()

        try:
            return calls.bounded(scope, sealed, config().max_seconds)
        except Halted:
            raise
        except Overdue:
            raise Halted(Outcome.TIMED_OUT, "it gave no answer in time") from None
        except Exception as error:
            raise Halted(Outcome.FAILED, f"it raised {error!r}") from error

    def _compare(self, scope: Scope, what: str, recorded: object, replayed: object, why: str = "") -> None:
        for path, then, now in differences(recorded, replayed):
            raise Diverged(scope.hop, scope.agent, what, Difference(path, then, f"{now}: {why}" if why else now))
        self.playback.agree(scope, f"{what}, {replayed}: {why}" if why else what)

    def _scope(self, hop: int, agent: str, stage: Recording.Stage) -> Scope:
        return Scope(self.run, hop, agent, stage, playback=self.playback)

    @contextmanager
    def _deciding(self) -> Iterator[Scope]:
        scope = self._scope(self.calls[-1].hop if self.calls else 0, config().supervisor, Stage.DECIDE)
        with _sealed(scope):
            yield scope


@contextmanager
def _sealed(scope: Scope) -> Iterator[None]:
    def refuse(*query: object) -> NoReturn:
        raise Diverged(scope.hop, scope.agent, "reads", Difference("", None, "the database, outside any tool"))

    with scope.entered(), connection.execute_wrapper(refuse):
        yield
