"""How a new message, or news of an approval, changes what triage remembers. Pure functions."""

from datetime import datetime

from agents.contracts import MAX_REFERENCES, CustomerRequest, Intent, Limit, References, Role
from agents.triage.case import LIVE, MAX_QUESTIONS_IN_A_ROW, Case, Matter, Pledge, Question, Remark, Standing, Update
from agents.triage.reading import SURE, Reading

REFUSED_BY = {
    Limit.NO_REFUND: (Intent.REFUND_REQUEST, Intent.DUPLICATE_CHARGE, Intent.CHARGE_QUESTION),
    Limit.NO_CANCELLATION: (Intent.CANCEL_SUBSCRIPTION,),
}
LIFTS = {Intent.REFUND_REQUEST: Limit.NO_REFUND, Intent.CANCEL_SUBSCRIPTION: Limit.NO_CANCELLATION}
ITEM_LIMITS = (Limit.ONLY_ITEMS, Limit.KEEP_ITEMS)


def hear_message(case: Case, reading: Reading, message_id: int, sent_at: datetime) -> Case:
    before = case
    case = _take_back(case, reading)
    requests = [_in_context(request, before) for request in reading.requests]
    if reading.withdraws and before.matters:
        requests = [request for request in requests if request.confidence >= SURE and request.intent != Intent.OTHER]

    revised = _answered(case, reading) or _corrected(case, reading)
    if revised:
        case = _revise(case, revised, reading)
        requests = [r for r in requests if r.intent != revised.request.intent and not _is_noise(r, reading)]
    elif (
        case.offered_a_person
        and reading.agrees
        and not reading.thanks
        and not any(r.confidence >= SURE for r in requests)
    ):
        requests = [_implied(Intent.HUMAN_REQUEST, message_id, sent_at)]
    elif (
        not requests
        and not reading.constraints
        and not reading.withdraws
        and case.matters == before.matters
        and _points_elsewhere(case, reading.references)
    ):
        requests = [_follow_up(case, reading, message_id, sent_at)]

    for request in requests:
        case = _add(case, request, reading)
    case = _bind(case, reading)
    if (
        before.question
        and before.question.candidates
        and reading.agrees is False
        and not _points_at_something(reading.references)
    ):
        case = case.but(questions_in_a_row=MAX_QUESTIONS_IN_A_ROW)  # "Neither": the same list would not help.
    for waiting in case.standing(Standing.ASKED):
        case = case.with_matter(waiting, standing=Standing.OPEN)
    remark = case.remark or (Remark.THANKS if reading.thanks and reading.agrees is not False else Remark.NOTED)
    return case.but(question=None, offered_a_person=False, remark=remark)


def hear_update(case: Case, update: Update) -> Case:
    """Only the latest news of each approval is kept, so "approved" and "paid" together are told once."""
    case = case.but(updates=(*(old for old in case.updates if old.approval != update.approval), update))
    if update.state in ("approved", "unknown", "elsewhere"):
        return case
    for matter in case.matters:
        for pledge in (pledge for pledge in matter.pledges if pledge.approval == update.approval):
            left = tuple(other for other in matter.pledges if other != pledge)
            done = matter.standing == Standing.PROPOSED and not left
            case = case.with_matter(matter, pledges=left, standing=Standing.ANSWERED if done else matter.standing)
            if update.state == "lapsed" and matter.standing != Standing.WITHDRAWN:
                case = case.but(matters=(*case.matters, _rerun(matter.request, pledge)))
            elif update.state == "unstoppable":  # A correction must not be proposed on top of it.
                case = case.with_matter(matter, pledges=left, standing=Standing.WITH_STAFF)
    return case


def _rerun(request: CustomerRequest, lapsed: Pledge) -> Matter:
    """The policy runs again on that one target. The customer's words are not read against a changed ledger."""
    references = References(
        chosen=(lapsed.target,), whole_order=True, about_goods=True, further=request.references.further
    )
    again = request.model_copy(update={"id": f"lapsed.{lapsed.approval[:8]}", "references": references})
    return Matter(request=again, after_lapse=True)


def _in_context(request: CustomerRequest, case: Case) -> CustomerRequest:
    """After talk of a refund, "how long will it take?" is about the refund and not a parcel."""
    about_money = bool(case.matters) and case.matters[-1].request.intent in (
        *REFUSED_BY[Limit.NO_REFUND],
        Intent.REFUND_STATUS,
    )
    names_nothing = not request.references.topic and not _points_at_something(request.references)
    if request.intent == Intent.ORDER_STATUS and about_money and names_nothing:
        return request.model_copy(update={"intent": Intent.REFUND_STATUS, "confidence": max(request.confidence, SURE)})
    return request


def _take_back(case: Case, reading: Reading) -> Case:
    limits = {constraint.limit for constraint in reading.constraints}
    refused = {intent for limit in limits for intent in REFUSED_BY.get(limit, ())}
    live = [matter for matter in case.matters if matter.standing in LIVE or matter.pledges]
    dropped = [matter for matter in live if matter.request.intent in refused]
    asked = case.matter(case.question.request_id) if case.question and case.question.request_id else None
    if reading.withdraws and not refused and not limits & {*ITEM_LIMITS}:
        dropped = [asked] if asked else live
    elif asked and case.question and not case.question.candidates and _declines(asked, reading):
        dropped.append(asked)
    for matter in dropped:
        case = _recall(case, matter, Standing.WITHDRAWN).but(remark=Remark.DROPPED)
    if not dropped:
        doubts = {*REFUSED_BY} if reading.withdraws and not refused else limits & {*REFUSED_BY}
        case = case.but(second_thoughts=tuple(sorted(doubts)))
    if Limit.PERSON_DECIDES in limits:
        case = case.but(second_thoughts=tuple(REFUSED_BY))
        for matter in (matter for matter in case.matters if matter.pledges):
            case = _recall(case, matter, Standing.WITH_STAFF)
    return case.but(remark=Remark.DROPPED) if reading.withdraws else case


def _declines(guess: Matter, reading: Reading) -> bool:
    """Bare thanks wave away a guess at a question. An offer of a refund needs a plain no."""
    waved_away = reading.thanks and not reading.requests and guess.request.intent not in LIFTS
    return reading.agrees is False or (waved_away and not reading.agrees)


def _recall(case: Case, matter: Matter, standing: Standing) -> Case:
    return case.with_matter(matter, standing=standing).but(
        to_withdraw=(*case.to_withdraw, *(pledge.approval for pledge in matter.pledges))
    )


def _answered(case: Case, reading: Reading) -> Matter | None:
    """The matter that triage asked about, with the customer's answer worked in."""
    question = case.question
    if (
        not question
        or not question.request_id
        or (matter := case.matter(question.request_id)).standing != Standing.ASKED
    ):
        return None
    sure = [request for request in reading.requests if request.confidence >= SURE and not _is_noise(request, reading)]
    again = next((request for request in sure if request.intent == matter.request.intent), None)
    if sure and not again:
        # Something else is asked for. An unconfirmed guess gives way to it, while a real request stays open.
        return None if question.candidates else matter.model_copy(update={"standing": Standing.WITHDRAWN})
    references = again.references if again else reading.references
    if question.candidates:
        references = _with_answer(matter.request.references, references, question, reading)
    elif again or reading.agrees:
        references = _overlaid(matter.request.references, references)
    else:
        return None
    request = matter.request.model_copy(update={"references": references, "confidence": 1})
    return matter.model_copy(update={"request": request, "standing": Standing.OPEN})


def _with_answer(old: References, answer: References, question: Question, reading: Reading) -> References:
    candidates, choice = question.candidates, reading.choice
    if choice == "all" or (reading.agrees and len(candidates) == 1 and not answer.numbers):
        return old.model_copy(update={"chosen": candidates})
    if isinstance(choice, int) and choice <= len(candidates):
        return old.model_copy(update={"chosen": (candidates[choice - 1],)})
    return _overlaid(old, answer).model_copy(update={"offered": () if answer.numbers else candidates})


def _corrected(case: Case, reading: Reading) -> Matter | None:
    """A refund under way that this message narrows or redirects: "only the lamp", "I meant order 7"."""
    refunds = [matter for matter in case.standing(*LIVE) if matter.request.intent == Intent.REFUND_REQUEST]
    again = next((request for request in reading.requests if request.intent == Intent.REFUND_REQUEST), None)
    references = again.references if again else reading.references
    fewer = references.just_one and not reading.adds and (reading.corrects or not again)
    narrows = fewer or any(constraint.limit in ITEM_LIMITS for constraint in reading.constraints)
    other_business = not again and any(r.confidence >= SURE and not _is_noise(r, reading) for r in reading.requests)
    redirects = reading.corrects and _points_at_something(references) and not other_business
    if not refunds or not (narrows or redirects) or (again and _asks_for_more(again, refunds[-1], reading)):
        return None
    matter = refunds[-1]
    old = matter.request.references
    if fewer:
        old = old.model_copy(update={"just_one": True, "chosen": (), "last_discussed": ()})
    if redirects:
        old = old.model_copy(update={"chosen": (), "offered": (), "last_discussed": matter.targets})
    if redirects and (not narrows or (again and not again.references.whole_order and not fewer)):
        old = References(last_discussed=tuple(t.model_copy(update={"items": ()}) for t in matter.targets))
        # "I meant 12, I'm keeping 11" names the wrong order again.
        wrong = {str(target.order).lower() for target in matter.targets}
        numbers = tuple(number for number in references.numbers if number not in wrong) or references.numbers
        references = references.model_copy(update={"numbers": numbers})
    request = matter.request.model_copy(update={"references": _overlaid(old, references) if redirects else old})
    return matter.model_copy(update={"request": request, "standing": Standing.OPEN})


def _asks_for_more(request: CustomerRequest, earlier: Matter, reading: Reading) -> bool:
    """Whether a second request for a refund stands beside the first, and does not replace it."""
    if reading.corrects:
        return False
    orders = {str(target.order).lower() for target in earlier.targets}
    only = any(constraint.limit == Limit.ONLY_ITEMS for constraint in reading.constraints)
    things = any(mention.definite and mention.role == Role.ASKED for mention in request.references.mentions)
    return reading.adds or not {*request.references.numbers} <= orders or (things and not only)


def _revise(case: Case, revised: Matter, reading: Reading) -> Case:
    if reading.corrects or reading.references.whole_order:
        case = case.without(ITEM_LIMITS, revised.request.id)
    return _recall(case, revised, revised.standing)


def _overlaid(old: References, new: References) -> References:
    """What is said now replaces what was said before, field by field."""
    changes = {field: value for field, value in new if value}
    if not any(mention.definite for mention in new.mentions) and not new.whole_order:
        changes["mentions"] = (*old.mentions, *(m for m in new.mentions if m.role == Role.ASKED))
    else:
        changes["mentions"] = new.mentions
    if new.numbers or new.position:
        changes = {"amounts": (), "periods": (), "topic": None} | changes
    return old.model_copy(update=changes)


def _is_noise(request: CustomerRequest, reading: Reading) -> bool:
    """A bare answer such as "#1042" can look like a request of its own."""
    bare = _points_at_something(reading.references) or reading.choice is not None or reading.agrees is not None
    return request.confidence < SURE or (bare and len(request.words.split()) <= 6 and request.confidence < 0.9)


def _points_at_something(references: References) -> bool:
    definite = any(mention.definite and mention.role != Role.PRAISED for mention in references.mentions)
    return bool(references.numbers or references.amounts or references.position or references.whole_order or definite)


def _points_elsewhere(case: Case, references: References) -> bool:
    """ "And the mugs too", with no verb: more is wanted, and it must not be passed over in silence."""
    discussed = {target.order for matter in case.matters for target in matter.targets}
    if not case.matters or (
        references.numbers and {*references.numbers} <= {str(order).lower() for order in discussed}
    ):
        return False
    return _points_at_something(references)


def _follow_up(case: Case, reading: Reading, message_id: int, sent_at: datetime) -> CustomerRequest:
    """The last request again, of another record. Where that is a guess and could move money, it is confirmed."""
    intent = case.matters[-1].request.intent
    confidence = 0 if intent in LIFTS and not reading.continues else SURE
    return _implied(intent, message_id, sent_at).model_copy(
        update={"references": reading.references, "confidence": confidence}
    )


def _implied(intent: Intent, message_id: int, sent_at: datetime) -> CustomerRequest:
    return CustomerRequest(id=f"r{message_id}.{intent}", intent=intent, words="", confidence=1, asked_at=sent_at)


def _add(case: Case, request: CustomerRequest, reading: Reading) -> Case:
    lifted = LIFTS.get(request.intent)
    if lifted and any(constraint.limit == lifted for constraint in reading.constraints):
        request = request.model_copy(update={"confidence": 0})  # Asked for and refused in one message.
    discussed = next((matter.targets for matter in reversed(case.matters) if matter.targets), ())
    references = request.references.model_copy(update={"last_discussed": discussed})
    return case.but(matters=(*case.matters, Matter(request=request.model_copy(update={"references": references}))))


def _bind(case: Case, reading: Reading) -> Case:
    """Add the message's constraints. A refusal stands until the customer asks for that very thing."""
    live = case.standing(Standing.OPEN, Standing.ASKED)
    refund = next((m.request for m in reversed(live) if m.request.intent == Intent.REFUND_REQUEST), None)
    if refund and any(mention.definite and mention.role == Role.ASKED for mention in refund.references.mentions):
        case = case.without(ITEM_LIMITS)  # Naming items outranks what was said before any refund was asked for.
    for constraint in reading.constraints:
        request_id = refund.id if refund and constraint.limit in ITEM_LIMITS else None
        same = [c for c in case.constraints if (c.limit, c.request_id) == (constraint.limit, request_id)]
        earlier = same[0].mentions if same and constraint.limit == Limit.KEEP_ITEMS else ()
        mentions = (*earlier, *constraint.mentions)[-MAX_REFERENCES:]
        case = case.without([constraint.limit], request_id)
        bound = constraint.model_copy(update={"request_id": request_id, "mentions": mentions})
        case = case.but(constraints=(*case.constraints, bound))
    wanted = [m.request for m in case.standing(Standing.OPEN) if m.request.confidence >= SURE]
    return case.without(LIFTS[request.intent] for request in wanted if request.intent in LIFTS)
