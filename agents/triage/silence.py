"""A question that went unanswered for too long, and what a later message makes of it. Pure functions."""

from datetime import datetime

from agents.contracts import Intent
from agents.triage.case import Case, Standing
from agents.triage.reading import Reading


def abandoned(case: Case) -> Case:
    """The question and its constraints are kept, so that a late answer is still understood."""
    return case.but(abandoned=case.question is not None)


def resumed(case: Case, reading: Reading, sent_at: datetime) -> Case:
    """A possible answer asks afresh, so windows count to it. Thanks, or another request, ends the old one."""
    if not case.abandoned:
        return case
    waiting = case.standing(Standing.ASKED)
    says_which = reading.choice is not None or reading.agrees is not None or reading.references.point_at_something
    may_answer = says_which or not reading.thanks
    if asked_for := {request.intent for request in reading.real_requests} - {Intent.OTHER}:
        may_answer = bool(asked_for & {matter.request.intent for matter in waiting})
    for matter in waiting:
        if may_answer:
            case = case.with_matter(matter, request=matter.request.but(asked_at=sent_at))
        else:
            case = case.with_matter(matter, standing=Standing.PROPOSED if matter.pledges else Standing.WITHDRAWN)
    return case.but(abandoned=False, question=case.question if may_answer else None, questions_in_a_row=0)
