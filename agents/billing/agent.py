"""The billing specialist."""

from pathlib import Path

from agents.billing.answers import ANSWERS, Enquiry
from agents.billing.checks import BILLING_CHECKS
from agents.billing.contracts import Answer, BillingBrief, BillingFinding, Gap, Unresolved, Unsure
from agents.claims import cite
from agents.tools import read_records
from handoffs.digests import version_of
from handoffs.specialists import Specialist


def investigate(brief: BillingBrief) -> BillingFinding:
    account = read_records(brief.customer_id).account
    determined, unresolved = [], []
    for request in brief.requests:
        try:
            if request.intent not in ANSWERS:
                raise Unsure(Gap.NOT_MINE, [])
            found = ANSWERS[request.intent](Enquiry.into(request, brief, account))
        except Unsure as doubt:
            claims = cite(account, doubt.candidates)
            unresolved.append(Unresolved(request_id=request.id, gap=doubt.gap, targets=doubt.candidates, claims=claims))
        else:
            determined.append(Answer(request_id=request.id, claims=cite(account, found.targets), **found._asdict()))
    return BillingFinding(
        determined=tuple(determined),
        unresolved=tuple(unresolved),
        honoured=tuple(constraint.id for constraint in brief.constraints),
    )


BILLING = Specialist(
    name="billing",
    brief_type=BillingBrief,
    finding_type=BillingFinding,
    work=investigate,
    checks=BILLING_CHECKS,
    tools=(read_records,),
    version=version_of(Path(__file__).parent),
)
