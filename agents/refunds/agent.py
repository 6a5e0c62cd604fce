"""The refunds specialist."""

from pathlib import Path

from agents.refunds.checks import REFUNDS_CHECKS
from agents.refunds.contracts import RefundsBrief, RefundsFinding
from agents.refunds.policy import apply_policy
from agents.tools import read_purchases
from handoffs.digests import version_of
from handoffs.specialists import Specialist


def rule(brief: RefundsBrief) -> RefundsFinding:
    records = read_purchases(brief.customer_id, [target for request in brief.requests for target in request.targets])
    return RefundsFinding(
        determined=apply_policy(brief, records.account),
        honoured=tuple(constraint.id for constraint in brief.constraints),
    )


REFUNDS = Specialist(
    name="refunds",
    brief_type=RefundsBrief,
    finding_type=RefundsFinding,
    work=rule,
    checks=REFUNDS_CHECKS,
    tools=(read_purchases,),
    builds_on=("billing",),
    version=version_of(Path(__file__).parent),
)
