"""What a reading of a refund leaves unexplained. Each of these turns a proposal into a question."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from agents.contracts import Intent, Mention, Role
from agents.language.words import LINKS, PRONOUNS, VERBS, stems, words_of
from agents.triage.reader.clauses import Aside, Clause
from agents.triage.reader.joints import EXCEPTING
from agents.triage.reader.lookalikes import WHICH_STAYS
from agents.triage.reader.mentions import is_a_thing, things_in
from agents.triage.reader.roles import role_of, rules_out
from agents.triage.reader.stance import PLAN

# The chance of a reading at which it can no longer be passed over.
NOT_NEGLIGIBLE = 0.3
_SPARING = re.compile(
    rf"\b({EXCEPTING}|(keep|keeping|(hang|hold) on ?to)(?! \w+ing\b)|stays?|staying|not (the|both|all)|without the)\b"
)
_KEEPS_IT = re.compile(r"\bkeep(ing)? (it|that|them|those)\b")
_IT_STAYS = re.compile(
    r"\b(keep|keeping|(hang|hold)(ing)? on ?to) (it|that|them|those|this|these)( ones?)?( anyway| though)?\W*$"
    r"|\b(it|that|they|those|this|these)( ones?)? ((can|will|is|are) )?stay(s|ing)?( anyway| though)?\W*$"
    r"|\bcan not (be (returned|sent back)|go back|(return|send) (it|that|them|those))\b"
)
_PUT_FIRST_AND_KEPT = re.compile(
    r", (but )?(the|my) [\w -]{1,40} (i|we) (am |are |will |can |have |do |still |really )*"
    r"(us(e|ed|ing)|like|lov(e|ing)|need|wear(ing)?|enjoy(ing)?)( now| daily| already)?([.,!]|$)"
)
_WHAT_ELSE = re.compile(r"\b(everything|anything|all|what|whatever) else\b")
_AND_ANOTHER_ORDER = re.compile(
    r"\d{3}\W+(please\W+)?(and|plus|also|as well as|along with|same (goes )?(for|with)) (also )?(for )?(the|my|that) "
    r"(\w+ ){0,3}(orders?|ones?|purchases?)\b(?! (number )?#?\d{3})"
)
_DENIED = re.compile(r"\b(not|no|never) (\w+ ){0,3}(keep|stay|hang|hold)")
_ALL_BESIDES = re.compile(rf"\bkeep\w* (the rest|the other|everything else|most)|\bnot (for )?(the|my) (\w+ )?{PLAN}")
_OBJECT = re.compile(
    r"\b(?:refund|reimburse|money back)(?: me)?(?: only| just)? (?:(?:for|on) (?:the |my )?|the |my )([^,.;:!?]*)"
)
_ENDS_AN_OBJECT = (LINKS | PRONOUNS | VERBS) - {"of"}
_A_PURCHASE = (
    rf"{PLAN}|.*\d.*|(order|purchase|payment|charge|item|thing|product|piece|one|other|fee|invoice|bill)s?|pro|both|all"
    r"|that|this|these|those|everything|lot|rest|remainder|balance|money|amount|cost|price|total|month|year|pair|set"
    r"|goods|stuff|something|parcel|package|delivery|transaction|spare|second|extra|duplicate|cheap\w+|dear\w+|pric\w+"
    r"|instal+ment|card|visa|mastercard|amex|paypal|account|method"
)
_NOT_FOR_MONEY = re.compile(
    r"\bfor (store credit|an? (voucher|gift card|credit note|\w+ (one|size)))\b|\bor (replace|exchange|swap|repair)\b"
)
_THE_OTHERS = re.compile(r"\b(the others?\b(?! one (too|as well)\b)|the remaining|only (those|these|that|this))\b")


def needs_confirming(own: list[Clause], clauses: list[Clause]) -> bool:
    """A refund that is not spelt out, or that was amended along the way, is shown to the customer first."""
    sure = [clause for clause in own if clause.is_sure and clause.label == Intent.REFUND_REQUEST]
    later = clauses[clauses.index(sure[0]) :] if sure and sure[0] in clauses else []
    amended = any(clause.label in (Aside.CORRECTION, Aside.WITHDRAWAL) for clause in later)
    is_odd = any(_has_an_odd_object(clause.text) for clause in sure)
    return bool(sure) and (
        amended or is_odd or _goes_on_to_another_order(later) or not any(clause.is_spelt_out for clause in sure)
    )


def _goes_on_to_another_order(clauses: list[Clause]) -> bool:
    """One that has no number, beside one that has. The number would hide it."""
    text = " ".join(c.text for c in clauses if c.label in (Intent.REFUND_REQUEST, Aside.BACKGROUND, Aside.REFERENCE))
    return bool(_AND_ANOTHER_ORDER.search(text))


def _has_an_odd_object(text: str) -> bool:
    """What is to be refunded is neither a thing nor a purchase, as a discount is not. Or it is not for money."""
    found = _OBJECT.search(text)
    words = list(takewhile(lambda word: word not in _ENDS_AN_OBJECT, words_of(found[1] if found else "")))
    is_known = any(is_a_thing(word) or re.fullmatch(_A_PURCHASE, word) for word in words)
    return bool((words and not is_known) or _NOT_FOR_MONEY.search(text))


def is_asked_for_and_kept(asked: Iterable[Mention], kept: Iterable[Mention]) -> bool:
    """As in "one mug, not both mugs"."""
    wanted = [{*stems(mention.words)} for mention in asked if mention.role == Role.ASKED]
    return any({*stems(mention.words)} <= words for mention in kept for words in wanted)


def may_put_first_what_stays(clauses: list[Clause]) -> bool:
    """In "refund the lamp, the mugs I am using", the mugs only look like one more in a list."""
    return bool(_PUT_FIRST_AND_KEPT.search(" ".join(clause.text for clause in clauses)))


def may_keep_what_is_faulty(own: list[Clause], clauses: list[Clause], kept: Sequence[Mention]) -> bool:
    """As in "the lamp is dented, but it stays", where the request names nothing and would fall on the lamp."""
    if any(things_in(clause.text) for clause in own if clause.is_sure):
        return False
    complains = any(role_of(clause, clauses) == Role.FAULTY for clause in clauses)
    asking = {clause.sentence for clause in own if clause.is_sure}
    wanted = [c for c in clauses if c.sentence in asking and role_of(c, clauses) == Role.MENTIONED]
    wants_the_rest = not kept and any(_WHAT_ELSE.search(clause.text) for clause in wanted)
    it_stays = any(_IT_STAYS.search(c.text) and not _DENIED.search(c.text) for c in clauses)
    return complains and (it_stays or wants_the_rest)


def may_spare_something(own: list[Clause], clauses: list[Clause], kept: Sequence[Mention] = ()) -> bool:
    """Whether a part of the purchase may be meant to stay, though no constraint says which."""
    explained = [c for c in clauses if rules_out(c, clauses) and (things_in(c.text) or re.search(r"\d{3}", c.text))]
    explained += [c for before, c in pairwise(clauses) if before in explained and WHICH_STAYS.fullmatch(c.text)]
    others_than_what = not (explained or kept) and any(_THE_OTHERS.search(clause.text) for clause in own)
    return others_than_what or any(_may_spare(clause, clauses) for clause in clauses if clause not in explained)


def may_spare_in_an_answer(clauses: list[Clause]) -> bool:
    """An answer names what it wants, so to rule out the rest, or a plan, leaves no doubt."""
    if len(clauses) == 1 and len(words := words_of(clauses[0].text)) == 1 and is_a_thing(words[0]):
        return False
    others = [clause for clause in clauses if not _ALL_BESIDES.search(clause.text)]
    return may_spare_something(others, others)


def _is_explained(keeping: Clause, clauses: list[Clause]) -> bool:
    """What "it" stands for has been praised by name, as in "the lamp is fine, so I'm keeping it"."""
    return any(c.sentence == keeping.sentence and c.label == Aside.SATISFIED and things_in(c.text) for c in clauses)


def _may_spare(clause: Clause, clauses: list[Clause]) -> bool:
    role = role_of(clause, clauses)
    if Intent.CANCEL_SUBSCRIPTION in clause.refuses:
        return False
    if role in (Role.FAULTY, Role.PRAISED):
        return bool(
            re.search(r"\bto keep\b", clause.text)
            or (role == Role.PRAISED and _KEEPS_IT.search(clause.text) and not _is_explained(clause, clauses))
        )
    may_praise = clause.chance_of(Aside.SATISFIED) >= NOT_NEGLIGIBLE and bool(things_in(clause.text))
    may_except = clause.chance_of(Aside.EXCEPTION) >= NOT_NEGLIGIBLE or clause.label == Aside.REFUSAL
    return may_praise or may_except or bool(_SPARING.search(clause.text))
