"""The reader with what a business has taught it: one more linear layer, whose output is added to the shipped one's.

Lessons may be wrong, and grammar does not know a business's words. So the layer has no say over what holds a request
back, and a refund or cancellation that it alone sees is confirmed with the customer first.
"""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import softmax

from agents.contracts import Intent
from agents.triage.reader.classifier import Classifier
from agents.triage.reader.clauses import ACTIONS, LIKELY, Aside
from agents.triage.reader.features import Array, Weights, word_terms
from agents.triage.reader.grouping import WAVERING
from agents.triage.reader.stance import Stance, stance_on
from agents.triage.reader.weighing import SURE_OF_AN_UNNAMED_ACTION

HOLDING_BACK = (Aside.REFUSAL, Aside.WITHDRAWAL, Aside.CORRECTION, Aside.EXCEPTION, Aside.NO, Aside.FOREIGN)
# How far teaching can raise the labels that lead to a proposal: in a message with any "no" in it, and in any other.
WARY_CEILINGS = dict.fromkeys([*ACTIONS, Intent.DUPLICATE_CHARGE, Aside.ORDER_CANCELLATION], LIKELY - 0.01)
CEILINGS = WARY_CEILINGS | dict.fromkeys(ACTIONS, SURE_OF_AN_UNNAMED_ACTION - 0.06)
_NEGATION = re.compile(r"\b(no|not|never|neither|nor|none|nothing|without|instead|rather)\b")


class TaughtClassifier(Classifier):
    """The layer holds its own labels and words, so it outlives a refit of the shipped reader."""

    def __init__(self, untaught: Classifier, layer: Weights, version: str) -> None:
        super().__init__(untaught.weights, untaught.embedder, f"{untaught.version} {version}", untaught.tuned)
        self._layer = Layer(layer, self.labels)

    def logits(self, clauses: Sequence[str]) -> Array:
        vectors = vectors_of(clauses, self)
        return self._layer.over(super().logits(clauses), clauses, vectors)


class Layer:
    def __init__(self, weights: Weights, labels: list[str]) -> None:
        self._weights, self._labels = weights, labels
        self._term_rows = {term: row for row, term in enumerate(weights["terms"].tolist())}
        self._to_labels = np.equal.outer(weights["labels"], np.array(labels))

    def over(self, untaught: Array, clauses: Sequence[str], vectors: Array) -> Array:
        """The logits of one message's clauses, from the shipped reader's."""
        if not clauses:
            return untaught
        held = holds_back(clauses, untaught, self._labels)
        is_wary = held.any() or any(map(_NEGATION.search, clauses))
        rules_out_an_action = any(_takes(clause, *Stance) for clause in compress(clauses, held))
        if rules_out_an_action or (is_wary and any(_takes(clause, Stance.ASKS) for clause in clauses)):
            return untaught  # Grammar has a say here, and what it makes of a "no" depends on the other clauses.
        terms = (terms_in(clause, self._term_rows) for clause in clauses)
        by_term = [value * self._weights["by_term"][rows].sum(axis=0) for rows, value in terms]
        added = (by_term + vectors @ self._weights["by_meaning"]) @ self._to_labels
        before, after = softmax(untaught, axis=1), softmax(untaught + added, axis=1)
        for label, ceiling in (WARY_CEILINGS if is_wary else CEILINGS).items():
            at = self._labels.index(label)
            capped = np.minimum(after[:, at], np.maximum(before[:, at], ceiling))
            after[:, self._labels.index(Aside.BACKGROUND)] += after[:, at] - capped
            after[:, at] = capped
        return np.where(held[:, None], untaught, np.log(after + 1e-12))


def holds_back(clauses: Sequence[str], untaught: Array, labels: list[str]) -> Array:
    """For each clause, whether the shipped reader finds that it may refuse, amend or take back something."""
    chances = softmax(untaught, axis=1)[:, np.isin(labels, HOLDING_BACK)].sum(axis=1)
    held: Array = (chances >= WAVERING) | np.array([_takes(clause, Stance.REFUSES) for clause in clauses])
    return held


def vectors_of(clauses: Sequence[str], classifier: Classifier) -> Array:
    embedder = classifier.embedder
    return np.array([embedder.embed(clause) if embedder else [] for clause in clauses], dtype=np.float32)


def terms_in(clause: str, rows: dict[str, int]) -> tuple[list[int], float]:
    """The rows of those that the layer knows, and the value of each. Unknown terms dilute the known."""
    terms = set(word_terms(clause))
    return sorted(rows[term] for term in terms if term in rows), max(len(terms), 1) ** -0.5


def _takes(clause: str, *stances: Stance) -> bool:
    return any(stance_on(action, clause, clause) in stances for action in ACTIONS)
