"""The refunds specialist, and the check that holds it to the policy."""

from itertools import zip_longest

from agents.claims import claims_match_the_ledger
from agents.refunds.contracts import RefundsBrief, RefundsFinding
from agents.refunds.policy import apply_policy
from handoffs.checks import Mismatches, check
from handoffs.specialists import Specialist
from ledger.queries import read_account


def rule(brief: RefundsBrief) -> RefundsFinding:
    return RefundsFinding(
        determined=apply_policy(brief, read_account(brief.customer_id)),
        honoured=tuple(constraint.id for constraint in brief.constraints),
    )


@check("2.6")
def rulings_equal_the_policy(brief: RefundsBrief, finding: RefundsFinding) -> Mismatches:
    due = apply_policy(brief, read_account(brief.customer_id))
    for expected, received in zip_longest(due, finding.determined):
        if expected is None or received is None:
            yield f"{len(due)} ruling(s)", len(finding.determined)
            return
        for field, value in expected:
            if value != getattr(received, field):
                yield f"{field}: {value}", f"{field}: {getattr(received, field)}"


REFUNDS = Specialist(
    name="refunds",
    brief_type=RefundsBrief,
    finding_type=RefundsFinding,
    work=rule,
    checks=(claims_match_the_ledger, rulings_equal_the_policy),
)
