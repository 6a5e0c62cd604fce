"""The constraints in a message: "don't cancel", "only the lamp", "all but the blanket"."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agents.contracts import Intent, Limit, Mention
from agents.triage.reader.clauses import Aside, Clause
from agents.triage.reader.grouping import KEEPS_THE_REST, WORTH_ASKING, Groups
from agents.triage.reader.joints import FIRM
from agents.triage.reader.mentions import things_in
from agents.triage.reader.references import RETURNING
from agents.triage.reader.roles import rules_out
from agents.triage.reader.stance import A_PLAN, PLAN

_REFUSALS = {Intent.REFUND_REQUEST: Limit.NO_REFUND, Intent.CANCEL_SUBSCRIPTION: Limit.NO_CANCELLATION}
_ONLY = re.compile(r"(?<!\bnot )\b(?:only|just) (?:\w+ ){0,4}?((?:the|my|one|a)\b.*)|(\b(?:the|my) [\w ]{1,40}) only\b")
_POINTS = re.compile(r"\b(the|my|those|these) (?!money|refund|return)")
_OF_A_PLAN = re.compile(rf"\b((the|my) (\w+ )?{PLAN}|this (month|year))( fee| payment| charge)?( back| refunded)?\W*$")
_PAPERWORK = re.compile(r"\b(only|just) (the|a) (document|copy|pdf|link|paperwork)\W*$")
_ADDS = re.compile(r"\b(also|too|as well)\b")


def limits_in(clauses: list[Clause], groups: Groups) -> dict[Limit, list[Mention]]:
    limits: dict[Limit, list[Mention]] = defaultdict(list)
    asked = " ".join(clause.text for clause in groups.get(Intent.REFUND_REQUEST, []))
    for clause in clauses:
        for limit, mentions in _stated(clause, clauses, asked):
            limits[limit] += mentions
    refusals = (clause.text for clause in clauses if Intent.REFUND_REQUEST in clause.refuses)
    if Intent.DUPLICATE_CHARGE in groups and all(RETURNING.search(text) or "order" in text for text in refusals):
        limits.pop(Limit.NO_REFUND, None)  # To keep the goods is not to refuse the second payment back.
    if any(clause.chance_of(Intent.DISPUTE) >= WORTH_ASKING for clause in clauses):
        limits[Limit.PERSON_DECIDES] = []
    return limits


def spares_a_plan(clause: Clause) -> bool:
    return Intent.REFUND_REQUEST in clause.refuses and bool(_OF_A_PLAN.search(clause.text))


def _just_praised(refusal: Clause, clauses: list[Clause]) -> list[Mention]:
    """What "it" is in "the lamp is fine, so don't refund it", where a refund of something else is spelt out."""
    at = clauses.index(refusal)
    before = clauses[max(at - 1, 0)]
    is_praise = before.label == Aside.SATISFIED and before.confidence >= FIRM and before.sentence == refusal.sentence
    goes_on = any(c.is_spelt_out and c.label == Intent.REFUND_REQUEST for c in clauses[at:])
    points_back = re.search(r"\b(it|that|them|those)( ones?)?\W*$", refusal.text)
    return list(things_in(before.text)) if is_praise and goes_on and points_back else []


def _spares_only_a_plan(action: Intent, refusal: Clause, clauses: list[Clause], asked: str) -> bool:
    """As "no need to refund the subscription" does, beside a return of goods."""
    complains = any(clause.label == Aside.COMPLAINT and things_in(clause.text) for clause in clauses)
    is_of_goods = (things_in(asked) or (complains and RETURNING.search(asked))) and not A_PLAN.search(asked)
    return action == Intent.REFUND_REQUEST and bool(is_of_goods) and spares_a_plan(refusal)


def _goes_on_with_a_list(only: re.Match[str]) -> bool:
    """In "the lamp and just one mug", only the mugs are narrowed."""
    before = only.string[: only.start()]
    return before.endswith((" and ", " plus ")) and bool(things_in(before))


def _stated(clause: Clause, clauses: list[Clause], asked: str) -> Iterator[tuple[Limit, list[Mention]]]:
    things = [thing for thing in things_in(clause.text) if "other" not in thing.words.split()]
    for action in clause.refuses:
        if action == Intent.REFUND_REQUEST and things and _POINTS.search(clause.text):
            yield Limit.KEEP_ITEMS, things
        elif action == Intent.REFUND_REQUEST and things_in(asked) and (praised := _just_praised(clause, clauses)):
            yield Limit.KEEP_ITEMS, praised
        elif action in _REFUSALS and not _spares_only_a_plan(action, clause, clauses, asked):
            yield _REFUSALS[action], []
    ruled_out = rules_out(clause, clauses)
    if (
        KEEPS_THE_REST.search(clause.text)
        and ruled_out
        and any(c.is_spelt_out for c in clauses)
        and not things_in(asked)
    ):
        faulty = [things_in(c.text)[:1] for c in clauses if c.label == Aside.COMPLAINT and things_in(c.text)]
        if len(faulty) == 1 and not faulty[0][0].listed and re.search(r"\b(that|it)\b", asked):
            yield Limit.ONLY_ITEMS, list(faulty[0])  # "The lamp is bent. Refund that, and I'll keep the rest."
    spared = clause.label == Aside.SATISFIED and re.search(r"\b(the rest|else|other|others)\b", asked)
    only = (
        _ONLY.search(clause.text)
        if clause.label in (Intent.REFUND_REQUEST, Aside.REFERENCE, Aside.CORRECTION)
        else None
    )
    if only and _PAPERWORK.search(only[0].partition(",")[0]):
        only = None
    if things and (ruled_out or spared):
        yield Limit.KEEP_ITEMS, things
    elif (
        only
        and not _ADDS.search(clause.text)
        and not _goes_on_with_a_list(only)
        and (wanted := things_in(only[1] or only[2]))
    ):
        yield Limit.ONLY_ITEMS, list(wanted)
