"""The fitted reader: it cuts sentences into clauses, and gives each clause a probability for each label."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from agents.language.embedding import Embedder
from agents.language.words import words_of
from agents.triage.reader.features import ANALYSERS, TOKEN, Array, Weights, context_features, gap_features
from agents.triage.reader.tuned import Tuned
from agents.triage.reader.vocabulary import Vocabulary

Scores = dict[str, float]
MAX_GIST_LENGTH = 600
# The linear models have the rest. The two err on different clauses, so together they beat either.
SHARE_OF_THE_TUNED = 0.6


class Classifier:
    def __init__(self, weights: Weights, embedder: Embedder | None, version: str, tuned: Tuned | None = None) -> None:
        self.weights, self.embedder, self.version, self.tuned = weights, embedder, version, tuned
        self.labels: list[str] = weights["labels"].tolist()
        self._gaps = Vocabulary(weights["gap_terms"])
        self._idf = np.concatenate([weights[f"{name}_idf"] for name in ANALYSERS]).astype(np.float32)
        self._terms: dict[str, Vocabulary] = {}
        for name in ANALYSERS:
            self._terms[name] = Vocabulary(weights[f"{name}_terms"], first_row=sum(map(len, self._terms.values())))

    def cut(self, sentence: str) -> list[str]:
        """Each clause keeps the conjunction that opens it."""
        tokens, bias = list(TOKEN.finditer(sentence)), float(self.weights["gap_bias"][0])
        starts = [
            tokens[at].start()
            for at, features in gap_features([token[0] for token in tokens])
            if bias + self.weights["gap"][self._gaps.rows(features)].sum(dtype=float) > 0
        ]
        clauses = (sentence[start:end].strip() for start, end in pairwise([0, *starts, len(sentence)]))
        return [clause for clause in clauses if words_of(clause)]

    def score(self, clauses: Sequence[str], logits: Array | None = None) -> list[Scores]:
        """For the clauses of one message, in order."""
        rows = self.logits(clauses) if logits is None else logits
        return [dict(zip(self.labels, softmax(row).tolist(), strict=True)) for row in rows]

    def logits(self, clauses: Sequence[str]) -> Array:
        if not clauses:
            return np.zeros((0, len(self.labels)))
        own = np.array([self._alone(clause) for clause in clauses])
        whole = self._alone(" ".join(clauses)[:MAX_GIST_LENGTH]) if len(clauses) > 1 else own[0]
        logits: Array = context_features(clauses, own, whole) @ self.weights["context"] + self.weights["context_bias"]
        if self.tuned:
            logits += SHARE_OF_THE_TUNED * (self.tuned.hear(tuple(clauses)).logits - logits)
        return logits

    def knows(self, word: str) -> bool:
        return bool(self._terms["words"].rows([word]).size)

    def _alone(self, text: str) -> Array:
        logits: Array = self.weights["lexical_bias"]
        for name, analyse in ANALYSERS.items():
            rows, counts = np.unique(self._terms[name].rows(analyse(text)), return_counts=True)
            if len(rows):
                tf_idf = (1 + np.log(counts)) * self._idf[rows]
                logits = logits + tf_idf / np.linalg.norm(tf_idf) @ self.weights["lexical"][rows]
        if self.embedder and "semantic" in self.weights:
            logits = logits + self.embedder.embed(text) @ self.weights["semantic"] + self.weights["semantic_bias"]
        shifted = logits - logits.max()  # By hand, as SciPy's takes ten times as long on so few values.
        scores: Array = shifted - np.log(np.exp(shifted).sum())
        return scores
