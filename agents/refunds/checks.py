"""What holds refunds to the customer's constraints, to billing's facts and to the policy."""

from collections.abc import Iterable

from agents.claims import cites_only_this_customer, claims_match_the_ledger, facts_in
from agents.contracts import CustomerConstraint, Limit
from agents.refunds.contracts import CancellationProposal, RefundProposal, RefundsBrief, RefundsFinding, Ruling
from agents.refunds.policy import apply_policy
from agents.tools import read_records
from handoffs.checks import Mismatches, check, unequal

RULED_OUT_BY = {
    RefundProposal: (Limit.NO_REFUND, Limit.PERSON_DECIDES),
    CancellationProposal: (Limit.NO_CANCELLATION, Limit.PERSON_DECIDES),
}


def against_constraints(rulings: Iterable[Ruling], constraints: Iterable[CustomerConstraint]) -> Mismatches:
    limits = {constraint.limit for constraint in constraints}
    for proposal in (ruling.proposal for ruling in rulings if ruling.proposal):
        for limit in limits.intersection(RULED_OUT_BY[type(proposal)]):
            yield f"no such proposal, given the constraint {limit}", f"a {type(proposal).__name__}"


@check("1.1")
def proposes_nothing_ruled_out(brief: RefundsBrief, finding: RefundsFinding) -> Mismatches:
    return against_constraints(finding.determined, brief.constraints)


@check("2.5")
def rules_on_billings_targets(brief: RefundsBrief, finding: RefundsFinding) -> Mismatches:
    for request in brief.requests:
        if ruled_on := [ruling.target for ruling in finding.determined if ruling.request_id == request.id]:
            yield from unequal("targets", list(request.targets), ruled_on)


@check("2.6")
def proposals_agree_with_claims(brief: RefundsBrief, finding: RefundsFinding) -> Mismatches:
    for ruling in finding.determined:
        facts, proposal = facts_in(ruling.claims), ruling.proposal
        if isinstance(proposal, RefundProposal):
            charge = facts.charges.get(proposal.charge)
            if charge is None:
                yield f"a refund of a charge that it cites: {sorted(facts.charges)}", proposal.charge
            elif proposal.currency != charge.currency or proposal.amount_minor > charge.remaining_minor:
                remaining = f"{charge.remaining_minor} {charge.currency}"
                yield f"at most the {remaining} that it says remains", f"{proposal.amount_minor} {proposal.currency}"
        elif proposal and proposal.subscription not in facts.subscriptions:
            yield f"a subscription that it cites: {sorted(facts.subscriptions)}", proposal.subscription


@check("2.6")
def rulings_equal_the_policy(brief: RefundsBrief, finding: RefundsFinding) -> Mismatches:
    """A request that refunds leaves in doubt needs no ruling, since it goes to a person."""
    ruled_on = {ruling.request_id for ruling in finding.determined}
    brief = brief.but(requests=tuple(request for request in brief.requests if request.id in ruled_on))
    yield from unequal("determined", apply_policy(brief, read_records(brief.customer_id).account), finding.determined)


REFUNDS_CHECKS = (
    cites_only_this_customer,
    proposes_nothing_ruled_out,
    rules_on_billings_targets,
    claims_match_the_ledger,
    proposals_agree_with_claims,
    rulings_equal_the_policy,
)
