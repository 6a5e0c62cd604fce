"""A message that takes a request back: "never mind", "don't cancel", or a threat. Pure functions."""

from agents.contracts import Intent, Limit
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
    elif asked and not case.candidates and _declines(asked, reading):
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


def _declines(guess: Matter, reading: Reading) -> bool:
    """Bare thanks wave away a guess at a question. An offer of a refund needs a plain no."""
    waved_away = reading.thanks and not reading.requests and guess.request.intent not in LIMIT_ON
    return reading.agrees is False or (waved_away and not reading.agrees)
