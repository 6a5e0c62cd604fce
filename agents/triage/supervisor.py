"""The supervisor: a pure function from a ticket's state to what happens next."""

from collections.abc import Iterator
from dataclasses import dataclass

from agents.billing.contracts import Answer, BillingFinding, Conclusion, Gap, Unresolved
from agents.contracts import CustomerRequest, Intent, Limit
from agents.refunds.contracts import NEEDS_A_PERSON, Policy, RefundsFinding, Ruling
from agents.triage.briefs import ASKED_OF_BILLING, billing_brief, refunds_brief
from agents.triage.case import MAX_QUESTIONS_IN_A_ROW, Case, Remark, Standing
from agents.triage.decisions import Ask, Conclude, Customer, Delegate, Escalate, Outcome, Propose, Tell, targets_of
from agents.triage.reading import SURE
from handoffs.contracts import Finding, Violation
from handoffs.hops import Progress

MAX_TRIES = 2
FOR_STAFF = {
    Intent.DISPUTE: "The customer threatens a chargeback or legal action, or reports fraud.",
    Intent.HUMAN_REQUEST: "The customer asks for a person.",
    Intent.EXCHANGE: "The customer wants an exchange or a replacement.",
    Intent.OTHER: "This is not a billing or refund request that triage can handle.",
}
MISHAPS = {
    "failed": "A payout failed.",
    "elsewhere": "The customer may be taking back a request made on another ticket. Its approval carries a warning.",
    "unstoppable": "The customer took back a request whose payout had already begun.",
}


@dataclass(frozen=True)
class Consultation:
    """Where things stand with one specialist in this run. With no finding and no obstacle, it is to be called."""

    finding: Finding | None = None
    obstacle: str = ""
    violations: tuple[Violation, ...] = ()

    @property
    def due(self) -> bool:
        return self.finding is None and not self.obstacle


def decide(case: Case, customer: Customer | None, progress: Progress, policy: Policy) -> Delegate | Conclude:
    requests = [matter.request for matter in case.standing(Standing.OPEN)]
    if customer is None:
        reason = "No single account has the sender's address."
        return Conclude(tuple(Escalate(request, reason) for request in requests) or (Escalate(None, reason),))

    direct = [(request, _without_specialists(request, policy)) for request in requests]
    outcomes = [outcome for _, outcome in direct if outcome]
    for_billing = [request for request, outcome in direct if outcome is None]
    billing = _consult("billing", progress)
    if for_billing and billing.due:
        return Delegate("billing", billing_brief(case, customer, for_billing, billing.violations))

    for_refunds: list[tuple[CustomerRequest, Answer]] = []
    for request in for_billing:
        entry = _billing_entry(request, billing)
        if entry is None:
            outcomes.append(Escalate(request, billing.obstacle or "Billing is uncertain."))
        elif isinstance(entry, Unresolved):
            outcomes.append(_on_doubt(request, entry))
        elif _needs_a_ruling(request, entry):
            for_refunds.append((request, entry))
        else:
            outcomes.append(Tell(request, entry))

    refunds = _consult("refunds", progress)
    if for_refunds and refunds.due:
        return Delegate("refunds", refunds_brief(case, customer, for_refunds, policy, refunds.violations))
    for request, answer in for_refunds:
        outcomes += _on_rulings(request, answer, refunds)
    return _conclude(case, outcomes)


def _without_specialists(request: CustomerRequest, policy: Policy) -> Outcome | None:
    if request.intent in FOR_STAFF:
        return Escalate(request, FOR_STAFF[request.intent if request.confidence >= SURE else Intent.OTHER])
    if request.confidence < SURE:
        return Ask(request)
    return None if request.intent in ASKED_OF_BILLING else Tell(request, policy)


def _consult(agent: str, progress: Progress) -> Consultation:
    calls = [call for call in progress.calls if call.agent == agent]
    last = calls[-1] if calls else None
    if last and last.finding:
        return Consultation(finding=last.finding)
    if last and not last.violations:
        return Consultation(obstacle=f"The call to {agent} {last.outcome.replace('_', ' ')}.")
    if last and len(calls) >= MAX_TRIES:
        return Consultation(obstacle=f"The finding of {agent} was rejected {len(calls)} times.")
    if progress.spent:
        return Consultation(obstacle=f"Triage could not call {agent}: {progress.spent}.")
    return Consultation(violations=last.violations if last else ())


def _billing_entry(request: CustomerRequest, billing: Consultation) -> Answer | Unresolved | None:
    if not isinstance(billing.finding, BillingFinding):
        return None
    entries: tuple[Answer | Unresolved, ...] = (*billing.finding.unresolved, *billing.finding.determined)
    return next((entry for entry in entries if entry.request_id == request.id), None)


def _on_doubt(request: CustomerRequest, doubt: Unresolved) -> Outcome:
    if doubt.gap == Gap.NO_INVOICE:
        return Escalate(request, "The ledger has no invoice link for this payment.", claims=doubt.claims)
    if not doubt.targets:
        return Escalate(request, "Billing could not tell which record is meant.")
    return Ask(request, doubt)


def _needs_a_ruling(request: CustomerRequest, answer: Answer) -> bool:
    asks_for_one = request.intent in (Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION)
    return answer.conclusion == Conclusion.IRREGULAR or (asks_for_one and answer.conclusion == Conclusion.FOUND)


def _on_rulings(request: CustomerRequest, answer: Answer, refunds: Consultation) -> Iterator[Outcome]:
    rulings: list[Ruling] = []
    if isinstance(refunds.finding, RefundsFinding):
        rulings = [ruling for ruling in refunds.finding.determined if ruling.request_id == request.id]
    if not rulings:
        yield Escalate(request, refunds.obstacle or "Refunds gave no ruling.", claims=answer.claims)
    for ruling in rulings:
        if ruling.rule in NEEDS_A_PERSON:
            yield Escalate(request, ruling.working, ruling, ruling.claims)
        else:
            yield Propose(request, ruling) if ruling.proposal else Tell(request, ruling)


def _unless_said_before(case: Case, outcome: Outcome) -> Outcome:
    """Giving the same answer twice running helps nobody, unless it is a document or a refund is under way."""
    last = case.standing(Standing.ANSWERED)[-1:]
    if (
        not isinstance(outcome, Tell)
        or outcome.request.intent == Intent.INVOICE_REQUEST
        or case.standing(Standing.PROPOSED)
    ):
        return outcome
    said = (outcome.request.intent, targets_of(outcome))
    if last and last[0].was_told and said[1] and said == (last[0].request.intent, last[0].targets) and not case.updates:
        return Escalate(outcome.request, "The customer asks again, and triage has nothing to add to its answer.")
    return outcome


def _conclude(case: Case, outcomes: list[Outcome]) -> Conclude:
    outcomes = [_unless_said_before(case, outcome) for outcome in outcomes]
    no_question = ""
    if case.has(Limit.PERSON_DECIDES):
        no_question = "It is unclear what is meant, and a person decides on this ticket."
    elif case.questions_in_a_row >= MAX_QUESTIONS_IN_A_ROW:
        no_question = "Asking did not settle what the customer means."
    if no_question:
        outcomes = [
            Escalate(o.request, no_question, claims=o.doubt.claims if o.doubt else ()) if isinstance(o, Ask) else o
            for o in outcomes
        ]
    outcomes += [Escalate(None, MISHAPS[update.state]) for update in case.updates if update.state in MISHAPS]
    nothing_asked = not case.matters and case.remark == Remark.NOTED and not case.updates
    if nothing_asked and no_question:
        return Conclude((Escalate(None, no_question),))
    return Conclude(tuple(outcomes), asks_how_to_help=nothing_asked)
