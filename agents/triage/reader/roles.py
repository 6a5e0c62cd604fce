"""Which clauses give a request its context, and how each speaks of the things in it."""

import re

from agents.contracts import Intent, Role
from agents.language.words import words_of
from agents.triage.reader.grouping import Groups
from agents.triage.reader.labelling import ACTIONS, Aside, Clause, Label
from agents.triage.reader.mentions import things_in
from agents.triage.reader.references import Said

_ROLES: dict[Label, Role] = {Aside.COMPLAINT: Role.FAULTY, Aside.SATISFIED: Role.PRAISED, Aside.ADDITION: Role.ASKED}
_KEEPING = re.compile(
    r"\b(keep|keeping|(hang|hanging|hold|holding) on ?to) (the|my|both|everything|all|one|order|#?\d+)\b"
    r"|\b(stays?|keep|keeping)\W*$"
)
_DENYING = re.compile(r"\bnot (about|for|the|my)\b")
_BUYING = re.compile(r"\b(bought|ordered|purchased|received|contained|included) (a|an|the|some|my|\w+ \w+s|\d)\b")
_REFERS_BACK = re.compile(r"\b(also|too|as well|them|those|these|both|that|it)\b(?! (is|was|are|were|i|you)\b)")


def said_for(intent: Intent, groups: Groups, clauses: list[Clause]) -> Said:
    """A request's own clauses, then those that belong to no request and sit in no other's sentence."""
    own = groups[intent]
    here = {clause.sentence for clause in own if clause.is_sure} or {clause.sentence for clause in own}
    said = [(c.text, _own_role(c, intent, here)) for c in own]
    taken = {clause.text for group in groups.values() for clause in group if clause.is_sure or group is own}
    elsewhere = {clause.sentence for group in groups.values() for clause in group if clause.is_sure} - here
    asked = " ".join(text for text, role in said if role == Role.ASKED)
    names_its_things = bool(things_in(asked)) and not _REFERS_BACK.search(asked)
    for clause in clauses:
        role = role_of(clause, clauses)
        if role == Role.MENTIONED and names_its_things and clause.sentence < min(here):
            role = Role.BOUGHT  # It was part of the story, and the request says for itself what it is for.
        if role is None or clause.text in taken or (role != Role.FAULTY and _DENYING.search(clause.text)):
            continue
        if role in (Role.FAULTY, Role.PRAISED) and Intent.REFUND_REQUEST in groups:
            if intent == Intent.REFUND_REQUEST and (role == Role.PRAISED or Intent.EXCHANGE not in groups):
                said.append((clause.text, role))
        elif clause.sentence not in elsewhere:
            continues_a_list = clause.label == Aside.REFERENCE and clause.sentence in here
            said.append((clause.text, Role.ASKED if continues_a_list else role))
    return said


def as_an_answer(clauses: list[Clause]) -> Said:
    """In an answer to "which one?", whatever is mentioned is what is asked for, pleasantries apart."""
    said = []
    for clause in clauses:
        role = role_of(clause, clauses)
        pleasantry = clause.chance_of(Aside.BACKGROUND, Aside.THANKS) >= 0.8 and role != Role.BOUGHT
        if role and (not pleasantry or re.search(r"\d|\bone\b", clause.text)):
            said.append((clause.text, Role.ASKED if role in (Role.MENTIONED, Role.BOUGHT) else role))
    return said


def role_of(clause: Clause, clauses: list[Clause]) -> Role | None:
    """None where the clause rules its things out."""
    if clause.label == Aside.EXCEPTION:
        # "All is well except the lamp" complains of the lamp.
        before = [c for c in clauses[: clauses.index(clause)] if c.sentence == clause.sentence]
        praised = before and (before[-1].label == Aside.SATISFIED or _keeps(before[-1]))
        return Role.FAULTY if praised else None
    if clause.label == Aside.REFUSAL or Intent.REFUND_REQUEST in clause.refuses or _keeps(clause):
        return None
    return _ROLES.get(clause.label, Role.BOUGHT if _BUYING.search(clause.text) else Role.MENTIONED)


def _own_role(clause: Clause, intent: Intent, here: set[int]) -> Role:
    """A doubtful clause makes the request only in the sentence that surely does."""
    makes_it = clause.label in (intent, Aside.ORDER_CANCELLATION) or (intent in clause.asks and clause.confidence > 0)
    return Role.ASKED if makes_it and clause.sentence in here else _ROLES.get(clause.label, Role.MENTIONED)


def _keeps(clause: Clause) -> bool:
    return bool(_KEEPING.search(clause.text)) and "not" not in words_of(clause.text) and clause.label not in ACTIONS
