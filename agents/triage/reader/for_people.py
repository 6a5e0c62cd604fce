"""Requests that sound routine, and that the sender's own records cannot settle."""

import re
from dataclasses import replace

from agents.contracts import Intent
from agents.triage.reader.clauses import Clause
from agents.triage.reader.stance import PLAN
from agents.triage.reading import SURE

_RELATIONS = (
    "mother|mum|mom|father|dad|parents?|wife|husband|partner|son|daughter|sister|brother|aunt|uncle|grand[a-z]+|friend"
    "|neighbou?r|colleague|boss|client|flatmate|roommate|ex"
)
# An apostrophe and its "s" are gone by now.
_OF_ANOTHER = re.compile(
    rf"\b(his|her|their|(my|our|a) (late |elderly )?({_RELATIONS})s?) (own |last |latest )?"
    rf"(?!(the|my|a|an|this|that|our|your|to|for|on|in)\b)(\w+ )?({PLAN}|account)\b"
)
_FOR_ANOTHER = re.compile(rf"\bon behalf of (my|a|our) (\w+ )?({_RELATIONS})\b|\b(his|her|their) own account\b")
_IS_OURS = re.compile(rf"\b(on|under|from) my (own )?account\b|\bmy (own )?{PLAN}\b")
_DELIVERED_AND_NOT_HERE = re.compile(
    r"\b(says?|said|shows?|showing|marked|claims?|according to|supposedly|apparently)\b[^.?!]{0,80}?"
    r"(?<!\bbe )(?<!\bnot )(?<!\byet )(?<!\bnot been )\bdelivered\b"
    r".{0,80}?\b(but|yet|however|though)\b.{0,80}?\b(not|no|never|nothing|nowhere|missing|stolen)\b"
)
_CAME_SHORT = re.compile(
    r"\b(box|parcel|package) (only (had|held|contained)|(came|arrived) without)\b"
    r"|\b(missing from|(was|were) not in) (the|my) (box|parcel|package)\b"
)
_NOWHERE_TO_GO = re.compile(
    r"\b(card|bank account)\b[^.?!]{0,60}\b(closed|no longer exists)\b"
    r"|\bclosed (that|the|my) (\w+ )?(card|bank account)"
)
_COMMANDS_AN_EXCHANGE = re.compile(r"((and|but|also|then|please),? )*(replace|exchange|swap) (the|my) ")
# These are the same whoever's account it is.
_OF_NO_ACCOUNT = (None, Intent.DISPUTE, Intent.HUMAN_REQUEST, Intent.REFUND_POLICY)


def with_matters_for_people(clauses: list[Clause]) -> list[Clause]:
    message = " ".join(clause.text for clause in clauses)
    is_ours, is_for_another = _IS_OURS.search(message), _FOR_ANOTHER.search(message)
    # To be told again that it was delivered would not help.
    contests_a_delivery = "delivered" in message and _DELIVERED_AND_NOT_HERE.search(message)
    contests_a_delivery = contests_a_delivery or _CAME_SHORT.search(message)

    def is_for_people(clause: Clause) -> bool:
        if clause.label == Intent.ORDER_STATUS and contests_a_delivery:
            return True
        if clause.label == Intent.REFUND_STATUS and _NOWHERE_TO_GO.search(message):
            return True
        if clause.intent is None and not clause.refuses and _COMMANDS_AN_EXCHANGE.match(clause.text):
            return True
        is_anothers = not is_ours and (is_for_another or _OF_ANOTHER.search(clause.text))
        return bool(is_anothers) and clause.intent not in _OF_NO_ACCOUNT

    return [_for_people(clause) if is_for_people(clause) else clause for clause in clauses]


def _for_people(clause: Clause) -> Clause:
    return replace(clause, label=Intent.OTHER, confidence=SURE, asks=(), is_spelt_out=False, scores={})
