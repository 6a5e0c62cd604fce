"""What each clause of a message does, from the classifier's scores and the clause's stance."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from agents.contracts import Intent
from agents.triage.reader.classifier import Scores, load_classifier
from agents.triage.reader.clauses import clauses_of, is_a_restriction, is_an_addition, is_an_exception
from agents.triage.reader.stance import CUES, Stance, cancels_a_subscription, cancels_something_else, respelt, stance_on
from agents.triage.reading import SURE

# A request that is not spelt out stays just under the confidence at which triage acts, so it is confirmed first.
UNSPOKEN = SURE - 0.01
CUE_WEIGHTS = {Stance.ASKS: 6, Stance.WONDERS: 1}
ACTIONS = (Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION)
QUESTION_ABOUT = {Intent.REFUND_REQUEST: Intent.REFUND_POLICY, Intent.CANCEL_SUBSCRIPTION: Intent.SUBSCRIPTION_QUESTION}
MAX_WHOLE_MESSAGE_LENGTH = 400
_NOT_WANTED = re.compile(r"\b(not|no longer) (\w+ )?(want|need|asking|looking)\b|\bno need\b")
# The first row of the policy overrides all others, so these words count whatever the classifier thinks.
_THREAT = re.compile(
    r"\b(charge.?back|lawyers?|attorney|solicitor|legal action|small claims|sue you|fraud\w*|stolen card"
    r"|unauthori[sz]ed|(will|or|to) (\w+ ){0,3}(my|the) (bank|card (company|issuer)) (\w+ )?(reverse|dispute))\b"
)
_REPEATED = re.compile(
    r"\b(twice|double\w*|duplicat\w+|2x|x2|(two|2) (\w+ )?(times|charges|payments|debits|transactions))\b"
    r"|\b(?P<amount>\d+[.,]\d\d)\b.{1,40}\b(?P=amount)\b"  # One amount, twice over.
)
_MONEY_BACK = re.compile(
    r"\b(refund\w*|reimburs\w+|return\w*|back|money|funds|credit\w*|revers\w+|repa\w+|approv\w+)\b"
)
_PAYMENT = re.compile(r"\b(charg|pa(y|id)|bill|debit|deduct|transaction|money|amount|t(ook|aken)|statement)|[$€£¥]")
_CANCELS_A_REQUEST = re.compile(r"\bcancel (?:\w+ ){0,2}?(refund|return|cancellation|request|ticket)\b")
_UNDOES = {"refund": Intent.REFUND_REQUEST, "return": Intent.REFUND_REQUEST, "cancellation": Intent.CANCEL_SUBSCRIPTION}


class Aside(StrEnum):
    """What a clause does when it asks for nothing. All but the last two are labels of the classifier."""

    BACKGROUND = auto()
    COMPLAINT = auto()
    SATISFIED = auto()
    REFERENCE = auto()
    WITHDRAWAL = auto()
    YES = auto()
    NO = auto()
    EXCEPTION = auto()
    REFUSAL = auto()


Label = Intent | Aside
LABELS: dict[str, Label] = {label.value: label for label in (*Intent, *Aside)}


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: int
    label: Label
    confidence: float
    refuses: tuple[Intent, ...] = ()

    @property
    def is_sure(self) -> bool:
        """Whether this is a request that triage would act on."""
        return isinstance(self.label, Intent) and self.confidence >= SURE


def label_clauses(sentences: list[str]) -> list[Clause]:
    sentences = [respelt(sentence) for sentence in sentences]
    split = [clauses_of(sentence) for sentence in sentences]
    texts = list(dict.fromkeys(sentences + [clause for clauses in split for clause in clauses]))
    scores = dict(zip(texts, load_classifier().score(texts), strict=True))
    message = " ".join(sentences)
    labelled = []
    for number, (sentence, parts) in enumerate(zip(sentences, split, strict=True)):
        clauses = [_label(text, number, sentence, message, scores[text]) for text in parts]
        if len(clauses) > 1 and not any(clause.refuses for clause in clauses):
            clauses = _with_the_whole(clauses, _label(sentence, number, sentence, message, scores[sentence]))
        labelled += clauses + [other for clause in clauses for other in _also_asked(clause, sentence)]
    plain = not any(c.is_sure or c.refuses or c.label in (Aside.WITHDRAWAL, Aside.COMPLAINT) for c in labelled)
    if plain and len(sentences) > 1 and len(message) <= MAX_WHOLE_MESSAGE_LENGTH:
        return _with_the_whole(labelled, _label(message, 0, message, message, load_classifier().score([message])[0]))
    return labelled


def _also_asked(clause: Clause, sentence: str) -> list[Clause]:
    """A clause has one label. A second action that it spells out is asked about, and not dropped."""
    others = [action for action in ACTIONS if action != clause.label] if clause.label in ACTIONS else []
    asked = [action for action in others if stance_on(action, clause.text, sentence) == Stance.ASKS]
    return [replace(clause, label=action, confidence=UNSPOKEN) for action in asked]


def _with_the_whole(parts: list[Clause], whole: Clause) -> list[Clause]:
    """Some requests show only in the whole: "I cancelled, but you still took my money"."""
    if not whole.is_sure or any(clause.label in ACTIONS for clause in (whole, *parts)):
        return parts
    sure = [part for part in parts if part.is_sure and part.label != Intent.OTHER]
    if sure and (whole.label == Intent.OTHER or whole.confidence <= max(part.confidence for part in sure)):
        return parts
    return [whole, *(part for part in parts if part.is_sure and part.confidence >= 0.8 and part.label != whole.label)]


def _label(text: str, number: int, sentence: str, message: str, scores: Scores) -> Clause:
    stances = {action: stance_on(action, text, sentence) for action in CUES}
    if (undone := _CANCELS_A_REQUEST.search(text)) and stances[Intent.CANCEL_SUBSCRIPTION] == Stance.ASKS:
        return Clause(text, number, Aside.WITHDRAWAL, 1, (_UNDOES[undone[1]],) if undone[1] in _UNDOES else ())
    refuses = tuple(action for action, stance in stances.items() if stance == Stance.REFUSES)
    if refuses and Stance.ASKS not in stances.values():
        return Clause(text, number, Aside.REFUSAL, 1, refuses)
    if is_an_exception(text) and (text != sentence or re.match(r"(but )?(not|except) (the|my|for)\b", text)):
        return Clause(text, number, Aside.EXCEPTION, 1)
    if is_an_addition(text) or is_a_restriction(text):
        return Clause(text, number, Aside.REFERENCE, 1)

    scores = _weighed(scores, text, message, stances)
    name = max(scores, key=scores.__getitem__)
    label, confidence = LABELS[name], scores[name] / sum(scores.values())
    if label == Intent.CANCEL_SUBSCRIPTION and (
        cancels_something_else(text) or (not stances[Intent(label)] and confidence < 0.8)
    ):
        label = Intent.OTHER  # An order, or a change of plan: a person's job either way.
    elif label in ACTIONS:
        has_object = label == Intent.REFUND_REQUEST or cancels_a_subscription(text, message)
        if stances[Intent(label)] != Stance.ASKS or not has_object:
            confidence = min(confidence, UNSPOKEN)
    return Clause(text, number, label, confidence, refuses)


def _weighed(scores: Scores, text: str, message: str, stances: dict[Intent, Stance | None]) -> Scores:
    """Move probability towards what the grammar shows, and away from what it rules out."""
    scores = dict(scores)

    def move(source: Label, destination: Label) -> None:
        scores[destination] += scores[source]
        scores[source] = 0

    for action, stance in stances.items():
        if stance in CUE_WEIGHTS:
            scores[action] *= CUE_WEIGHTS[stance]
        elif stance:
            move(
                action, QUESTION_ABOUT.get(action, Aside.BACKGROUND) if stance == Stance.SUPPOSES else Aside.BACKGROUND
            )
    if _REPEATED.search(text):
        move(Intent.CHARGE_QUESTION, Intent.DUPLICATE_CHARGE)
    elif not _PAYMENT.search(message) and not _REPEATED.search(message):
        move(Intent.DUPLICATE_CHARGE, Aside.BACKGROUND)
    if not _MONEY_BACK.search(message):
        move(Intent.REFUND_STATUS, Intent.CHARGE_QUESTION if "pay" in text else Aside.BACKGROUND)
    elif re.search(r"\b(my|the) (money|refund)\b", text):
        move(Intent.ORDER_STATUS, Intent.REFUND_STATUS)
    if _NOT_WANTED.search(text) and not re.search(r"\b(bot|robot|machine|automat\w+)\b", text):
        for intent in set(Intent) - {Intent.CANCEL_SUBSCRIPTION, Intent.DISPUTE, Intent.OTHER}:
            move(intent, Aside.BACKGROUND)
    if _THREAT.search(text):
        scores[Intent.DISPUTE] += 4 * sum(scores.values())
    return scores
