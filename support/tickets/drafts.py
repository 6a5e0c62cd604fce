"""Replies of triage's that wait for a person. The caller holds the ticket's lock, and saves the ticket."""

from datetime import datetime

from agents.triage.case import Case
from support.notices.raising import notify_of_escalation
from support.tickets.models import Ticket

BREAK = "\n\n"


def add_to_draft(ticket: Ticket, body: str, now: datetime, *, ends_in_a_question: bool) -> None:
    """The customer has seen none of it, so a later turn joins the earlier ones. What it repeats moves to the end."""
    new = body.split(BREAK)
    ticket.draft = BREAK.join([*_paragraphs(ticket, leaving_out=new), *new])
    ticket.draft_question = new[-1] if ends_in_a_question else ticket.draft_question
    ticket.expect_a_person(now)
    notify_of_escalation(ticket.key, "draft", "A draft waits for a person to send it.", now)


def before_a_message(ticket: Ticket, case: Case) -> Case:
    """No message answers what was never sent. If the question still stands, triage asks it again."""
    if not ticket.draft_question:
        return case.but(offered_a_person=False) if ticket.draft else case
    ticket.draft, ticket.draft_question = BREAK.join(_paragraphs(ticket, leaving_out=[ticket.draft_question])), ""
    return case.but(question=None, offered_a_person=False, questions_in_a_row=max(case.questions_in_a_row - 1, 0))


def _paragraphs(ticket: Ticket, leaving_out: list[str]) -> list[str]:
    return [paragraph for paragraph in ticket.draft.split(BREAK) if paragraph and paragraph not in leaving_out]
