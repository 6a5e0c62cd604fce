"""What a reading of a refund leaves unexplained. Each of these turns a proposal into a question."""

import re
from collections.abc import Iterable, Sequence

from agents.contracts import Intent, Mention, Role
from agents.language.words import stems
from agents.triage.reader.clauses import Aside, Clause
from agents.triage.reader.joints import EXCEPTING
from agents.triage.reader.mentions import things_in
from agents.triage.reader.roles import role_of, rules_out
from agents.triage.reader.stance import PLAN

# The chance of a reading at which it can no longer be passed over.
NOT_NEGLIGIBLE = 0.3
_SPARING = re.compile(
    rf"\b({EXCEPTING}|(keep|keeping|(hang|hold) on ?to)(?! \w+ing\b)|stays?|staying|not (the|both|all)|without the)\b"
)
_ALL_BESIDES = re.compile(rf"\bkeep\w* (the rest|the other|everything else)|\bnot (for )?(the|my) (\w+ )?{PLAN}")
_THE_OTHERS = re.compile(r"\b(the others?|the remaining|only (those|these|that|this))\b")


def needs_confirming(own: list[Clause], clauses: list[Clause]) -> bool:
    """A refund that is not spelt out, or that was amended along the way, is shown to the customer first."""
    sure = [clause for clause in own if clause.is_sure and clause.label == Intent.REFUND_REQUEST]
    later = clauses[clauses.index(sure[0]) :] if sure and sure[0] in clauses else []
    amended = any(clause.label in (Aside.CORRECTION, Aside.WITHDRAWAL) for clause in later)
    return bool(sure) and (amended or not any(clause.is_spelt_out for clause in sure))


def is_asked_for_and_kept(asked: Iterable[Mention], kept: Iterable[Mention]) -> bool:
    """As in "one mug, not both mugs"."""
    wanted = [stems(mention.words) for mention in asked if mention.role == Role.ASKED]
    return any(stems(mention.words) in wanted for mention in kept)


def may_spare_something(own: list[Clause], clauses: list[Clause], kept: Sequence[Mention] = ()) -> bool:
    """Whether a part of the purchase may be meant to stay, though no constraint says which."""
    explained = [c for c in clauses if rules_out(c, clauses) and (things_in(c.text) or re.search(r"\d{3}", c.text))]
    others_than_what = not (explained or kept) and any(_THE_OTHERS.search(clause.text) for clause in own)
    return others_than_what or any(_may_spare(clause, clauses) for clause in clauses if clause not in explained)


def may_spare_in_an_answer(clauses: list[Clause]) -> bool:
    """An answer names what it wants, so to rule out the rest, or a plan, leaves no doubt."""
    others = [clause for clause in clauses if not _ALL_BESIDES.search(clause.text)]
    return may_spare_something(others, others)


def _may_spare(clause: Clause, clauses: list[Clause]) -> bool:
    role = role_of(clause, clauses)
    if Intent.CANCEL_SUBSCRIPTION in clause.refuses:
        return False
    if role in (Role.FAULTY, Role.PRAISED):
        return bool(re.search(r"\bto keep\b", clause.text))
    may_praise = clause.chance_of(Aside.SATISFIED) >= NOT_NEGLIGIBLE and bool(things_in(clause.text))
    may_except = clause.chance_of(Aside.EXCEPTION) >= NOT_NEGLIGIBLE or clause.label == Aside.REFUSAL
    return may_praise or may_except or bool(_SPARING.search(clause.text))
