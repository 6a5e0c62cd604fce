"""Clauses that only sound like their label."""

import re

from agents.contracts import Intent
from agents.language.words import words_of
from agents.triage.reader.clauses import LIKELY, Aside, Clause
from agents.triage.reader.stance import turns_down

MAX_WORDS_OF_COURTESY = 3
# "About the refund" raises the subject of one that is known, and takes nothing back.
_RAISES_A_SUBJECT = re.compile(
    r"((hi|hello|sorry|and|so|oh|i|it|am|was|is|just|only|wanted|want|would|like|to|have|had|a|one|more|another"
    r"|quick),? )*"
    r"((ask|asking|question|wondering|check|checking|enquire|enquiring|writing|talk) )?(you )?"
    r"(about|regarding|concerning|re:?) (the|my|that|this) (refund|return|cancellation)(, that is all)?\W*"
)
_ALREADY_ENDED = re.compile(r"(having|despite|after) (already )?(cancell?|terminat|end)(ed|ing) [^,]*,$")
_UNWANTED = re.compile(r"(i |we )?(do not|no longer) (need|want|like|use) (it|them)( any more)?\W*")
_REFUSES_A_COURTESY = re.compile(
    r"((and|but|please|i|there is) )*(no need (to|for)|do not( (want|need))?|no) "
    r"((send|offer|give) (me |us )?)?(an? |any )?"
    r"((call|phone|ring|text|apologi.e|hurry|rush)( me| us)?|(phone )?calls?|apology|vouchers?|coupons?|(store )?credit"
    r"|gift cards?|(returns? |shipping )?labels?)(,? (please|thanks))?\W*"
)
_A_REGRET = re.compile(
    r"(\w+ ){0,3}(did not|never) (mean|meant|intend|intended|plan|planned|want|wanted) (for )?(it )?to "
    r"(keep|renew|continue|stay|buy|order|subscribe|sign up|pay)\b"
)
_DISPLEASED = re.compile(
    r"(\w+ ){0,3}not (\w+ly |very |too |at all )?(happy|pleased|satisfied|impressed) with [\w ]+\W*"
)
WHICH_STAYS = re.compile(
    r"(which|that|as|because|since) (i|we) (am |are |will |(want|would like) to )?keep(ing)?( it| them)?\W*"
)
_NOT_TWICE = re.compile(r"\bi (was|have) not (been )?(double|(charged|billed) twice)\b")


def as_it_is_meant(clause: Clause, sentence: str, message: str) -> Clause | None:
    """None if it is no look-alike."""
    if _is_background(clause, sentence, message):
        return Clause(clause.text, clause.sentence, Aside.BACKGROUND, 1)
    if clause.label == Aside.SATISFIED and _DISPLEASED.fullmatch(clause.text):
        return Clause(clause.text, clause.sentence, Aside.COMPLAINT, 1)
    if WHICH_STAYS.fullmatch(clause.text):
        return Clause(clause.text, clause.sentence, Aside.SATISFIED, 1)
    if clause.is_sure or not _RAISES_A_SUBJECT.fullmatch(clause.text):
        return None
    about = Intent.SUBSCRIPTION_QUESTION if "cancellation" in clause.text else Intent.REFUND_STATUS
    is_alone = len(words_of(message)) - len(words_of(clause.text)) <= MAX_WORDS_OF_COURTESY
    return Clause(clause.text, clause.sentence, about if is_alone else Aside.BACKGROUND, LIKELY)


def _is_background(clause: Clause, sentence: str, message: str) -> bool:
    label, text = clause.label, clause.text
    if label == Aside.REFUSAL:
        is_a_reason = _UNWANTED.fullmatch(text) and re.search(r"\breturn\b[^,]*, $", sentence.removesuffix(text))
        return bool(is_a_reason or _A_REGRET.match(text) or _REFUSES_A_COURTESY.fullmatch(text))
    denies_it = label == Intent.DUPLICATE_CHARGE and _NOT_TWICE.search(message)
    is_past = label == Intent.CANCEL_SUBSCRIPTION and _ALREADY_ENDED.match(text)
    return bool(denies_it or is_past) or (isinstance(label, Intent) and turns_down(label, text))
