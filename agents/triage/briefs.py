"""What triage tells each specialist, and why."""

from agents.billing.contracts import Answer
from agents.contracts import CustomerRequest, Intent
from agents.refunds.contracts import Policy, RefundsBrief, RefundsRequest
from agents.triage.case import Case
from agents.triage.decisions import Customer
from agents.triage.routes import ASKED_OF_REFUNDS, FACT_FINDERS
from handoffs.contracts import Brief, Violation
from handoffs.specialists import SPECIALISTS


def enquiry_brief(
    agent: str, case: Case, customer: Customer, requests: list[CustomerRequest], violations: tuple[Violation, ...]
) -> Brief:
    """For a specialist that finds facts, such as billing."""
    brief: Brief = SPECIALISTS[agent].brief_type(
        reason=_reason(FACT_FINDERS[agent], requests, violations),
        customer_id=customer.id,
        plan_tier=customer.plan_tier,
        requests=tuple(requests),
        constraints=case.constraints,
        violations=violations,
    )
    return brief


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
                stops_order=request.references.stops_order,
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
