"""Checks that hold for any finding. Each yields what it expected beside what came."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from handoffs.contracts import Brief, Finding, Violation

Mismatches = Iterator[tuple[object, object]]


@dataclass(frozen=True)
class Check:
    mode: str
    find_mismatches: Callable[[Any, Any], Mismatches]


def check(mode: str) -> Callable[[Callable[[Any, Any], Mismatches]], Check]:
    """Declare a function of brief and finding as the control for a MAST failure mode."""
    return partial(Check, mode)


@check("1.1")
def honours_every_constraint(brief: Brief, finding: Finding) -> Mismatches:
    given = sorted(constraint.id for constraint in brief.constraints)
    if sorted(finding.honoured) != given:
        yield given, sorted(finding.honoured)


@check("2.3")
def speaks_only_of_the_requests(brief: Brief, finding: Finding) -> Mismatches:
    asked = [request.id for request in brief.requests]
    for entry in finding.entries:
        if entry.request_id not in asked:
            yield f"one of {asked}", entry.request_id


@check("2.5")
def accounts_for_every_request(brief: Brief, finding: Finding) -> Mismatches:
    covered = {entry.request_id for entry in finding.entries}
    for request in brief.requests:
        if request.id not in covered:
            yield f"an entry for {request.id}", "none"


@check("3.2")
def states_only_sourced_facts(brief: Brief, finding: Finding) -> Mismatches:
    for entry in finding.determined:
        for claim in entry.claims:
            if claim.origin.kind != "record":
                yield "a claim from a record", f"a claim from {claim.origin.kind}"


GENERIC_CHECKS = (
    honours_every_constraint,
    speaks_only_of_the_requests,
    accounts_for_every_request,
    states_only_sourced_facts,
)


def run_checks(agent: str, brief: Brief, finding: Finding, checks: Iterable[Check]) -> list[Violation]:
    """The violations of the first check that fails. Later checks may rely on the earlier ones."""
    for control in (*GENERIC_CHECKS, *checks):
        name = control.find_mismatches.__name__
        if violations := [
            Violation(mode=control.mode, check=name, agent=agent, expected=str(expected), received=str(received))
            for expected, received in control.find_mismatches(brief, finding)
        ]:
            return violations
    return []
