"""What triage tells each specialist, and why."""

from agents.billing.contracts import Answer, BillingBrief
from agents.contracts import CustomerRequest, Intent
from agents.refunds.contracts import Policy, RefundsBrief, RefundsRequest
from agents.triage.case import Case
from agents.triage.decisions import Customer
from handoffs.contracts import Violation

ASKED_OF_BILLING = {
    Intent.REFUND_REQUEST: "find what the refund is asked for",
    Intent.DUPLICATE_CHARGE: "check for a duplicate charge",
    Intent.CHARGE_QUESTION: "find the charge and its timeline",
    Intent.INVOICE_REQUEST: "find the invoice",
    Intent.PAYMENT_FAILED: "find why a payment failed",
    Intent.REFUND_STATUS: "find where a refund stands",
    Intent.ORDER_STATUS: "find where an order stands",
    Intent.SUBSCRIPTION_QUESTION: "find where the subscription stands",
    Intent.CANCEL_SUBSCRIPTION: "find the subscription to cancel",
}
ASKED_OF_REFUNDS = {
    Intent.REFUND_REQUEST: "apply the policy to the refund asked for",
    Intent.DUPLICATE_CHARGE: "apply the policy to the charge reported as a duplicate",
    Intent.CHARGE_QUESTION: "apply the policy to a charge that billing found irregular",
    Intent.CANCEL_SUBSCRIPTION: "rule on the cancellation asked for",
}


def billing_brief(
    case: Case, customer: Customer, requests: list[CustomerRequest], violations: tuple[Violation, ...]
) -> BillingBrief:
    return BillingBrief(
        reason=_reason(ASKED_OF_BILLING, requests, violations),
        customer_id=customer.id,
        plan_tier=customer.plan_tier,
        requests=tuple(requests),
        constraints=case.constraints,
        violations=violations,
    )


def refunds_brief(
    case: Case,
    customer: Customer,
    answers: list[tuple[CustomerRequest, Answer]],
    policy: Policy,
    violations: tuple[Violation, ...],
) -> RefundsBrief:
    """Typed values only. Billing has already turned the items that a constraint names into targets."""
    claims = {claim.origin: claim for _, answer in answers for claim in answer.claims}
    return RefundsBrief(
        reason=_reason(ASKED_OF_REFUNDS, [request for request, _ in answers], violations),
        customer_id=customer.id,
        plan_tier=customer.plan_tier,
        requests=tuple(
            RefundsRequest(
                id=request.id,
                intent=request.intent,
                asked_at=request.asked_at,
                targets=answer.targets,
                asked_minor=answer.asked_minor,
                part_only=request.references.part_only,
                further=request.references.further,
            )
            for request, answer in answers
        ),
        constraints=tuple(constraint.but(mentions=()) for constraint in case.constraints),
        claims=tuple(claims.values()),
        policy=policy,
        violations=violations,
    )


def _reason(tasks: dict[Intent, str], requests: list[CustomerRequest], violations: tuple[Violation, ...]) -> str:
    reason = "; ".join(dict.fromkeys(tasks[request.intent] for request in requests)).capitalize()
    return f"{reason} (second try: the first failed {violations[0].check})" if violations else reason
