"""The billing specialist, and the check that its answers rest on its claims."""

from agents.billing.answers import ANSWERS, Enquiry
from agents.billing.contracts import Answer, BillingBrief, BillingFinding, Unresolved, Unsure
from agents.claims import cite, claims_match_the_ledger, records_named_by
from handoffs.checks import Mismatches, check
from handoffs.specialists import Specialist
from ledger.queries import read_account


def investigate(brief: BillingBrief) -> BillingFinding:
    account = read_account(brief.customer_id)
    determined, unresolved = [], []
    for request in brief.requests:
        constraints = tuple(c for c in brief.constraints if c.request_id in (None, request.id))
        try:
            found = ANSWERS[request.intent](Enquiry(account, request.references, constraints))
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


@check("3.2")
def cites_every_target(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    entries: tuple[Answer | Unresolved, ...] = (*finding.determined, *finding.unresolved)
    for entry in entries:
        cited = {(claim.origin.table, claim.origin.record) for claim in entry.claims if claim.origin.kind == "record"}
        for table, record_id in (record for target in entry.targets for record in records_named_by(target)):
            if (table, record_id) not in cited:
                yield f"a claim about {table} {record_id}", "none"


BILLING = Specialist(
    name="billing",
    brief_type=BillingBrief,
    finding_type=BillingFinding,
    work=investigate,
    checks=(cites_every_target, claims_match_the_ledger),
)
