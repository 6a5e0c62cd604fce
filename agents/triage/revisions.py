"""A message that changes a request: an answer to triage's question, or a correction. Pure functions."""

from agents.contracts import ASKED_FOR, MAX_REFERENCES, CustomerRequest, Fate, Intent, Limit, References, Role, Target
from agents.triage.case import ITEM_LIMITS, LIVE, Case, Matter, Standing
from agents.triage.reading import SURE, Reading
from agents.triage.retractions import LIMIT_ON


def answered(case: Case, reading: Reading) -> Matter | None:
    """The matter that triage asked about, with the customer's answer worked in."""
    matter = case.asked_about
    if matter is None or matter.standing != Standing.ASKED:
        return None
    again = next((request for request in reading.real_requests if request.intent == matter.request.intent), None)
    if reading.real_requests and not again:
        # Something else is asked for. A guess at a question gives way to it, and any other request stays open.
        stays = case.candidates or (matter.request.intent in LIMIT_ON and not reading.corrects)
        return (
            None
            if stays and not _takes_the_duplicate(case, matter, reading)
            else matter.but(standing=Standing.WITHDRAWN)
        )
    if reading.asks_back and not again and not reading.agrees:
        return None
    old, new = matter.request.references, again.references if again else reading.references
    asked_which_record = not case.awaits_a_yes and not any(candidate.items for candidate in case.candidates)
    if old.unconfirmed and asked_which_record:  # A figure is then a number, unless it ends in a unit.
        new = new.but(numbers=new.numbers or tuple(n for n in new.possible_numbers if n[-1].isdigit()))
    # To say which is to say that one is wanted, unless the message wavers, or only complains in reply to an offer.
    is_unsure = (reading.wavers and not (reading.corrects or reading.only_points)) or (
        case.awaits_a_yes and new.about_goods
    )
    says_which = (new.point_at_something or reading.choice is not None) and not is_unsure
    if reading.adds and case.awaits_a_yes:  # "Yes, and the rug."
        earlier = (m.but(role=Role.ASKED) for m in old.mentions if m.definite and m.role in (Role.ASKED, Role.FAULTY))
        new = new.but(mentions=(*earlier, *new.mentions), things_missing=True) if new.name_items else new
    confirms = bool(reading.agrees or says_which or (again and not again.references.unconfirmed))
    if case.candidates and case.awaits_a_yes and reading.agrees and not new.point_at_something:
        references = old.but(chosen=case.candidates)
    elif case.candidates:
        references = _with_answer(old, new, case.candidates, reading)
    elif again or reading.agrees or (says_which and matter.request.intent == Intent.REFUND_REQUEST):
        references = _overlaid(old, new)
    else:
        return None
    in_doubt = new.may_spare or reading.withdraws
    references = references.but(unconfirmed=(references.unconfirmed and not confirms) or in_doubt)
    request = matter.request.but(references=references, confidence=1)
    if request.intent == Intent.CHARGE_QUESTION and case.awaits_a_yes and references.chosen:
        request = request.but(intent=Intent.DUPLICATE_CHARGE)  # It was an offer to refund one.
    return matter.but(request=request, standing=Standing.OPEN)


def _takes_the_duplicate(case: Case, asked: Matter, reading: Reading) -> bool:
    """Triage offered to refund one, and the customer asks for that in words of their own."""
    was_offered = asked.request.intent == Intent.CHARGE_QUESTION and case.awaits_a_yes
    return was_offered and any(
        request.intent in (Intent.DUPLICATE_CHARGE, Intent.REFUND_REQUEST)
        and not (request.references.about_goods or request.references.name_items or request.references.numbers)
        for request in reading.real_requests
    )


def redirected(case: Case, reading: Reading) -> Matter | None:
    """A cancellation that waits, turned to another plan: "I meant the wine club"."""
    last = next(iter(case.standing(Standing.PROPOSED)[-1:]), None)
    if not (last and last.request.intent == Intent.CANCEL_SUBSCRIPTION and reading.corrects):
        return None
    again = next((request for request in reading.real_requests if request.intent == last.request.intent), None)
    new = again.references if again else reading.references
    if not (again or (reading.only_points and new.point_at_something)):
        return None
    request = last.request.but(references=new, confidence=0 if new.unconfirmed else 1)
    return last.but(request=request, standing=Standing.OPEN)


def corrected(case: Case, reading: Reading) -> Matter | None:
    """A refund under way that this message narrows or redirects: "only the lamp", "I meant order 7"."""
    refunds = [matter for matter in case.standing(*LIVE) if matter.request.intent == Intent.REFUND_REQUEST]
    again = next((request for request in reading.requests if request.intent == Intent.REFUND_REQUEST), None)
    new = again.references if again else reading.references
    fewer = new.just_one and not reading.adds and (reading.corrects or not again or not new.name_items)
    narrows = fewer or reading.has(*ITEM_LIMITS)
    # After a later enquiry, a bare "I meant…" corrects that one.
    is_the_latest = bool(refunds) and refunds[-1].request.asked_at >= case.matters[-1].request.asked_at
    is_bare = is_the_latest and not reading.real_requests
    redirects = reading.corrects and new.point_at_something and bool(again or is_bare)
    if reading.corrects and is_bare and _is_a_plans_charge(new):
        return refunds[-1].but(request=refunds[-1].request.but(references=new), standing=Standing.OPEN)
    if not refunds or not (narrows or redirects) or (again and _asks_for_more(again, refunds[-1], reading)):
        return None

    matter = refunds[-1]
    references, orders = matter.request.references.but(things=(), things_missing=True), _without_items(matter.targets)
    if redirects and (not narrows or (again and not new.whole_order and not fewer)):
        # It starts afresh. "I meant 12, not 11" names the wrong order again, so that one is left out.
        numbers = tuple(number for number in new.numbers if number not in matter.order_numbers) or new.numbers
        references = _overlaid(References(last_discussed=orders), new.but(numbers=numbers))
    elif redirects:
        references = _overlaid(references.but(chosen=(), offered=(), last_discussed=matter.targets), new)
    elif fewer or reading.has(Limit.ONLY_ITEMS):
        references = references.but(chosen=_without_items(references.chosen), last_discussed=orders, just_one=fewer)
    is_spelt_out = again is not None and again in reading.real_requests and not new.unconfirmed
    may_want_another_thing = any(request.intent == Intent.EXCHANGE for request in reading.requests)
    sure = [thing for thing in reading.references.things if thing.confidence >= SURE]
    is_explained = reading.has(Limit.ONLY_ITEMS) and {thing.fate for thing in sure} == {Fate.WANTED, Fate.SPARED}
    says_more = (new.may_spare and not is_explained) or reading.adds or (reading.withdraws and not narrows)
    if narrows and not redirects:
        references = references.but(things=tuple(thing for thing in sure if thing.fate == Fate.WANTED))
    if may_want_another_thing or (says_more and not is_spelt_out):
        references = references.but(unconfirmed=True)
    return matter.but(request=matter.request.but(references=references), standing=Standing.OPEN)


def _is_a_plans_charge(said: References) -> bool:
    """As in "I meant the renewal, not the lamp"."""
    asked_for = [thing for thing in said.things if thing.fate in ASKED_FOR]
    is_marked = [thing.fate for thing in asked_for] == [Fate.PLAN_CHARGE] and asked_for[0].confidence >= SURE
    return is_marked and said.topic == "subscription" and not said.point_at_something


def _with_answer(old: References, answer: References, candidates: tuple[Target, ...], reading: Reading) -> References:
    if reading.choice == "all" or (reading.agrees and len(candidates) == 1 and not answer.numbers):
        return old.but(chosen=candidates)
    if isinstance(reading.choice, int) and reading.choice <= len(candidates):
        return old.but(chosen=(candidates[reading.choice - 1],))
    return _overlaid(old, answer).but(offered=() if answer.numbers else candidates)


def _asks_for_more(request: CustomerRequest, earlier: Matter, reading: Reading) -> bool:
    """Whether a second request for a refund stands beside the first, and does not replace it."""
    another_order = not {*request.references.numbers} <= earlier.order_numbers
    more_items = request.references.name_items and not reading.has(Limit.ONLY_ITEMS)
    return not reading.corrects and (reading.adds or another_order or more_items)


def _overlaid(old: References, new: References) -> References:
    """What is said now replaces what was said before, field by field."""
    changes = {field: value for field, value in new if value}
    if new.whole_order or any(mention.definite for mention in new.mentions):
        changes["mentions"] = new.mentions
    else:
        changes["mentions"] = (*old.mentions, *(m for m in new.mentions if m.role == Role.ASKED))
    if new.numbers or new.position:
        changes = {"amounts": (), "periods": (), "topic": None} | changes
        changes["mentions"] = tuple(m for m in changes["mentions"] if m in new.mentions or not m.words.startswith("#"))
    # The model read each message alone, so it cannot say how a later wish bears on an earlier one.
    if old.things_missing or new.things_missing or any(thing.fate != Fate.SPARED for thing in old.things):
        return old.but(**changes | {"things": (), "things_missing": True})
    return old.but(**changes | {"things": (*old.things, *new.things)[-MAX_REFERENCES:]})


def _without_items(targets: tuple[Target, ...]) -> tuple[Target, ...]:
    return tuple(target.but(items=()) for target in targets)
