"""What a customer can say with one click."""

from datetime import datetime
from typing import NamedTuple

from pydantic import ValidationError

from agents.triage.case import Case
from agents.triage.turn_records import Click
from handoffs import runs
from ledger.queries import read_account
from support.tickets import intake
from support.tickets.accounts import described
from support.tickets.models import Message, Status, Ticket
from support.tickets.status import locked

FOR_A_PERSON = "I'd like to talk to a person."


class Answer(NamedTuple):
    key: str  # Names the question too, so that a stale page cannot answer a later one.
    label: str
    click: Click


def answers_on(ticket: Ticket) -> list[Answer]:
    """The answers to triage's question, while that is the last thing said."""
    is_open = ticket.case.get("question") is not None and not (ticket.taken_over_by_id or ticket.draft_question)
    if not is_open or runs.has_live_run(ticket.key):
        return []
    try:
        case, asked = Case.model_validate(ticket.case), ticket.messages.filter(held=False).last()
    except ValidationError:
        return []
    if not (case.asked_about and ticket.customer_id and asked and asked.author == Message.Author.TRIAGE):
        return []
    if case.awaits_a_yes or len(case.candidates) == 1:
        options = [("Yes", Click(agrees=True)), ("No", Click(agrees=False))]
    else:
        account = read_account(ticket.customer_id)
        labels = (described(target, account) for target in case.candidates)
        options = [(f"{place}. {label}", Click(choice=place)) for place, label in enumerate(labels, 1) if label]
        options.append(("None of these", Click(agrees=False)))
    return [Answer(f"{asked.id}.{place}", *option) for place, option in enumerate(options)]


def answer(ticket: Ticket, key: str, now: datetime) -> bool:
    with locked(ticket):
        chosen = next((answer for answer in answers_on(ticket) if answer.key == key), None)
        if chosen:
            _say(ticket, chosen.label, chosen.click, now)
    return chosen is not None


def may_ask_for_a_person(ticket: Ticket) -> bool:
    return not (ticket.escalated or ticket.taken_over_by_id or ticket.unconfirmed)


def ask_for_a_person(ticket: Ticket, now: datetime) -> None:
    with locked(ticket):
        last = ticket.messages.last()
        is_under_way = last and last.click and last.body == FOR_A_PERSON and runs.has_live_run(ticket.key)
        if may_ask_for_a_person(ticket) and not is_under_way:
            _say(ticket, FOR_A_PERSON, Click(wants_a_person=True), now)


def say_whether_it_helped(ticket: Ticket, helped: bool) -> None:
    with locked(ticket):
        if ticket.status == Status.RESOLVED:
            ticket.helped = helped
            ticket.save(update_fields=["helped"])


def _say(ticket: Ticket, words: str, click: Click, now: datetime) -> None:
    intake.add_message(ticket, body=words, channel=Message.Channel.PORTAL, now=now, extras=intake.Extras(click=click))
