"""Weighing the classifier's label for a clause against what its words and grammar say."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from agents.contracts import Intent
from agents.triage.reader.clauses import ACTIONS, NOT_RULED_OUT, UNSPOKEN, Aside, Clause
from agents.triage.reader.enquiries import enquiry_in, is_only_of_a_charge
from agents.triage.reader.invoices import as_a_refund_of_an_invoice
from agents.triage.reader.lookalikes import as_it_is_meant
from agents.triage.reader.mentions import things_in
from agents.triage.reader.stance import (
    A_PLAN,
    BOTH_PAYMENTS,
    CUES,
    FORBIDS_ENDING,
    Stance,
    is_a_request,
    is_commanded,
    is_unconditional,
    may_cancel_something_else,
    stance_on,
)
from agents.triage.reading import SURE

# What the classifier must reach to propose when the clause asks in words of its own, and does not name the action.
SURE_OF_AN_UNNAMED_ACTION = 0.85
# And when it has no form of a request that grammar knows.
CERTAIN = 0.97
# The answer to the first says where the plan stands, and points out a duplicate, so it serves for all three.
ABOUT_A_CHARGE = (Intent.CHARGE_QUESTION, Intent.SUBSCRIPTION_QUESTION, Intent.DUPLICATE_CHARGE)
_THREAT = re.compile(
    r"\b(charge.?back|lawyers?|attorney|solicitor|legal action|small claims|sue you|fraud\w*|stolen card"
    r"|(will|or|to) (\w+ ){0,3}(my|the) (bank|card (company|issuer)) (\w+ )?(reverse|dispute))\b"
)
_WILL_SUE = re.compile(
    r"\b(i|we) (will |shall |(am|are) (going to )?)?(be )?(su(e|ing)\b(?<!am sue)|(take|taking|see) you (to|in) court)"
)
_UNAUTHORISED = re.compile(
    r"\b(payment|transaction|charge|debit|purchase)s?\b.*\bi (did not|never|do not) (make|made|authori.ed?|recogni.e)\b"
)
_BY_ANOTHER = re.compile(r"\bnot (made|placed) by me\b|\bsome(one|body) (else )?(has |is )?(used|using) my card\b")
_OF_ENDING = re.compile(
    r"\b((end|stop|clos|shut|wind|laps|quit|drop|kill|scrap|finish|leav|remov|discontinu|canc|unsubscrib)\w*|off|out|done|last)\b"
)
_STOPS_A_NUISANCE = re.compile(r"\bstop (this|that)\b")
_OF_MONEY_OR_GOODS = re.compile(
    r"[$€£¥\d]|\b(money|cash|funds|pa(y|id)\w*|card|account|credit\w*|charge\w*|cost|price|order|purchase|re[fitv]\w+"
    r"|back(?! to (you|me|us)\b))\b"
)
_OF_RULES = re.compile(
    r"\b(polic\w+|rules?|terms|window|period|deadline|limit|days|long|late|time|eligib\w+|entitled|allow\w*"
    r"|if|whether|suppos\w+|before|general\w*|curious|work|works)\b"
)
_OF_REPEATING = re.compile(
    r"\b(tw\w+\b(?! (orders|lines|items|things|products))|d[ou]+b+le\w*|dup\w*|2x?|x2|times|again"
    r"|second|extra|same|both|another|more|three|repeat\w*)\b"
)
_TWO_CHARGES = re.compile(r"\b((two|2) (\w+ )?(charges|payments|debits|lots)|twice)\b")
_WHAT_IS_REFUSED = {
    Intent.CANCEL_SUBSCRIPTION: re.compile(
        rf"{A_PLAN.pattern}|\b((stay|remain)(ing)? (on|in|with)|not leaving|not going anywhere)\b"
        r"|\b((i am|we are) staying|not (close|end|stop|terminate) anything)\b"
    ),
    Intent.REFUND_REQUEST: re.compile(r"\b(anything|any money|a penny) back\b"),
}
# What this "not" refuses is the plan, and not its ending.
_DONE_WITH_A_PLAN = re.compile(
    r"\b(not|no longer) (be )?(want|need|wish|us(e|ing))\w* "
    r"(to be (charged|billed) (again|any more)"
    rf"|(the|my|this|your) (\w+ )?{A_PLAN.pattern}(?! (?!any|going|now|after|from)\w))"
)
_AN_ULTIMATUM = re.compile(r"((and|but) )?(if (you|i|we) (do|will|can) not|unless) ")
_OF_DELIVERIES = re.compile(r"\b(deliveries|shipments)\b")
_OF_ORDERS = re.compile(r"\b(order\w*|both|two|three|pending|outstanding|address)\b|\d{3}")
_OF_THE_WHOLE = re.compile(r"\b(both|all|whole|full|entire|everything)\b(?<!\bat all)(?<!\bafter all)")


@dataclass(frozen=True)
class Setting:
    """A clause's text, and the sentence and the message around it."""

    text: str
    sentence: str
    message: str

    @cached_property
    def stances(self) -> dict[Intent, Stance | None]:
        return {action: stance_on(action, self.text, self.sentence) for action in CUES}


def weighed(clause: Clause, sentence: str, message: str) -> Clause:
    if reheard := as_it_is_meant(clause, sentence, message):
        return reheard
    setting = Setting(clause.text, sentence, message)
    for step in (_with_what_it_asks, _with_what_it_refuses, _as_a_dispute, _as_a_question, _with_grammars_support):
        clause = step(clause, setting)
    return settled(clause, sentence, message)


def settled(clause: Clause, sentence: str, message: str) -> Clause:
    """Whether an action is spelt out. A cancellation that is not becomes a guess, as there is nothing to show first."""
    action, text = clause.label, clause.text
    if not isinstance(action, Intent) or action not in ACTIONS:
        return clause
    stance, is_unnamed_request = stance_on(action, text, sentence), is_a_request(text, sentence)
    is_unnamed_request &= stance is None and clause.confidence >= SURE_OF_AN_UNNAMED_ACTION
    is_unnamed_request &= action != Intent.REFUND_REQUEST or bool(_OF_MONEY_OR_GOODS.search(text) or things_in(text))
    is_certain = (
        clause.scores.get(action, 0) >= CERTAIN and stance != Stance.REFUSES and is_unconditional(text, sentence)
    )
    is_spelt_out = clause.is_sure and (stance == Stance.ASKS or is_unnamed_request or is_certain)
    if action == Intent.REFUND_REQUEST or (is_spelt_out and _ends_the_plan(clause, message, stance)):
        return replace(clause, is_spelt_out=is_spelt_out)
    return replace(clause, confidence=min(clause.confidence, UNSPOKEN))


def _ends_the_plan(clause: Clause, message: str, stance: Stance | None) -> bool:
    text = clause.text
    is_bare = re.search(r"\bcancel (it|that|this)\b", text) and clause.scores.get(clause.label, 0) < CERTAIN
    could_be_goods = is_bare and not A_PLAN.search(message) and things_in(message)
    speaks_of_ending = stance == Stance.ASKS or _OF_ENDING.search(_STOPS_A_NUISANCE.sub("", text))
    return bool(speaks_of_ending) and not could_be_goods and not may_cancel_something_else(text, message)


def _with_what_it_asks(clause: Clause, setting: Setting) -> Clause:
    """The form of a request tips a close call. A command on a condition is at least asked about."""
    scores, asks = dict(clause.scores), [action for action, stance in setting.stances.items() if stance == Stance.ASKS]
    for action in (action for action in ACTIONS if action in asks):
        is_close = clause.label in (Aside.BACKGROUND, Aside.WITHDRAWAL) and scores[action] >= clause.confidence / 2
        is_close |= clause.label == Aside.CORRECTION and scores[action] >= 0.8 * clause.confidence
        is_no_duplicate = clause.label == Intent.DUPLICATE_CHARGE and not _OF_REPEATING.search(setting.message)
        if clause.label == Intent.DUPLICATE_CHARGE and BOTH_PAYMENTS.search(clause.text):
            is_close = action == Intent.REFUND_REQUEST
        if clause.label == Aside.ORDER_CANCELLATION and action == Intent.CANCEL_SUBSCRIPTION:
            is_close = bool(_OF_DELIVERIES.search(clause.text)) and not _OF_ORDERS.search(setting.message)
        if is_close or (is_no_duplicate and action == Intent.REFUND_REQUEST):
            clause = replace(clause, label=action, confidence=scores[action])
    if clause.label == Aside.WITHDRAWAL and Intent.REFUND_REQUEST in asks:
        scores[Intent.REFUND_REQUEST] = max(scores[Intent.REFUND_REQUEST], NOT_RULED_OUT)
    for action in (action for action in ACTIONS if setting.stances[action] in (Stance.MENTIONS, None)):
        is_unclear = action == Intent.CANCEL_SUBSCRIPTION and may_cancel_something_else(clause.text, setting.message)
        if is_commanded(action, clause.text) and not is_unclear:
            asks.append(action)
            scores[action] = max(scores[action], NOT_RULED_OUT)
    return as_a_refund_of_an_invoice(replace(clause, asks=tuple(asks), scores=scores))


def _with_what_it_refuses(clause: Clause, setting: Setting) -> Clause:
    if clause.label == Intent.REFUND_STATUS:  # "There is no refund on my statement" refuses nothing.
        return clause
    refuses = [action for action in ACTIONS if setting.stances[action] == Stance.REFUSES]
    if not refuses and clause.label == Intent.CANCEL_SUBSCRIPTION and FORBIDS_ENDING.match(clause.text):
        refuses = [Intent.CANCEL_SUBSCRIPTION]
    ends_a_plan = setting.stances[Intent.CANCEL_SUBSCRIPTION] == Stance.ASKS or _DONE_WITH_A_PLAN.search(clause.text)
    if not refuses and clause.label == Aside.REFUSAL and ends_a_plan:
        scores = {**clause.scores, Aside.REFUSAL: 0}
        return replace(clause, label=Intent.CANCEL_SUBSCRIPTION, confidence=UNSPOKEN, scores=scores)
    if not refuses and clause.label == Aside.REFUSAL and _AN_ULTIMATUM.match(clause.text):
        return replace(clause, label=Aside.BACKGROUND, scores={**clause.scores, Aside.REFUSAL: 0})
    if not refuses and clause.label == Aside.REFUSAL and clause.confidence >= SURE:
        refuses = [action for action in ACTIONS if setting.stances[action] == Stance.MENTIONS]
        refuses = refuses or [action for action, words in _WHAT_IS_REFUSED.items() if words.search(clause.text)][:1]
    if Intent.REFUND_REQUEST in refuses and _OF_THE_WHOLE.search(clause.text):
        refuses.remove(Intent.REFUND_REQUEST)  # "I don't want a full refund" may want a part.
    elif clause.label not in refuses:
        return replace(clause, refuses=tuple(refuses))
    return replace(clause, label=Aside.REFUSAL, confidence=1, refuses=tuple(refuses))


def _as_a_dispute(clause: Clause, setting: Setting) -> Clause:
    """The first row of the policy overrides all others, so these words need little support from the classifier."""
    chance = clause.scores[Intent.DISPUTE]
    claims_fraud = _UNAUTHORISED.search(clause.text) and CUES[Intent.REFUND_REQUEST].search(setting.message)
    is_plain = _BY_ANOTHER.search(clause.text) or _WILL_SUE.search(clause.text)
    if claims_fraud or is_plain or (_THREAT.search(clause.text) and chance >= 0.2):
        return replace(clause, label=Intent.DISPUTE, confidence=max(chance, SURE))
    return clause


def _as_a_question(clause: Clause, setting: Setting) -> Clause:
    label, scores = clause.label, clause.scores
    if label == Intent.CHARGE_QUESTION and _TWO_CHARGES.search(clause.text) and scores[Intent.DUPLICATE_CHARGE] >= 0.1:
        confidence = clause.chance_of(Intent.CHARGE_QUESTION, Intent.DUPLICATE_CHARGE)
        return replace(clause, label=Intent.DUPLICATE_CHARGE, confidence=confidence)
    if label == Intent.REFUND_STATUS and is_only_of_a_charge(clause.text, setting.message):
        confidence = clause.chance_of(label, Intent.CHARGE_QUESTION)
        return replace(clause, label=Intent.CHARGE_QUESTION, confidence=confidence, scores={**scores, label: 0})
    if not clause.is_sure and (meant := enquiry_in(clause, setting.message)):
        return replace(clause, label=meant, confidence=SURE, scores={**scores, label: 0})
    if label in ABOUT_A_CHARGE and not clause.is_sure and scores[Intent.CHARGE_QUESTION] >= 0.25:
        return replace(clause, label=Intent.CHARGE_QUESTION, confidence=clause.chance_of(*ABOUT_A_CHARGE))
    is_for_oneself = re.search(r"\b(i|me|my)\b", clause.text) and not _OF_RULES.search(setting.message)
    if label == Intent.REFUND_POLICY and is_for_oneself:  # It may want more than the rules.
        return replace(clause, confidence=min(clause.confidence, UNSPOKEN))
    return clause


def _with_grammars_support(clause: Clause, setting: Setting) -> Clause:
    """When two opinions agree, the doubt is no longer whether it is a request."""
    label, own = clause.label, clause.confidence
    if not isinstance(label, Intent) or setting.stances.get(label) != Stance.ASKS:
        return clause
    rivals = clause.chance_of(*(other for other in (*Intent, Aside.REFUSAL) if other != label))
    asides = clause.chance_of(Aside.BACKGROUND, Aside.WITHDRAWAL)
    return replace(clause, confidence=max(own, own / (own + rivals / 2 + asides / 4)))
