"""The reader with what a business has taught it: one more linear layer, whose output is added to the shipped one's."""

from collections.abc import Sequence

import numpy as np

from agents.triage.reader.classifier import Classifier
from agents.triage.reader.features import Array, Weights, word_terms


class TaughtClassifier(Classifier):
    """The layer holds its own labels and words, so it outlives a refit of the shipped reader."""

    def __init__(self, untaught: Classifier, layer: Weights, version: str) -> None:
        super().__init__(untaught.weights, untaught.embedder, f"{untaught.version} {version}")
        self._layer = layer
        self._term_rows = {term: row for row, term in enumerate(layer["terms"].tolist())}
        self._to_labels = np.equal.outer(layer["labels"], np.array(self.labels))

    def logits(self, clauses: Sequence[str]) -> Array:
        logits = super().logits(clauses)
        for row, clause in zip(logits, clauses, strict=True):
            terms, value = terms_in(clause, self._term_rows)
            added = value * self._layer["by_term"][terms].sum(axis=0)
            if self.embedder:
                added = added + self.embedder.embed(clause) @ self._layer["by_meaning"]
            row += added @ self._to_labels
        return logits


def terms_in(clause: str, rows: dict[str, int]) -> tuple[list[int], float]:
    """The rows of those that the layer knows, and the value of each. Unknown terms dilute the known."""
    terms = set(word_terms(clause))
    return sorted(rows[term] for term in terms if term in rows), max(len(terms), 1) ** -0.5
