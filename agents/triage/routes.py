"""Who each kind of request goes to, and what they are asked to do with it."""

from agents.billing.contracts import Answer, Conclusion
from agents.contracts import CustomerRequest, Intent
from agents.triage.decisions import Cause
from agents.triage.reading import SURE

FOR_STAFF = {
    Intent.DISPUTE: (Cause.DISPUTE, "The customer threatens a chargeback or legal action, or reports fraud."),
    Intent.HUMAN_REQUEST: (Cause.ASKED_FOR_A_PERSON, "The customer asks for a person."),
    Intent.EXCHANGE: (Cause.EXCHANGE, "The customer wants an exchange or a replacement."),
    Intent.OTHER: (Cause.OUT_OF_SCOPE, "This is not a billing or refund request that triage can handle."),
}
FACT_FINDERS = {
    "billing": {
        Intent.REFUND_REQUEST: "find what the refund is asked for",
        Intent.DUPLICATE_CHARGE: "check for a duplicate charge",
        Intent.CHARGE_QUESTION: "find the charge and its timeline",
        Intent.INVOICE_REQUEST: "find the invoice",
        Intent.PAYMENT_FAILED: "find why a payment failed",
        Intent.REFUND_STATUS: "find where a refund stands",
        Intent.SUBSCRIPTION_QUESTION: "find where the subscription stands",
        Intent.CANCEL_SUBSCRIPTION: "find the subscription to cancel",
        Intent.ORDER_STATUS: "find where an order stands",
    },
}
ASKED_OF_REFUNDS = {
    Intent.REFUND_REQUEST: "apply the policy to the refund asked for",
    Intent.DUPLICATE_CHARGE: "apply the policy to the charge reported as a duplicate",
    Intent.CHARGE_QUESTION: "apply the policy to a charge that billing found irregular",
    Intent.CANCEL_SUBSCRIPTION: "rule on the cancellation asked for",
}


def fact_finder_for(request: CustomerRequest) -> str | None:
    """None if it needs no specialist, or is too doubtful to act on."""
    agents = (agent for agent, tasks in FACT_FINDERS.items() if request.intent in tasks)
    return next(agents, None) if request.confidence >= SURE else None


def needs_a_ruling(request: CustomerRequest, answer: Answer) -> bool:
    asks_for_one = request.intent in (Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION)
    return answer.conclusion == Conclusion.IRREGULAR or (asks_for_one and answer.conclusion == Conclusion.FOUND)
