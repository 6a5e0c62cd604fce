"""A message that takes a request back: "never mind", "don't cancel", or a threat. Pure functions."""

from agents.contracts import CustomerRequest, Intent, Limit
from agents.triage.case import ITEM_LIMITS, LIVE, Case, Matter, Remark, Standing
from agents.triage.reading import Reading

REFUSED_BY = {
    Limit.NO_REFUND: (Intent.REFUND_REQUEST, Intent.DUPLICATE_CHARGE, Intent.CHARGE_QUESTION),
    Limit.NO_CANCELLATION: (Intent.CANCEL_SUBSCRIPTION,),
}
# The limit that rules each action out, and that asking for the action lifts.
LIMIT_ON = {Intent.REFUND_REQUEST: Limit.NO_REFUND, Intent.CANCEL_SUBSCRIPTION: Limit.NO_CANCELLATION}


def take_back(case: Case, reading: Reading) -> Case:
    refusals = [limit for limit in REFUSED_BY if reading.has(limit)]
    refused = {intent for limit in refusals for intent in REFUSED_BY[limit]}
    live = [matter for matter in case.matters if matter.standing in LIVE or matter.pledges]
    dropped = [matter for matter in live if matter.request.intent in refused]
    asked = case.asked_about
    if reading.withdraws and not refusals and not reading.has(*ITEM_LIMITS):
        dropped, refusals = [asked] if asked else live, list(REFUSED_BY)
        if any(_may_take_back_a_part(reading, matter) for matter in dropped):
            return case  # `put_in_doubt` asks.
    elif asked and case.awaits_a_yes and _declines(asked, reading):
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


def _may_take_back_a_part(reading: Reading, matter: Matter) -> bool:
    """It names things, and the refund that waits is for several."""
    references = matter.request.references
    several = references.whole_order or sum(len(target.items) for target in matter.targets) > 1
    return bool(matter.pledges) and several and any(mention.definite for mention in reading.references.mentions)


def put_in_doubt(before: Case, case: Case, reading: Reading) -> Case:
    """If the message wavers and changed nothing that waits, the customer is asked before anyone can approve it."""
    untouched = [matter for matter in before.matters if matter.pledges and matter.request.intent in LIMIT_ON]
    if not reading.wavers or case.to_withdraw or before.question:
        return case
    for matter in untouched:
        case = case.recalling(matter.but(request=_doubted(matter.request)), Standing.OPEN)
    return case


def _doubted(request: CustomerRequest) -> CustomerRequest:
    if request.intent == Intent.REFUND_REQUEST:
        return request.but(references=request.references.but(unconfirmed=True))
    return request.but(confidence=0)


def _declines(guess: Matter, reading: Reading) -> bool:
    """Bare thanks wave away a guess at a question. An offer of a refund needs a plain no."""
    waved_away = reading.thanks and not reading.requests and guess.request.intent not in LIMIT_ON
    says_no = reading.agrees is False and not reading.references.point_at_something
    return says_no or (waved_away and not reading.agrees)
