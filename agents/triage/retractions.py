"""A message that takes a request back: "never mind", "don't cancel", or a threat. Pure functions."""

import re

from agents.contracts import CustomerRequest, Intent, Limit
from agents.triage.aims import speaks_of
from agents.triage.case import ITEM_LIMITS, LIVE, Case, Matter, Remark, Standing
from agents.triage.reading import SURE, Reading

REFUSED_BY = {
    Limit.NO_REFUND: (Intent.REFUND_REQUEST, Intent.DUPLICATE_CHARGE, Intent.CHARGE_QUESTION),
    Limit.NO_CANCELLATION: (Intent.CANCEL_SUBSCRIPTION,),
}
# The limit that rules each action out, and that asking for the action lifts.
LIMIT_ON = {Intent.REFUND_REQUEST: Limit.NO_REFUND, Intent.CANCEL_SUBSCRIPTION: Limit.NO_CANCELLATION}
_NARROWS = re.compile(r"\b(only|just) ((refund|return|for) )?(one|two|three|the|my|\d+)\b")


def take_back(case: Case, reading: Reading) -> Case:
    refusals = [limit for limit in REFUSED_BY if reading.has(limit)]
    refused = {intent for limit in refusals for intent in REFUSED_BY[limit]}
    live = [matter for matter in case.matters if matter.standing in LIVE or matter.pledges]
    dropped = [matter for matter in live if matter.request.intent in refused]
    if reading.spares_a_plan and Limit.NO_REFUND not in refusals:
        dropped += filter(_refunds_only_a_plan, live)
    asked = case.asked_about
    if reading.withdraws and not refusals and not reading.has(*ITEM_LIMITS):
        dropped, refusals = [asked] if asked else live, list(REFUSED_BY)
        if _may_take_back_a_part(reading, dropped):
            return case  # It is a correction, or else `put_in_doubt` asks.
    elif asked and case.awaits_a_yes and _declines(asked, reading, is_alone=len(case.matters) == 1):
        dropped.append(asked)
    for matter in dropped:
        case = case.recalling(matter, Standing.WITHDRAWN)
    if dropped or reading.withdraws:
        case = case.but(remark=Remark.DROPPED)
    if reading.has(Limit.PERSON_DECIDES):
        for matter in (matter for matter in case.matters if matter.pledges):
            case = case.recalling(matter, Standing.WITH_STAFF)
        return case.but(second_thoughts=tuple(REFUSED_BY))
    return case if dropped else case.but(second_thoughts=(*case.second_thoughts, *refusals))


def _refunds_only_a_plan(matter: Matter) -> bool:
    is_of_a_plan = bool(matter.targets) and all(target.subscription for target in matter.targets)
    return is_of_a_plan and matter.request.intent in REFUSED_BY[Limit.NO_REFUND]


def _may_take_back_a_part(reading: Reading, matters: list[Matter]) -> bool:
    """Several things wait and it does not speak of them all, or it goes on to ask for something."""
    said, waiting = reading.references, [matter for matter in matters if matter.pledges]
    if not waiting:
        return bool(matters) and sum(mention.definite for mention in said.mentions) > 1
    if len({matter.request.intent for matter in waiting}) > 1 and not reading.means_all:
        return True
    several = any(m.request.references.whole_order or sum(len(t.items) for t in m.targets) > 1 for m in waiting)
    names_a_part = several and (any(mention.definite for mention in said.mentions) or bool(said.things))
    may_ask = not reading.real_requests and any(r.intent in LIMIT_ON and r.confidence >= 0.5 for r in reading.requests)
    return names_a_part or may_ask or (reading.corrects and said.name_items)


def put_in_doubt(before: Case, case: Case, reading: Reading) -> Case:
    """If the message wavers and changed nothing that waits, the customer is asked before anyone can approve it."""
    untouched = [matter for matter in before.matters if matter.pledges and matter.request.intent in LIMIT_ON]
    prefers_another = reading.corrects and any(r.intent in (Intent.OTHER, Intent.EXCHANGE) for r in reading.requests)
    is_an_answer = before.question and not (reading.withdraws and reading.has_substance and not reading.constraints)
    may_want_less = any(
        r.intent in LIMIT_ON and r.confidence < SURE and _NARROWS.search(r.words) for r in reading.requests
    )
    if not (reading.wavers or prefers_another or may_want_less) or is_an_answer:
        return case
    if case.to_withdraw:  # That explains the wavering, unless it names the items of another request too.
        others = (m for m in untouched if not any(pledge.approval in case.to_withdraw for pledge in m.pledges))
        untouched = [matter for matter in others if speaks_of(reading.references.mentions, matter)]
    for matter in untouched:
        case = case.recalling(matter.but(request=_doubted(matter.request)), Standing.OPEN)
    return case


def _doubted(request: CustomerRequest) -> CustomerRequest:
    if request.intent == Intent.REFUND_REQUEST:
        return request.but(references=request.references.but(unconfirmed=True))
    return request.but(confidence=0)


def _declines(guess: Matter, reading: Reading, *, is_alone: bool) -> bool:
    """Bare thanks wave away a guess at a further question. An offer of a refund needs a plain no."""
    waved_away = reading.thanks and not reading.requests and guess.request.intent not in LIMIT_ON and not is_alone
    says_no = reading.agrees is False and not reading.references.point_at_something
    return says_no or (waved_away and not reading.agrees)
