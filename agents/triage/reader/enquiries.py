"""Grammar's opinion of a question on which the classifier is split. The ledger answers each of these."""

import re

from agents.contracts import Intent
from agents.triage.reader.clauses import LIKELY, Clause
from agents.triage.reader.stance import PLAN, WHERE_IS

_OF_A_REFUND = re.compile(r"\b(refund\w*|return\w*|back|reimburs\w+|credit\w*)\b")
_HOW_MUCH = r"(^|\b(know|check|confirm|see|tell me|remind me) )(how much|what) (did |have |was |were )?"
_PAYMENT = r"\b(payments?|charged?|renewal|card|billed|debited|paid)\b"
# Each form, and the least chance that the classifier must give its intent.
_FORMS = (
    (Intent.ORDER_STATUS, WHERE_IS, LIKELY),
    (Intent.ORDER_STATUS, re.compile(r"\b(know|tell me|check) where (my|the|order) (\w+ ){1,3}(is|are)\b"), LIKELY),
    (Intent.REFUND_STATUS, re.compile(rf"{_HOW_MUCH}(i|we|you) (\w+ )?((got|get|gave|give) (\w+ )?back|refund)"), 0.1),
    (Intent.CHARGE_QUESTION, re.compile(rf"{_HOW_MUCH}(i|we) (was |were |have |been )*(paid|pay|charged|spen[dt])"), 0),
    (Intent.SUBSCRIPTION_QUESTION, re.compile(rf"^(how much|when) (is|does|will) my (\w+ ){{0,3}}{PLAN}\b"), 0.2),
)
_PAID_TWICE = re.compile(rf"(?!.*\b(not|no|if)\b).*{_PAYMENT}.*\b(twice|duplicated?)\b")
_A_REPEAT = re.compile(r"\b(twice|is a duplicate)\b")
_ASKED_BEFORE = re.compile(
    r"\b(i|we) (have |already )*(requested|asked for|applied for|(was|were|been) promised) (a|the|my|our) refund\b"
)
_IS_OUTSTANDING = re.compile(
    r"\b(nothing|still|waiting|yet|no sign|not (\w+ )?(receiv|arriv|reach|show|see|appear)\w*)\b"
)
_OF_A_CHARGE = (Intent.CHARGE_QUESTION, Intent.PAYMENT_FAILED)
_OF_A_PAYMENT = (*_OF_A_CHARGE, Intent.REFUND_STATUS)
_OF_PAYING = re.compile(r"\b(charged|billed|debited|my payment|payment (for|of|on))\b")
_WHETHER_PAID = re.compile(rf"(did|has|have|was|were)\b.*{_PAYMENT}")


def is_only_of_a_charge(text: str, message: str) -> bool:
    """To the classifier, "have I been charged yet?" sounds like "have I been refunded yet?"."""
    return bool(_OF_PAYING.search(text)) and not _OF_A_REFUND.search(message)


def enquiry_in(clause: Clause, message: str) -> Intent | None:
    if clause.refuses or clause.asks:
        return None
    for intent, form, least in _FORMS:
        if clause.chance_of(intent) >= least and form.search(clause.text):
            return intent
    if _ASKED_BEFORE.search(clause.text) and _IS_OUTSTANDING.search(message):
        return Intent.REFUND_STATUS
    # Taken for background, a duplicate would turn "I want my money back" into a return of the goods.
    chance = clause.chance_of(Intent.DUPLICATE_CHARGE)
    if (chance >= 0.05 and _PAID_TWICE.match(clause.text)) or (chance >= LIKELY and _A_REPEAT.search(clause.text)):
        return Intent.DUPLICATE_CHARGE
    if _OF_A_REFUND.search(message):
        return None
    # The answer about a charge says whether it went through.
    if clause.label in _OF_A_CHARGE and clause.chance_of(*_OF_A_CHARGE) >= 0.9:
        return Intent(clause.label)
    is_split = clause.chance_of(*_OF_A_PAYMENT) >= 0.85
    is_split |= clause.label == Intent.CHARGE_QUESTION and is_only_of_a_charge(clause.text, message)
    return Intent.CHARGE_QUESTION if is_split and _WHETHER_PAID.match(clause.text) else None
