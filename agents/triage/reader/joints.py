"""Where clauses meet, grammar outranks the classifier: lists, exceptions, and "not this, that"."""

import re
from dataclasses import replace

from agents.contracts import Intent
from agents.language.words import VERBS, words_of
from agents.triage.reader.clauses import UNSPOKEN, Aside, Clause
from agents.triage.reader.mentions import things_in

EXCEPTING = (
    r"except|apart from|aside from|other than|minus|excluding|not including|with the exception of|save for|but not"
    r"|bar(?= the| my)|(?:(?<=everything )|(?<=all )|(?<=lot ))(?:but|besides)|(?:^|(?<=, )|(?<=\())not(?= the| my)"
)
_JOINT = re.compile(rf"(?<!\bbut )(?<!\band )\b(?=(?:{EXCEPTING})\b)")
_SWAP = re.compile(r"(.*\bnot (?:for )?(?:the|my) [\w ]{1,30}?(?:,| -)) ((?:but )?(?:the|my) [\w ]{1,30}\W*)")
_PUT_FIRST = re.compile(r"(?:it is |(?:as )?for )?((?:the|my) .*\w)")
_LISTING = re.compile(r"((and|plus|along with|as well as) )?(also )?((for|on) )?(the|my|both|one|two|a|an|\d) ")
_NARROWING = re.compile(r"(but |and )?(only|just) (for )?(the|my|one)\b")
_PROVENANCE = re.compile(r"\b(that |which )?(i|we|you) (just )?(received|bought|ordered|got|sent|delivered)\b")
# A clause with no verb says little, so only this much confidence shows that it says something of its own.
FIRM = 0.85


def recut(clauses: list[str]) -> list[str]:
    """An exception is a clause of its own, and a thing put first is not: "the lamp I want refunded"."""
    if len(clauses) > 1 and (first := _PUT_FIRST.fullmatch(clauses[0])) and re.match(r"(i|we|that)\b", clauses[1]):
        clauses = [" ".join(clauses[:2]), *clauses[2:]] if _only_names_things(first[1]) else clauses
    parts = (swap.groups() if (swap := _SWAP.fullmatch(clause)) else _JOINT.split(clause) for clause in clauses)
    return [part.strip() for halves in parts for part in halves if words_of(part)]


def joined(clauses: list[Clause]) -> list[Clause]:
    """Each clause in the light of the one before it in its sentence."""
    result: list[Clause] = []
    for clause in clauses:
        clause = _by_its_opening(clause, result[-1].text if result else "")
        if result and result[-1].sentence == clause.sentence:
            result[-1], clause = _pair(result[-1], clause)
        result.append(clause)
    return result


def _by_its_opening(clause: Clause, before: str) -> Clause:
    """A bare "but" excepts only after a whole."""
    text, after_a_whole = clause.text, re.search(r"\b(everything|all|lot|whole|entire)\b", before)
    if _NARROWING.match(text) and _only_names_things(text) and clause.label != Aside.CORRECTION:
        return replace(clause, label=Aside.REFERENCE, confidence=1, scores={})
    if re.match(rf"({EXCEPTING})\b", text) or (after_a_whole and re.match(r"(but|besides) (the|my)\b", text)):
        return replace(clause, label=Aside.EXCEPTION, confidence=1) if _only_names_things(text) else clause
    is_unfounded = clause.confidence < FIRM and not re.search(r"\b(not|no|out|off)\b", text)
    return replace(clause, label=Aside.BACKGROUND) if clause.label == Aside.EXCEPTION and is_unfounded else clause


def _pair(before: Clause, clause: Clause) -> tuple[Clause, Clause]:
    if clause.label == Aside.EXCEPTION and "not even" in clause.text:
        return before, replace(clause, label=Aside.BACKGROUND)
    if clause.label == Aside.EXCEPTION and Intent.REFUND_REQUEST in before.refuses and "not" not in clause.text:
        # "I return nothing except the lamp" asks for the lamp.
        return replace(before, refuses=()), replace(clause, label=Intent.REFUND_REQUEST, confidence=UNSPOKEN)
    if not _LISTING.match(clause.text.removeprefix("but ")) or not _only_names_things(clause.text):
        return before, clause
    if _SWAP.fullmatch(f"{before.text} {clause.text}"):
        return before, replace(clause, label=Aside.CORRECTION, confidence=1)
    is_its_own = clause.confidence >= FIRM or re.search(r"\b(but|not|no|never)\b", clause.text)
    if is_its_own or before.label not in (Intent.REFUND_REQUEST, Aside.REFERENCE, Aside.EXCEPTION):
        return before, clause
    label = Aside.EXCEPTION if before.label == Aside.EXCEPTION else Aside.REFERENCE
    return before, replace(clause, label=label, confidence=1, scores={})


def _only_names_things(text: str) -> bool:
    words = words_of(_PROVENANCE.sub("", text))
    has_a_verb = any(word in VERBS or re.fullmatch(r"i|we|you|it|\w{4,}ed", word) for word in words)
    return bool(things_in(text)) and not has_a_verb
