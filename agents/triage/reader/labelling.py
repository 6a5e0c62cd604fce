"""What each clause of a message does: the classifier's opinion, held against grammar's."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from agents.contracts import Intent
from agents.language.words import words_of
from agents.triage.reader.classifier import Classifier, Scores
from agents.triage.reader.features import Array
from agents.triage.reader.stance import (
    A_PLAN,
    CUES,
    Stance,
    is_a_request,
    may_cancel_something_else,
    one_action_each,
    respelt,
    stance_on,
)
from agents.triage.reading import SURE

# A guess stays just under the confidence at which triage acts, so it is confirmed first.
UNSPOKEN = SURE - 0.01
LIKELY = 0.5
# What the classifier must reach to propose when the clause asks in words of its own, and does not name the action.
SURE_OF_AN_UNNAMED_ACTION = 0.85
ACTIONS = (Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION)
# The first row of the policy overrides all others, so these words need little support from the classifier.
_THREAT = re.compile(
    r"\b(charge.?back|lawyers?|attorney|solicitor|legal action|small claims|sue you|fraud\w*|stolen card"
    r"|(will|or|to) (\w+ ){0,3}(my|the) (bank|card (company|issuer)) (\w+ )?(reverse|dispute))\b"
)
MIN_FOREIGN_WORDS = 4


class Aside(StrEnum):
    """What a clause does when it is none of the intents."""

    BACKGROUND = auto()
    COMPLAINT = auto()
    SATISFIED = auto()
    EXCEPTION = auto()
    REFUSAL = auto()
    WITHDRAWAL = auto()
    CORRECTION = auto()
    ADDITION = auto()
    REFERENCE = auto()
    YES = auto()
    NO = auto()
    THANKS = auto()
    FOREIGN = auto()
    ORDER_CANCELLATION = auto()  # Worked as a refund, which a person decides on.


Label = Intent | Aside
LABELS: dict[str, Label] = {label.value: label for label in (*Intent, *Aside)}


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: int
    label: Label
    confidence: float
    refuses: tuple[Intent, ...] = ()
    asks: tuple[Intent, ...] = ()  # By grammar alone.
    is_spelt_out: bool = False  # Grammar and classifier agree that it asks for the action that is its label.
    scores: Scores = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_sure(self) -> bool:
        """Whether this is a request that triage would act on."""
        return (isinstance(self.label, Intent) or self.label == Aside.ORDER_CANCELLATION) and self.confidence >= SURE

    def chance_of(self, *labels: Label) -> float:
        return max(sum(self.scores.get(label, 0) for label in labels), self.confidence * (self.label in labels))


def cut_into_clauses(sentences: list[str], classifier: Classifier) -> list[list[str]]:
    def mended(word: re.Match[str]) -> str:
        return respelt(word[0], is_known=classifier.knows(word[0]))

    cut = (classifier.cut(re.sub(r"\b[a-z]{4,14}\b", mended, sentence)) for sentence in sentences)
    return [[part for clause in clauses for part in one_action_each(clause)] for clauses in cut]


def label_clauses(sentences: list[list[str]], classifier: Classifier, logits: Array | None = None) -> list[Clause]:
    """Each sentence comes as its clauses. `logits` stands in for the classifier's own."""
    placed = [(text, number) for number, clauses in enumerate(sentences) for text in clauses]
    texts = [text for text, _ in placed]
    message, wholes = " ".join(texts), [" ".join(clauses) for clauses in sentences]
    return [
        Clause(text, number, Aside.FOREIGN, 1)
        if _is_foreign(text, message, scores, classifier)
        else _label(text, number, wholes[number], message, scores)
        for (text, number), scores in zip(placed, classifier.score(texts, logits), strict=True)
    ]


def _is_foreign(text: str, message: str, scores: Scores, classifier: Classifier) -> bool:
    """The examples hold a few languages. Any other shows by its unknown words."""
    words = [word for word in words_of(text) if word.isalpha()]
    strange = [word for word in words if not classifier.knows(word)]
    if sum(not letter.isascii() for letter in "".join(strange)) > max(len("".join(words)) / 2, 3):
        return True
    is_long_enough = len(words) >= MIN_FOREIGN_WORDS or text == message
    mostly_strange = len(strange) >= max(0.8 * len(words), MIN_FOREIGN_WORDS)
    return mostly_strange or (is_long_enough and scores[Aside.FOREIGN] >= LIKELY)


def _label(text: str, number: int, sentence: str, message: str, scores: Scores) -> Clause:
    stances = {action: stance_on(action, text, sentence) for action in CUES}
    name = max(scores, key=scores.__getitem__)
    label, confidence = LABELS[name], scores[name]
    refuses = _refused(label, stances, text)
    if label in refuses:
        label, confidence = Aside.REFUSAL, 1
    elif _THREAT.search(text) and scores[Intent.DISPUTE] >= 0.2:
        label, confidence = Intent.DISPUTE, max(scores[Intent.DISPUTE], SURE)
    elif label == Aside.FOREIGN:
        label = Aside.BACKGROUND  # Too short to matter: a name, or "merci".
    elif isinstance(label, Intent) and stances.get(label) == Stance.ASKS:
        # Two opinions agree, so the doubt is no longer whether it is a request.
        rivals = sum(scores[other] for other in (*Intent, Aside.WITHDRAWAL, Aside.REFUSAL) if other != label)
        confidence = max(confidence, confidence / (confidence + rivals / 2 + scores[Aside.BACKGROUND] / 2))
    asks = tuple(action for action, stance in stances.items() if stance == Stance.ASKS)
    return settled(Clause(text, number, label, confidence, refuses, asks, scores=scores), sentence, message)


def settled(clause: Clause, sentence: str, message: str) -> Clause:
    """Whether an action is spelt out. A cancellation that is not becomes a guess, as there is nothing to show first."""
    action, text = clause.label, clause.text
    if not isinstance(action, Intent) or action not in ACTIONS:
        return clause
    stance, is_unnamed_request = stance_on(action, text, sentence), is_a_request(text, sentence)
    is_unnamed_request &= stance is None and clause.confidence >= SURE_OF_AN_UNNAMED_ACTION
    if action == Intent.REFUND_REQUEST:
        return replace(clause, is_spelt_out=clause.is_sure and (stance == Stance.ASKS or is_unnamed_request))
    asks = stance == Stance.ASKS or (is_unnamed_request and A_PLAN.search(message))
    if clause.is_sure and asks and not may_cancel_something_else(text, message):
        return replace(clause, is_spelt_out=True)
    return replace(clause, confidence=min(clause.confidence, UNSPOKEN))


def _refused(label: Label, stances: dict[Intent, Stance | None], text: str) -> tuple[Intent, ...]:
    if label == Intent.REFUND_STATUS:  # "There is no refund on my statement" refuses nothing.
        return ()
    refused = tuple(action for action in ACTIONS if stances[action] == Stance.REFUSES)
    if refused or label != Aside.REFUSAL:
        return refused
    named = tuple(action for action in ACTIONS if stances[action] == Stance.MENTIONS)
    return named or ((Intent.CANCEL_SUBSCRIPTION,) if A_PLAN.search(text) else ())
