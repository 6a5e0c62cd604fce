"""A question that went unanswered for too long, and what a later message makes of it. Pure functions."""

from datetime import datetime

from agents.triage.case import Case, Standing
from agents.triage.reading import Reading


def abandoned(case: Case) -> Case:
    """The question and its constraints are kept, so that a late answer is still understood."""
    return case.but(abandoned=case.question is not None)


def resumed(case: Case, reading: Reading, sent_at: datetime) -> Case:
    """A message that may be an answer asks afresh, so windows count to it. Any other ends the abandoned requests."""
    if not case.abandoned:
        return case
    waiting = case.standing(Standing.ASKED)
    may_answer = reading.choice is not None or reading.agrees or reading.references.point_at_something
    if reading.real_requests:
        may_answer = bool({r.intent for r in reading.real_requests} & {matter.request.intent for matter in waiting})
    for matter in waiting:
        if may_answer:
            case = case.with_matter(matter, request=matter.request.but(asked_at=sent_at))
        else:
            case = case.with_matter(matter, standing=Standing.PROPOSED if matter.pledges else Standing.WITHDRAWN)
    return case.but(abandoned=False, question=case.question if may_answer else None, questions_in_a_row=0)
