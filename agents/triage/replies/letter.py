"""One reply, put together from a run's outcomes."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agents.billing.contracts import Answer
from agents.contracts import Intent
from agents.refunds.contracts import Policy, RefundProposal, Ruling
from agents.triage.case import Case, Remark, Standing
from agents.triage.closing import offers_a_person
from agents.triage.decisions import BREAKDOWNS, Conclude, Escalate, Propose, Tell
from agents.triage.replies import facts, questions, rulings, updates
from agents.triage.replies.wording import phrase


def write_reply(case: Case, conclusion: Conclude, policy: Policy) -> str:
    return "\n\n".join(_paragraphs(case, conclusion, policy)) or _remark(case)


def passed_to_a_person() -> str:
    return phrase("handover")


def _paragraphs(case: Case, conclusion: Conclude, policy: Policy) -> Iterator[str]:
    outcomes = conclusion.outcomes
    yield from map(updates.told, case.updates)
    proposed = [outcome.ruling for outcome in outcomes if isinstance(outcome, Propose)]
    refunds = [ruling for ruling in proposed if isinstance(ruling.proposal, RefundProposal)]
    yield from map(
        rulings.proposed, [ruling for ruling in proposed if not isinstance(ruling.proposal, RefundProposal)] + refunds
    )
    if refunds:
        yield phrase("what_happens_next")
    yield from dict.fromkeys(_told(outcome, policy) for outcome in outcomes if isinstance(outcome, Tell))

    escalations = [outcome for outcome in outcomes if isinstance(outcome, Escalate)]
    if escalations:
        yield _handover(escalations, is_all=len(escalations) == len(outcomes))
    if ask := conclusion.question:
        yield questions.question(ask)
    elif conclusion.asks_how_to_help:
        yield phrase("greeting")
    elif not escalations and offers_a_person(case, conclusion):
        yield phrase("offer_of_a_person")


def _told(tell: Tell, policy: Policy) -> str:
    if isinstance(tell.source, Answer):
        return facts.report(tell.request.intent, tell.source)
    if isinstance(tell.source, Ruling):
        return rulings.explained(tell.request.intent, tell.source, policy)
    if isinstance(tell.source, Policy):
        return rulings.the_policy(tell.source)
    raise TypeError(f"no reply is written for a {type(tell.source).__name__}")


def _handover(escalations: list[Escalate], *, is_all: bool) -> str:
    intents = {escalation.request.intent for escalation in escalations if escalation.request}
    reasons = [rulings.why_a_person(escalation.ruling.rule) for escalation in escalations if escalation.ruling]
    if Intent.DISPUTE in intents:
        reasons = [_("I'm sorry about this, and we take it seriously.")]
    elif intents == {Intent.HUMAN_REQUEST}:
        reasons = [_("Of course.")]
    elif any(escalation.cause in BREAKDOWNS for escalation in escalations):
        reasons.append(_("I'm sorry, I couldn't finish looking into this."))
    elif intents and not any(reasons):
        reasons = [
            _("That's not something I can sort out myself.")
            if is_all
            else _("There's a part of your message that I can't deal with myself.")
        ]
    return " ".join([*filter(None, dict.fromkeys(reasons)), passed_to_a_person()])


def _remark(case: Case) -> str:
    if case.remark == Remark.DROPPED:
        return _("No problem, I'll leave things as they are. If there's anything else you need, just tell me.")
    if case.remark == Remark.THANKS:
        return _("You're welcome! If there's anything else you need, just write here.")
    if case.remark and case.standing(Standing.WITH_STAFF):
        return _("Thank you. I've added this to your ticket for our team.")
    return (
        _("Thank you, I've added this to your ticket. If there's anything else you need, just tell me.")
        if case.remark
        else ""
    )
