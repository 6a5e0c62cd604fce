"""What triage remembers once a run's conclusion is carried out, and what it hands to staff. Pure functions."""

from collections.abc import Mapping, Sequence

from agents.billing.contracts import Answer, Conclusion, Gap
from agents.claims import facts_in
from agents.contracts import CustomerRequest, Intent, References
from agents.refunds.contracts import Rule, Ruling
from agents.triage.case import LIVE, Case, Pledge, Question, Standing
from agents.triage.decisions import Ask, Cause, Conclude, Escalate, Outcome, Propose, Tell, targets_of
from agents.triage.reading import SURE
from agents.triage.replies.records import describe_all
from agents.triage.replies.updates import told
from handoffs.contracts import Summary
from handoffs.progress import Progress

FINISHED_MATTERS_KEPT = 5
STANDING_AFTER = {
    Propose: Standing.PROPOSED,
    Ask: Standing.ASKED,
    Escalate: Standing.WITH_STAFF,
    Tell: Standing.ANSWERED,
}


def after(case: Case, conclusion: Conclude, pledges: Mapping[str, Sequence[Pledge]]) -> Case:
    """`pledges` holds the approvals just made, by request id."""
    for matter in case.standing(Standing.OPEN):
        outcomes = [outcome for outcome in conclusion.outcomes if outcome.request == matter.request]
        held = (*matter.pledges, *pledges.get(matter.request.id, ()))
        standing = next(
            standing for kind, standing in STANDING_AFTER.items() if any(isinstance(o, kind) for o in outcomes)
        )
        case = case.with_matter(
            matter,
            standing=Standing.PROPOSED if held and standing == Standing.ANSWERED else standing,
            pledges=held,
            was_told=standing == Standing.ANSWERED,
            targets=tuple(target for outcome in outcomes for target in targets_of(outcome)),
            request=_without_dead_ends(outcomes[0]) if isinstance(outcomes[0], Ask) else matter.request,
        )
    question = case.question
    if ask := conclusion.question:
        candidates, gap = (ask.doubt.targets, ask.doubt.gap) if ask.doubt else ((), None)
        question = Question(request_id=ask.request.id, candidates=candidates, is_an_offer=gap == Gap.UNCONFIRMED)
    elif conclusion.asks_how_to_help:
        question = Question()
    asked_now = bool(ask or conclusion.asks_how_to_help)
    return _pruned(case).but(
        question=question,
        questions_in_a_row=case.questions_in_a_row + asked_now if question else 0,
        abandoned=case.abandoned and not asked_now,
        after_staff=None if conclusion.outcomes else case.after_staff,
        offered_a_person=offers_a_person(case, conclusion),
        updates=(),
        remark=None,
        carried_over=(),
    )


def handed_over(case: Case) -> Case:
    """The customer's open requests become a person's. News of approvals waits until triage may speak again."""
    for matter in case.standing(Standing.OPEN, Standing.ASKED):
        if not matter.after_lapse:
            case = case.with_matter(matter, standing=Standing.WITH_STAFF)
    return case.but(question=None, questions_in_a_row=0, abandoned=False, remark=None)


def answered_by_a_person(case: Case, *, with_a_question: bool | None = None) -> Case:
    """All that was asked so far is dealt with. Nobody will read a later message unless triage passes it on."""
    case = handed_over(case)
    for matter in case.standing(Standing.WITH_STAFF):
        case = case.with_matter(matter, standing=Standing.PROPOSED if matter.pledges else Standing.ANSWERED)
    has_asked = case.after_staff == "question" if with_a_question is None else with_a_question
    return case.but(after_staff="question" if has_asked else "answer", offered_a_person=False)


def given_up(case: Case) -> Case:
    """Everything unfinished becomes a person's, news included."""
    for matter in case.standing(Standing.OPEN):
        case = case.with_matter(matter, standing=Standing.WITH_STAFF)
    return handed_over(case).but(updates=())


def offers_a_person(case: Case, conclusion: Conclude) -> bool:
    rejected = any(update.state in ("rejected", "stopped") for update in case.updates)
    return rejected or any(map(_may_disappoint, conclusion.outcomes))


def _may_disappoint(outcome: Outcome) -> bool:
    if not isinstance(outcome, Tell):
        return False
    if isinstance(outcome.source, Ruling):
        return outcome.source.rule in (Rule.GOODS_WINDOW_PASSED, Rule.SUBSCRIPTION_WINDOW_PASSED)
    if not isinstance(outcome.source, Answer):
        return False
    # These answers report what the ledger says, which the customer may know to be wrong.
    disputable = outcome.request.intent not in (
        Intent.INVOICE_REQUEST,
        Intent.SUBSCRIPTION_QUESTION,
        Intent.REFUND_REQUEST,
    )
    return disputable or outcome.source.conclusion == Conclusion.NO_RECORD


def summary_for_staff(escalations: Sequence[Escalate]) -> Summary:
    requests = list(dict.fromkeys(escalation.request for escalation in escalations if escalation.request))
    unclear = [escalation.request for escalation in escalations if escalation.cause == Cause.UNCLEAR]
    doubtful = [request for request in requests if request.confidence < SURE or request in unclear]
    return Summary(
        reason=" ".join(dict.fromkeys(escalation.reason for escalation in escalations)),
        determined=tuple(describe_all(facts_in(claim for escalation in escalations for claim in escalation.claims))),
        unresolved=tuple(_line(request) for request in requests if request not in doubtful),
        uncertain=tuple(_line(request) for request in doubtful),
    )


def summary_on_stopping(case: Case, progress: Progress, reason: str) -> Summary:
    claims = tuple(claim for entry in progress.entries for claim in entry.claims)
    requests = [Escalate(matter.request, reason) for matter in case.standing(Standing.OPEN, Standing.ASKED)]
    summary = summary_for_staff([Escalate(None, reason, claims=claims), *requests])
    untold = (f"The customer has not been told: {told(update)}" for update in case.updates)
    return summary.but(unresolved=(*summary.unresolved, *untold))


def _line(request: CustomerRequest) -> str:
    intent = request.intent.replace("_", " ").capitalize()
    return f"{intent}: “{request.words}”" if request.words else intent


def _without_dead_ends(ask: Ask) -> CustomerRequest:
    """Forget the reference that led nowhere, or it would spoil the customer's answer too.

    What is left may then fit a record that the customer never meant, so it is unconfirmed until they answer.
    """
    references: References = ask.request.references
    if ask.doubt and ask.doubt.gap == Gap.NO_SUCH_RECORD:
        references = references.but(numbers=(), periods=(), topic=None, unconfirmed=True)
    elif ask.doubt and ask.doubt.gap == Gap.NO_SUCH_ITEM and any(target.items for target in ask.doubt.targets):
        references = references.but(mentions=(), things=(), whole_order=False, some_items=True, tangled=False)
        references = references.but(unconfirmed=references.unconfirmed or len(ask.doubt.targets) == 1)
    return ask.request.but(references=references)


def _pruned(case: Case) -> Case:
    """Neither the case nor a brief may grow with the thread."""
    finished = [matter for matter in case.matters if matter.standing not in LIVE and not matter.pledges][
        :-FINISHED_MATTERS_KEPT
    ]
    live = {None, *(matter.request.id for matter in case.standing(*LIVE))}
    return case.but(
        matters=tuple(matter for matter in case.matters if matter not in finished),
        constraints=tuple(constraint for constraint in case.constraints if constraint.request_id in live),
    )
