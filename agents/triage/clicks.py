"""What a customer says without words: with a button, a menu or a file. Pure functions."""

from agents.contracts import CustomerRequest, Intent, Target
from agents.triage.reading import Reading
from agents.triage.turn_records import Click, Incoming

ABOUT_A_PLAN = (Intent.CANCEL_SUBSCRIPTION, Intent.SUBSCRIPTION_QUESTION)


def reading_of(click: Click, message: Incoming) -> Reading:
    if not click.wants_a_person:
        return Reading(choice=click.choice, agrees=click.agrees)
    return _request_for(Intent.HUMAN_REQUEST, message)


def with_enclosures(reading: Reading, message: Incoming) -> Reading:
    """If a file or a forward is all that there is, a person must look at it."""
    is_all = message.has_enclosures and not message.text and not reading.real_requests
    return _request_for(Intent.OTHER, message) if is_all else reading


def _request_for(intent: Intent, message: Incoming) -> Reading:
    request = CustomerRequest(
        id=f"r{message.message_id}.{intent}", intent=intent, words=message.text, confidence=1, asked_at=message.sent_at
    )
    return Reading(requests=(request,), has_substance=True)


def aimed_at(about: Target, reading: Reading) -> Reading:
    """To choose a purchase from the menu is to give its number."""
    return reading.but(requests=tuple(_aimed(request, about) for request in reading.requests))


def _aimed(request: CustomerRequest, about: Target) -> CustomerRequest:
    said = request.references
    number = about.subscription if request.intent in ABOUT_A_PLAN else about.order or about.charge
    if not number or number.lower() in said.numbers:
        return request
    of_goods = said.topic == "order" or said.name_items or said.about_goods
    is_elsewhere = bool(said.numbers) or (said.topic == "subscription" if about.order else of_goods)
    may_be_elsewhere = said.position or said.periods or said.every_order or said.further or said.possible_numbers
    if request.intent == Intent.REFUND_REQUEST and (is_elsewhere or may_be_elsewhere):
        said = said.but(unconfirmed=True)  # The words and the menu may disagree, so the customer is shown it first.
    return request.but(references=said if is_elsewhere else said.but(numbers=(number.lower(),)))
