"""What an approver should know was assumed on the way to a proposal."""

from collections.abc import Iterator

from agents.claims import facts_in
from agents.contracts import Intent
from agents.refunds.contracts import RefundProposal, Rule
from agents.triage.decisions import Ask, Conclude, Escalate, Propose
from ledger.money import to_major

CERTAIN = 0.8


def doubts_about(proposed: Propose, conclusion: Conclude) -> Iterator[str]:
    request, ruling = proposed.request, proposed.ruling
    references, facts = request.references, facts_in(ruling.claims)
    if request.confidence < CERTAIN:
        yield f"Triage is only {request.confidence:.0%} sure that this is a {request.intent.replace('_', ' ')}."
    if request.intent == Intent.CHARGE_QUESTION:
        yield "The customer asked about this charge, and did not ask for a refund."
    if ruling.rule == Rule.RECENT_SUBSCRIPTION_CHARGE and not (
        references.numbers or references.amounts or references.periods or references.position or references.chosen
    ):
        yield "The customer did not say which charge, so it is the plan's latest."
    several_items = any(sum(item.quantity for item in order.items) > 1 for order in facts.orders.values())
    if ruling.rule == Rule.RETURN and several_items and not ruling.target.items and not references.whole_order:
        yield "No item was singled out, so it is the whole order."
    if isinstance(ruling.proposal, RefundProposal) and references.amounts:
        amount = to_major(ruling.proposal.amount_minor, ruling.proposal.currency)
        if amount not in references.amounts:
            yield f"The customer mentions {' and '.join(map(str, references.amounts))}, and this is for {amount}."
    if any(isinstance(outcome, Ask | Escalate) for outcome in conclusion.outcomes):
        yield "Another part of the ticket became a question, or went to staff."
