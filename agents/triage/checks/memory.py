"""Checks of the seam between two turns: the case before a message, the message as read, and the case after it."""

from collections.abc import Iterable

from agents.contracts import CustomerConstraint, Intent, Limit
from agents.triage.case import Case, Standing
from agents.triage.reading import Reading
from handoffs.checks import Mismatches, check

LIFTED_BY = {
    Limit.NO_REFUND: Intent.REFUND_REQUEST,
    Limit.NO_CANCELLATION: Intent.CANCEL_SUBSCRIPTION,
    Limit.ONLY_ITEMS: Intent.REFUND_REQUEST,
    Limit.KEEP_ITEMS: Intent.REFUND_REQUEST,
}


@check("2.1")
def continues_from_the_stored_case(before: Case, reading: Reading, after: Case) -> Mismatches:
    kept = {matter.request.id: matter for matter in after.matters}
    for matter in before.matters:
        if matter.request.id not in kept:
            yield f"the request {matter.request.id}, which stood as {matter.standing}", "nothing"
        elif kept[matter.request.id].pledges != matter.pledges:
            yield f"the {len(matter.pledges)} approval(s) of {matter.request.id}", len(kept[matter.request.id].pledges)


@check("1.4")
def keeps_earlier_constraints(before: Case, reading: Reading, after: Case) -> Mismatches:
    return _dropped(before.constraints, after)


@check("1.1")
def takes_on_new_constraints(before: Case, reading: Reading, after: Case) -> Mismatches:
    return _dropped(reading.constraints, after)


MEMORY_CHECKS = (continues_from_the_stored_case, keeps_earlier_constraints, takes_on_new_constraints)


def _dropped(constraints: Iterable[CustomerConstraint], after: Case) -> Mismatches:
    """Only an open request for the very thing can lift a constraint."""
    asked_for = {matter.request.intent for matter in after.standing(Standing.OPEN)}
    for constraint in constraints:
        if not after.has(constraint.limit) and LIFTED_BY.get(constraint.limit) not in asked_for:
            yield f"the constraint {constraint.id}", "nothing"
