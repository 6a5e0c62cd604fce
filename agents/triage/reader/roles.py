"""Which clauses give a request its context, and how each speaks of the things in it."""

import re

from agents.contracts import Intent, Role
from agents.triage.reader.clauses import Aside, Clause, Label
from agents.triage.reader.figures import numbers_in
from agents.triage.reader.grouping import Groups
from agents.triage.reader.joints import EXCEPTING, FIRM
from agents.triage.reader.mentions import things_in
from agents.triage.reader.references import Said
from agents.triage.reading import SURE

_ROLES: dict[Label, Role] = {Aside.COMPLAINT: Role.FAULTY, Aside.SATISFIED: Role.PRAISED, Aside.ADDITION: Role.ASKED}
_KEEPING = re.compile(
    r"\b(keep|keeping|(hang|hanging|hold|holding) on ?to) (only |just )?(the|my|both|everything|all|one|order|#?\d+)\b"
    r"|\b(stays?|staying|keep|keeping|keeper)\W*$|\bleave (out|off) (the|my)\b|\bleave (the|my) [\w ]{1,30} (out|off)\b"
    r"|\b(keep|keeping) (is|are) (the|my)\b|\b(stays?|staying) (with (me|us)|put|here)\b"
    r"|\btake the [\w ]{1,30} off (that|it|the (list|return|refund))\b"
)
_NEGATED = re.compile(r"\b(not|never|no (way|chance|intention|point|reason|sense))\b")
_OPENS_WITH_EXCEPT = re.compile(rf"(?!not )({EXCEPTING})")
_DENYING = re.compile(r"\bnot (about|for|the|my)\b")
_BUYING = re.compile(
    r"\b(bought|ordered|purchased|received|contained|included) (a|an|the|some|my|\w+ \w+s|\d)\b|^of (the|my) "
)
_DATED = re.compile(r"\d|\b(last|latest|recent|month|year|order)\b")
_REFERS_BACK = re.compile(r"\b(also|too|as well|them|those|these|both|that|it)\b(?! (is|was|are|were|i|you)\b)")


def said_for(intent: Intent, groups: Groups, clauses: list[Clause]) -> Said:
    """A request's own clauses, then those that belong to no request and sit in no other's sentence."""
    own = groups[intent]
    here = {clause.sentence for clause in own if clause.is_sure} or {clause.sentence for clause in own}
    if intent == Intent.REFUND_REQUEST and any(clause.is_spelt_out for clause in own):
        here = {clause.sentence for clause in own if clause.is_spelt_out or clause.confidence >= FIRM}
    said = [(c.text, _own_role(c, intent, here)) for c in own]
    if intent != Intent.REFUND_REQUEST and (corrected := _numbers_put_right(own, clauses)):
        return corrected
    taken = {clause.text for group in groups.values() for clause in group if clause.is_sure or group is own}
    elsewhere = {clause.sentence for group in groups.values() for clause in group if clause.is_sure} - here
    if intent != Intent.REFUND_REQUEST:
        elsewhere |= {clause.sentence for clause in groups.get(Intent.REFUND_REQUEST, ()) if clause.intent} - here
    asked = " ".join(text for text, role in said if role == Role.ASKED)
    names_its_things = bool(things_in(asked)) and not _REFERS_BACK.search(asked)
    is_of_goods = things_in(asked) or any(things_in(c.text) for c in clauses if c.label == Aside.COMPLAINT)
    if intent == Intent.REFUND_REQUEST and is_of_goods:
        taken |= {c.text for c in groups.get(Intent.INVOICE_REQUEST, ()) if c.label == Intent.INVOICE_REQUEST}
    elif intent == Intent.REFUND_REQUEST and not _DATED.search(asked):
        # "Send me March's invoice, and refund it."
        before = clauses[: next((at for at, clause in enumerate(clauses) if clause.text == own[0].text), 0)]
        said += [(c.text, Role.BOUGHT) for c in before[-1:] if c.label == Intent.INVOICE_REQUEST and c.is_sure]
    if names_its_things:  # It has no use for the words of another request, however doubtful.
        taken |= {
            c.text for other, group in groups.items() for c in group if c.label == other and other != Intent.OTHER
        }
    for clause in clauses:
        role = role_of(clause, clauses)
        if role == Role.MENTIONED and names_its_things and clause.sentence < min(here):
            role = Role.BOUGHT  # It was part of the story, and the request says for itself what it is for.
        if role is None or clause.text in taken or (role != Role.FAULTY and _DENYING.search(clause.text)):
            continue
        if role in (Role.FAULTY, Role.PRAISED) and Intent.REFUND_REQUEST in groups:
            is_the_refunds = role == Role.PRAISED or Intent.EXCHANGE not in groups or clause.sentence in here
            if intent == Intent.REFUND_REQUEST and is_the_refunds:
                said.append((clause.text, role))
        elif clause.sentence not in elsewhere:
            continues_a_list = clause.label in (Aside.REFERENCE, Aside.CORRECTION) and clause.sentence in here
            continues_a_list &= role != Role.BOUGHT
            said.append((clause.text, Role.ASKED if continues_a_list else role))
    return said


def _numbers_put_right(own: list[Clause], clauses: list[Clause]) -> Said:
    """As in "Send invoice 12. Sorry, I meant 13". A refund that is amended is shown to the customer instead."""
    numbered = [clause for clause in clauses if any(numbers_in(clause.text))]
    is_put_right = len(numbered) == 2 and numbered[0] in own and numbered[1].label == Aside.CORRECTION
    return [(numbered[1].text, Role.ASKED)] if is_put_right and not _NEGATED.search(numbered[1].text) else []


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
    if clause.label == Aside.EXCEPTION and not _keeps(clause):
        # "All is well except the lamp" complains of the lamp.
        sentence = [c for c in clauses if c.sentence == clause.sentence]
        at = sentence.index(clause)
        hosts = sentence[at - 1 : at] if at else sentence[1:2] if _OPENS_WITH_EXCEPT.match(clause.text) else []
        praised = any(host.label == Aside.SATISFIED or _keeps(host) for host in hosts)
        return Role.FAULTY if praised else None
    if (clause.refuses and clause.label == Aside.REFUSAL) or Intent.REFUND_REQUEST in clause.refuses or _keeps(clause):
        return None
    if clause.label in _ROLES and _is_firm(clause, clauses) and not clause.text.startswith("of the "):
        return _ROLES[clause.label]
    return Role.BOUGHT if _BUYING.search(clause.text) else Role.MENTIONED


def rules_out(clause: Clause, clauses: list[Clause]) -> bool:
    """Whether its things are to stay. Those of a refusal are the concern of what it refuses."""
    return role_of(clause, clauses) is None and (clause.label != Aside.REFUSAL or _keeps(clause))


def _is_firm(clause: Clause, clauses: list[Clause]) -> bool:
    """Praise must have no reading that sends the thing back. A faint complaint must be the only one."""
    if clause.label == Aside.SATISFIED:
        return clause.chance_of(Aside.COMPLAINT, Aside.ADDITION, Aside.REFERENCE, Intent.REFUND_REQUEST) < 0.25
    rivals = (c for c in clauses if c.label == Aside.COMPLAINT and c is not clause and things_in(c.text))
    praise = clause.chance_of(Aside.SATISFIED)
    is_alone = praise < max(0.15, clause.confidence / 3) and not any(rivals)
    return clause.chance_of(clause.label, Intent.REFUND_REQUEST) >= SURE or is_alone


def _own_role(clause: Clause, intent: Intent, here: set[int]) -> Role:
    """A doubtful clause makes the request only in the sentence that surely does."""
    makes_it = clause.label in (intent, Aside.ORDER_CANCELLATION) or (intent in clause.asks and clause.confidence > 0)
    return Role.ASKED if makes_it and clause.sentence in here else _ROLES.get(clause.label, Role.MENTIONED)


def _keeps(clause: Clause) -> bool:
    return bool(_KEEPING.search(clause.text)) and not _NEGATED.search(clause.text) and not clause.is_spelt_out
