"""Which requests a message's clauses add up to, and which clauses give each its context."""

import re
from collections import defaultdict
from dataclasses import replace

from agents.contracts import Intent, Role
from agents.language.words import words_of
from agents.triage.reader.labelling import ACTIONS, UNSPOKEN, Aside, Clause, Label
from agents.triage.reader.mentions import things_in

# Beside a request that is sure, a weaker guess at an action than this is taken for background.
WORTH_ASKING = 0.4
# A request covers these others in the same message: they are its reasons, or say it again.
COVERS = {
    Intent.DISPUTE: {Intent.OTHER},
    Intent.HUMAN_REQUEST: {Intent.OTHER},
    Intent.DUPLICATE_CHARGE: {
        Intent.REFUND_REQUEST,
        Intent.CHARGE_QUESTION,
        Intent.REFUND_POLICY,
        Intent.REFUND_STATUS,
    },
    Intent.EXCHANGE: {Intent.REFUND_REQUEST, Intent.REFUND_POLICY},
    Intent.REFUND_REQUEST: {
        Intent.CHARGE_QUESTION,
        Intent.REFUND_POLICY,
        Intent.SUBSCRIPTION_QUESTION,
        Intent.ORDER_STATUS,
    },
    Intent.CANCEL_SUBSCRIPTION: {Intent.SUBSCRIPTION_QUESTION},
    Intent.PAYMENT_FAILED: {Intent.SUBSCRIPTION_QUESTION},
    Intent.CHARGE_QUESTION: {Intent.SUBSCRIPTION_QUESTION},
}
_ROLES: dict[Label, Role] = {Aside.COMPLAINT: Role.FAULTY, Aside.SATISFIED: Role.PRAISED}
_KEEPING = re.compile(
    r"\b(keep|keeping|hang on to|hold on to) (the|my|both|everything|all|one|order|#?\d+)\b|\bstays?\W*$"
)
_DENYING = re.compile(r"\bnot (about|for|the|my)\b")
_BUYING = re.compile(r"\b(bought|ordered|purchased|received|contained|included)\b")

Groups = dict[Intent, list[Clause]]


def requests_in(clauses: list[Clause]) -> Groups:
    """The clauses of each request, the weightiest request first."""
    found: Groups = defaultdict(list)
    for clause in clauses:
        if isinstance(clause.label, Intent) and _counts(clause, clauses):
            found[clause.label].append(clause)
    sure = [intent for intent in Intent if any(clause.is_sure for clause in found.get(intent, ()))]
    if not sure:
        return _best_guess(found, clauses)
    groups = {intent: found[intent] for intent in Intent if intent in found}
    for intent in sure:
        for covered in [other for other in groups if other in COVERS.get(intent, ()) and intent in groups]:
            if covered != Intent.REFUND_REQUEST or not _is_a_separate_refund(intent, groups, clauses):
                groups[intent] += [replace(c, label=Aside.BACKGROUND, confidence=0) for c in groups.pop(covered)]
    return groups


def said_for(intent: Intent, groups: Groups, clauses: list[Clause]) -> list[tuple[str, Role]]:
    """A request's own clauses, then those that belong to no request and sit in no other's sentence."""
    own = groups[intent]
    said = [(c.text, Role.ASKED if c.label == intent else _ROLES.get(c.label, Role.MENTIONED)) for c in own]
    taken = {clause.text for group in groups.values() for clause in group}
    here = {clause.sentence for clause in own}
    elsewhere = {clause.sentence for group in groups.values() for clause in group} - here
    for clause in clauses:
        role = role_of(clause, clauses)
        if role is None or clause.text in taken or (role != Role.FAULTY and _DENYING.search(clause.text)):
            continue
        if role in (Role.FAULTY, Role.PRAISED) and Intent.REFUND_REQUEST in groups:
            if intent == Intent.REFUND_REQUEST and (role == Role.PRAISED or Intent.EXCHANGE not in groups):
                said.append((clause.text, role))
        elif clause.sentence not in elsewhere:
            continues_a_list = clause.label == Aside.REFERENCE and clause.sentence in here
            said.append((clause.text, Role.ASKED if continues_a_list else role))
    return said


def role_of(clause: Clause, clauses: list[Clause]) -> Role | None:
    """How a clause speaks of the things in it. None where it rules them out."""
    if clause.label == Aside.EXCEPTION:
        # "All is well except the lamp" complains of the lamp.
        before = [c for c in clauses[: clauses.index(clause)] if c.sentence == clause.sentence]
        praised = before and (before[-1].label == Aside.SATISFIED or _keeps(before[-1]))
        return Role.FAULTY if praised else None
    if clause.label == Aside.REFUSAL or _keeps(clause):
        return None
    return _ROLES.get(clause.label, Role.BOUGHT if _BUYING.search(clause.text) else Role.MENTIONED)


def _keeps(clause: Clause) -> bool:
    return bool(_KEEPING.search(clause.text)) and "not" not in words_of(clause.text) and clause.label not in ACTIONS


def _counts(clause: Clause, clauses: list[Clause]) -> bool:
    """Beside a request that triage can handle, a doubtful clause is background and no second request."""
    handled = {c.sentence for c in clauses if c.is_sure and c.label != Intent.OTHER}
    words = words_of(clause.text)
    if not handled:
        return True
    if clause.label == Intent.OTHER:
        # "The app is slow, so cancel my plan" gives a reason, and "can you send it?" goes on from a request.
        separate = clause.sentence not in handled or words[0] in ("and", "also", "plus")
        goes_on = len(words) <= 7 and bool({"it", "that", "them"} & {*words}) and not things_in(clause.text)
        return separate and not goes_on and clause.confidence >= 0.6
    if clause.label == Intent.DISPUTE:
        return clause.confidence >= 0.6
    if clause.label in ACTIONS:
        return clause.is_sure or (clause.confidence >= WORTH_ASKING and not {"not", "forgot", "was"} & {*words})
    return clause.is_sure


def _best_guess(found: Groups, clauses: list[Clause]) -> Groups:
    complaints = [replace(c, confidence=min(c.confidence, UNSPOKEN)) for c in clauses if c.label == Aside.COMPLAINT]
    if complaints and not found.keys() & {Intent.REFUND_REQUEST, Intent.DISPUTE}:
        # A fault with nothing asked for: offer a refund or, where that is refused, let a person see it.
        if any(Intent.REFUND_REQUEST in clause.refuses for clause in clauses):
            return {Intent.OTHER: complaints}
        if not any(clause.label in (Aside.WITHDRAWAL, Aside.YES, Aside.NO) for clause in clauses):
            return {Intent.REFUND_REQUEST: complaints}
    ranked = sorted(found, key=lambda intent: (intent == Intent.DISPUTE, max(c.confidence for c in found[intent])))
    return {intent: found[intent] for intent in ranked[-1:]}


def _is_a_separate_refund(beside: Intent, groups: Groups, clauses: list[Clause]) -> bool:
    """A refund for faulty goods is not the duplicate's, and one for another item is not the exchange's."""
    if beside == Intent.DUPLICATE_CHARGE:
        return any(clause.label == Aside.COMPLAINT and clause.confidence >= 0.8 for clause in clauses)
    refunded, exchanged = (
        {word for clause in groups[intent] for thing in things_in(clause.text) for word in thing.words.split()}
        for intent in (Intent.REFUND_REQUEST, beside)
    )
    alternatives = any(re.match(r"(or|otherwise|if)\b", clause.text) for clause in clauses)
    return bool(refunded and exchanged) and refunded.isdisjoint(exchanged) and not alternatives
