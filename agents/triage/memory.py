"""How a new message changes what triage remembers. Pure functions."""

from datetime import datetime

from agents.contracts import MAX_REFERENCES, CustomerRequest, Intent, Limit, Role
from agents.triage.aims import aimed
from agents.triage.case import ITEM_LIMITS, LIVE, MAX_QUESTIONS_IN_A_ROW, Case, Matter, Remark, Standing
from agents.triage.reading import SURE, Reading
from agents.triage.retractions import LIMIT_ON, REFUSED_BY, put_in_doubt, take_back
from agents.triage.revisions import answered, corrected, redirected

ABOUT_REFUNDS = (*REFUSED_BY[Limit.NO_REFUND], Intent.REFUND_STATUS)
ENQUIRY_INTO = {Intent.CANCEL_SUBSCRIPTION: Intent.SUBSCRIPTION_QUESTION}
PROBABLY = 0.5


def hear_message(before: Case, reading: Reading, message_id: int, sent_at: datetime) -> Case:
    reading = aimed(before, reading, message_id)
    case = take_back(before, reading)
    requests = list(reading.requests)
    if reading.withdraws and case.matters:
        # A faint wish for a replacement is kept, as it is a common reason to withdraw.
        requests = [r for r in requests if r.confidence >= SURE or r.intent == Intent.EXCHANGE]
        requests = [request for request in requests if request.intent != Intent.OTHER]

    if revised := answered(case, reading) or corrected(case, reading) or redirected(case, reading):
        if _lifts_item_limits(reading):
            case = case.without(ITEM_LIMITS, revised.request.id)
        case = case.recalling(revised, revised.standing)
        requests = [r for r in requests if r in reading.real_requests and r.intent != revised.request.intent]
    elif case.matters == before.matters:
        requests = _implied(case, reading, message_id, sent_at) or requests

    for request in requests:
        case = _add(case, _in_context(request, before, reading), reading)
    case = _bind(put_in_doubt(before, case, reading), reading)
    for waiting in case.standing(Standing.ASKED):
        case = case.with_matter(waiting, standing=Standing.OPEN)
    if (
        not case.awaits_a_yes
        and case.candidates
        and reading.agrees is False
        and not reading.references.point_at_something
    ):
        case = case.but(questions_in_a_row=MAX_QUESTIONS_IN_A_ROW)  # "Neither": the same list would not help.
    remark = Remark.THANKS if reading.thanks and reading.agrees is not False else Remark.NOTED
    return case.but(question=None, offered_a_person=False, remark=case.remark or remark)


def _lifts_item_limits(reading: Reading) -> bool:
    """A correction that names the items afresh, or a wish for everything. "The rest" is neither."""
    names_items = reading.references.name_items or reading.has(*ITEM_LIMITS)
    return (reading.corrects and names_items) or (reading.references.whole_order and reading.means_all)


def _implied(case: Case, reading: Reading, message_id: int, sent_at: datetime) -> list[CustomerRequest]:
    """A request that the message makes only in the light of the last reply."""

    def request(intent: Intent, confidence: float) -> CustomerRequest:
        return CustomerRequest(
            id=f"r{message_id}.{intent}", intent=intent, words="", confidence=confidence, asked_at=sent_at
        )

    sure_of_one = any(request.confidence >= SURE for request in reading.requests)
    is_only_thanks = reading.thanks and not reading.has_substance and reading.agrees is not False
    if case.after_staff and not sure_of_one and (case.after_staff == "question" or not is_only_thanks):
        return [request(Intent.OTHER, 1)]  # It goes on with what a person wrote, which triage cannot follow.
    if case.after_staff == "question" and reading.agrees is not None:
        return [*(r for r in reading.requests if r.intent != Intent.OTHER), request(Intent.OTHER, 1)]
    if case.offered_a_person and reading.agrees and not reading.thanks and not sure_of_one:
        return [request(Intent.HUMAN_REQUEST, 1)]
    adds_to_a_refund = reading.continues and case.standing(Standing.PROPOSED)
    if adds_to_a_refund and [request.intent for request in reading.requests] == [Intent.REFUND_REQUEST]:
        return [request.but(confidence=max(request.confidence, SURE)) for request in reading.requests]
    if reading.requests or reading.withdraws:
        return []
    # Words in which no request was found may still hold one, and nobody else is going to read them.
    unread = reading.has_substance and not case.standing(*LIVE, Standing.WITH_STAFF)
    otherwise = [request(Intent.OTHER, 1)] if unread and not (reading.thanks and case.matters) else []
    if reading.constraints or not case.matters:
        return otherwise
    # "And the mugs too" is the last request again, of another record. A guess that could move money is confirmed.
    references, intent = reading.references, case.matters[-1].request.intent
    known = {number for matter in case.matters for number in matter.order_numbers}
    if not references.point_at_something or (references.numbers and {*references.numbers} <= known):
        return otherwise
    if (reading.wavers and intent in LIMIT_ON) or (reading.thanks and not reading.adds):
        return otherwise
    return [request(intent, 0 if intent in LIMIT_ON and not reading.continues else SURE).but(references=references)]


def _in_context(request: CustomerRequest, case: Case, reading: Reading) -> CustomerRequest:
    """After talk of a refund, "how long will it take?" is about the refund and not a parcel."""
    after_a_refund = bool(case.matters) and case.matters[-1].request.intent in ABOUT_REFUNDS
    names_nothing = not request.references.topic and not request.references.point_at_something
    if request.intent == Intent.ORDER_STATUS and after_a_refund and names_nothing:
        return request.but(intent=Intent.REFUND_STATUS, confidence=max(request.confidence, SURE))
    if request.intent == Intent.REFUND_REQUEST and case.matters:
        request = _with_its_pronoun_filled(request, case.matters[-1])
    goes_on = bool(case.matters) and case.matters[-1].request.intent == request.intent not in LIMIT_ON
    if goes_on and case.matters[-1].was_told and request.references.point_at_something and not reading.wavers:
        return request.but(confidence=max(request.confidence, SURE))  # "And the one before it?"
    waiting = {
        ENQUIRY_INTO.get(matter.request.intent, Intent.REFUND_STATUS) for matter in case.matters if matter.pledges
    }
    if request.intent in waiting and request.confidence >= PROBABLY and not reading.wavers:
        return request.but(confidence=max(request.confidence, SURE))  # To say where it stands beats asking.
    return request


def _with_its_pronoun_filled(refund: CustomerRequest, last: Matter) -> CustomerRequest:
    """After a question about the lamp, "refund it" is the lamp, and not its whole order."""
    said = refund.references
    is_only_a_pronoun = (said.count == 1 or said.plural) and not (said.point_at_something or said.topic)
    things = [m for m in last.request.references.mentions if m.definite and m.role != Role.PRAISED]
    things = [thing for thing in things if thing.role == Role.ASKED] or things
    if not (is_only_a_pronoun and things and last.was_told) or last.request.intent == Intent.REFUND_REQUEST:
        return refund
    is_plain = len(things) == 1 and things[0].plural == said.plural
    mentions = (*said.mentions, *(thing.but(role=Role.MENTIONED) for thing in things))
    said = said.but(mentions=mentions, things_missing=True, unconfirmed=said.unconfirmed or not is_plain)
    return refund.but(references=said)


def _add(case: Case, request: CustomerRequest, reading: Reading) -> Case:
    if request.intent in LIMIT_ON and reading.has(LIMIT_ON[request.intent]):
        request = request.but(confidence=0)  # Asked for and refused in one message.
    discussed = next((matter.targets for matter in reversed(case.matters) if matter.targets), ())
    request = request.but(references=request.references.but(last_discussed=discussed))
    return case.but(matters=(*case.matters, Matter(request=request)))


def _bind(case: Case, reading: Reading) -> Case:
    """Add the message's constraints. A refusal stands until the customer asks for that very thing."""
    live = case.standing(Standing.OPEN, Standing.ASKED)
    refund = next((m.request for m in reversed(live) if m.request.intent == Intent.REFUND_REQUEST), None)
    if refund and refund.references.name_items:
        case = case.without(ITEM_LIMITS)  # Naming items outranks what was said before any refund was asked for.
    for constraint in reading.constraints:
        request_id = refund.id if refund and constraint.limit in ITEM_LIMITS else None
        same = [c for c in case.constraints if (c.limit, c.request_id) == (constraint.limit, request_id)]
        earlier = same[0].mentions if same and constraint.limit == Limit.KEEP_ITEMS else ()
        bound = constraint.but(request_id=request_id, mentions=(*earlier, *constraint.mentions)[-MAX_REFERENCES:])
        case = case.but(constraints=(*(c for c in case.constraints if c not in same), bound))
    wanted = [m.request.intent for m in case.standing(Standing.OPEN) if m.request.confidence >= SURE]
    return case.without(LIMIT_ON[intent] for intent in wanted if intent in LIMIT_ON)
