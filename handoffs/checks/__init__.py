"""A check is a small named function that yields what it expected beside what came."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from django.utils.text import Truncator
from pydantic_core import to_jsonable_python

from handoffs.contracts import Payload, Violation
from handoffs.differences import differences, shown
from handoffs.scope import current_scope

Mismatches = Iterator[tuple[object, object]]
MAX_VIOLATIONS = 10
MAX_SHOWN = 500


@dataclass(frozen=True)
class Check:
    mode: str
    find_mismatches: Callable[..., Mismatches]

    @property
    def name(self) -> str:
        return self.find_mismatches.__name__

    def violations(self, agent: str, *subjects: object) -> list[Violation]:
        try:
            found = list(islice(self.find_mismatches(*subjects), MAX_VIOLATIONS))
        except (LookupError, TypeError, ValueError, AttributeError) as error:  # What cannot be checked does not pass.
            found = [("something that can be checked", f"something on which the check raised {type(error).__name__}")]
        return [
            Violation(mode=self.mode, check=self.name, agent=agent, expected=_brief(expected), received=_brief(came))
            for expected, came in found
        ]


class Verdict(NamedTuple):
    passed: list[str]  # Each as its mode and name.
    violations: list[Violation]


class Rejected(Exception):
    """The supervisor's own work failed a check. Trying again would give the same, so the run goes to people."""

    def __init__(self, receiver: str, reason: str, payload: Payload, verdict: Verdict) -> None:
        first = verdict.violations[0]
        super().__init__(f"its work failed the check {first.check} (mode {first.mode})")
        self.receiver, self.reason, self.payload, self.verdict = receiver, reason, payload, verdict


def check(mode: str) -> Callable[[Callable[..., Mismatches]], Check]:
    """Declare a function as a control for a MAST failure mode."""
    return partial(Check, mode)


def judge(agent: str, checks: Iterable[Check], *subjects: object) -> Verdict:
    """Stops at the first check that fails, so a later check may rely on the earlier ones."""
    passed: list[str] = []
    for control in checks:
        if violations := control.violations(agent, *subjects):
            return Verdict(passed, violations)
        passed.append(f"{control.mode} {control.name}")
    return Verdict(passed, [])


def require(verdict: Verdict, *, receiver: str, reason: str, payload: Payload) -> None:
    """For work of the supervisor's that is no delegation. If it failed, it is logged as a hop to `receiver`."""
    if verdict.violations:
        raise Rejected(receiver, reason, payload, verdict)
    if scope := current_scope():
        scope.passed += verdict.passed


def unequal(name: str, expected: object, received: object) -> Mismatches:
    """One mismatch for each field in which two values differ."""
    if expected != received:
        for path, left, right in differences(to_jsonable_python(expected), to_jsonable_python(received), name):
            yield f"{path} = {shown(left)}", shown(right)


def _brief(value: object) -> str:
    return Truncator(str(value)).chars(MAX_SHOWN)
