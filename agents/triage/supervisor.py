"""The supervisor: a pure function from a ticket's state to what happens next."""

from collections.abc import Iterator
from dataclasses import dataclass

from agents.billing.contracts import Answer, Gap, Unresolved
from agents.contracts import CustomerRequest, Intent, Limit
from agents.refunds.contracts import NEEDS_A_PERSON, Policy, Ruling
from agents.triage.briefs import enquiry_brief, refunds_brief
from agents.triage.case import MAX_QUESTIONS_IN_A_ROW, Case, Remark, Standing
from agents.triage.decisions import (
    Ask,
    Cause,
    Conclude,
    Customer,
    Delegate,
    Escalate,
    Outcome,
    Propose,
    Tell,
    targets_of,
)
from agents.triage.reading import SURE
from agents.triage.routes import FACT_FINDERS, FOR_STAFF, fact_finder_for, needs_a_ruling
from handoffs.contracts import Claim, Entry, Finding, Violation
from handoffs.progress import Progress

MAX_TRIES = 2
MISHAPS = {
    "failed": "A payout failed.",
    "reversed": "A refund failed after it was paid. The customer has not had the money.",
    "needs_action": "The payment provider needs the customer's bank details for a refund.",
    "elsewhere": "The customer may be taking back a request made on another ticket. Its approval carries a warning.",
    "stopping": "The customer took back a request whose payout has no known outcome. It will not be sent again.",
    "unstoppable": "The customer took back a request whose payout had already begun.",
}
# For each way in which a call can end with no finding and no second try.
DEAD_ENDS = {
    "failed": ("failed", Cause.AGENT_FAILED),
    "timed_out": ("timed out", Cause.BUDGET_SPENT),
    "over_budget": ("was stopped", Cause.BUDGET_SPENT),
    "not_called": ("was not made", Cause.BREAKER_OPEN),
}


@dataclass(frozen=True)
class Consultation:
    """Where things stand with one specialist in this run. With no finding and no obstacle, it is to be called."""

    agent: str
    finding: Finding | None = None
    obstacle: str = ""
    cause: Cause = Cause.NO_ANSWER
    violations: tuple[Violation, ...] = ()

    @property
    def due(self) -> bool:
        return self.finding is None and not self.obstacle

    def determined(self, request: CustomerRequest) -> list[Entry]:
        return [entry for entry in self.finding.determined if entry.request_id == request.id] if self.finding else []

    def without_an_answer(self, request: CustomerRequest, claims: tuple[Claim, ...] = ()) -> Outcome:
        if self.finding is None:
            return Escalate(request, self.obstacle, claims=claims, cause=self.cause)
        for doubt in (entry for entry in self.finding.unresolved if entry.request_id == request.id):
            if isinstance(doubt, Unresolved):
                return _on_doubt(request, doubt)
            return Escalate(request, f"{self.agent.capitalize()} has no answer.", claims=claims)
        return Escalate(request, f"{self.agent.capitalize()} is uncertain.", claims=claims, cause=Cause.UNCLEAR)


def decide(case: Case, customer: Customer | None, progress: Progress, policy: Policy) -> Delegate | Conclude:
    requests = [matter.request for matter in case.standing(Standing.OPEN)]
    if customer is None:
        reason = "No single account has the sender's address."
        about: list[CustomerRequest | None] = [*requests] or [None]
        return Conclude(tuple(Escalate(request, reason, cause=Cause.NO_ACCOUNT) for request in about))

    outcomes = [_without_specialists(request, policy) for request in requests if not fact_finder_for(request)]
    for_refunds: list[tuple[CustomerRequest, Answer]] = []
    for agent in FACT_FINDERS:
        asked, facts = [r for r in requests if fact_finder_for(r) == agent], _consult(agent, progress)
        if asked and facts.due:
            return Delegate(agent, enquiry_brief(agent, case, customer, asked, facts.violations))
        for request in asked:
            entry = next(iter(facts.determined(request)), None)
            if isinstance(entry, Answer) and needs_a_ruling(request, entry):
                for_refunds.append((request, entry))
            else:
                outcomes.append(Tell(request, entry) if entry else facts.without_an_answer(request))

    refunds = _consult("refunds", progress)
    if for_refunds and refunds.due:
        return Delegate("refunds", refunds_brief(case, customer, for_refunds, policy, refunds.violations))
    for request, answer in for_refunds:
        outcomes += _on_rulings(request, answer, refunds)
    return _conclude(case, outcomes)


def _without_specialists(request: CustomerRequest, policy: Policy) -> Outcome:
    if request.intent in FOR_STAFF:
        cause, reason = FOR_STAFF[request.intent if request.confidence >= SURE else Intent.OTHER]
        return Escalate(request, reason, cause=cause)
    return Ask(request) if request.confidence < SURE else Tell(request, policy)


def _consult(agent: str, progress: Progress) -> Consultation:
    calls = [call for call in progress.calls if call.agent == agent]
    last = calls[-1] if calls else None
    if last and last.finding:
        return Consultation(agent, finding=last.finding)
    if last and last.outcome in DEAD_ENDS:
        ended, cause = DEAD_ENDS[last.outcome]
        return Consultation(agent, obstacle=f"The call to {agent} {ended}: {last.error}.", cause=cause)
    if len(calls) >= MAX_TRIES:
        obstacle = f"The finding of {agent} was rejected {len(calls)} times."
        return Consultation(agent, obstacle=obstacle, cause=Cause.FINDING_REJECTED)
    if progress.spent:
        obstacle = f"Triage could not call {agent}: {progress.spent}."
        return Consultation(agent, obstacle=obstacle, cause=Cause.BUDGET_SPENT)
    return Consultation(agent, violations=last.violations if last else ())


def _on_doubt(request: CustomerRequest, doubt: Unresolved) -> Outcome:
    if doubt.gap == Gap.NOT_MINE:
        return Escalate(request, "Billing says that this is not its work, and no other specialist takes it.")
    if doubt.gap == Gap.NO_INVOICE:
        return Escalate(request, "The ledger has no invoice link for this payment.", claims=doubt.claims)
    if not doubt.targets:
        return Escalate(request, "Billing could not tell which record is meant.", cause=Cause.UNCLEAR)
    return Ask(request, doubt)


def _on_rulings(request: CustomerRequest, answer: Answer, refunds: Consultation) -> Iterator[Outcome]:
    rulings = [ruling for ruling in refunds.determined(request) if isinstance(ruling, Ruling)]
    if not rulings:
        yield refunds.without_an_answer(request, answer.claims)
    for ruling in rulings:
        if ruling.rule in NEEDS_A_PERSON:
            yield Escalate(request, ruling.working, ruling, ruling.claims, Cause.POLICY_NEEDS_A_PERSON)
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
            Escalate(o.request, no_question, claims=o.doubt.claims if o.doubt else (), cause=Cause.UNCLEAR)
            if isinstance(o, Ask)
            else o
            for o in outcomes
        ]
    mishaps = [MISHAPS[update.state] for update in case.updates if update.state in MISHAPS]
    outcomes += [Escalate(None, mishap, cause=Cause.APPROVAL_MISHAP) for mishap in mishaps]
    nothing_asked = not case.matters and case.remark == Remark.NOTED and not case.updates
    if nothing_asked and no_question:
        return Conclude((Escalate(None, no_question, cause=Cause.UNCLEAR),))
    return Conclude(tuple(outcomes), asks_how_to_help=nothing_asked)
