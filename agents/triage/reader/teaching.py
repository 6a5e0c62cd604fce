"""Fitting the taught layer to a business's own messages, and measuring what that does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from agents.contracts import Intent
from agents.triage.reader.classifier import Classifier
from agents.triage.reader.clauses import Aside
from agents.triage.reader.features import Array, Weights, word_terms
from agents.triage.reader.labelling import label_clauses
from agents.triage.reader.local import cut, reading_of
from agents.triage.reader.taught import Layer, holds_back, terms_in, vectors_of
from agents.triage.reading import SURE

MAX_TERMS = 8000
# Weak enough that one correction can overturn a confident reading of that very message.
PENALTY = 0.06
MAX_STEPS = 60


class Lesson(NamedTuple):
    text: str
    intent: Intent | None  # What the message mainly asks for, if anything.


@dataclass(frozen=True, eq=False)
class Studied:
    """A lesson with all that is slow worked out once: its clauses, their embeddings and their untaught scores."""

    lesson: Lesson
    sentences: list[list[str]]
    clauses: list[str]
    vectors: Array
    logits: Array
    targets: Array  # The chances that each clause should have.
    gist: str  # The clause that makes the request.


class Outcome(NamedTuple):
    wanted: Intent | None
    found: Intent | None
    is_confident: bool


def study(lesson: Lesson, untaught: Classifier) -> Studied | None:
    """None for a message that has no words, or is too long to read."""
    sentences = cut(lesson.text, untaught) or []
    if not (clauses := [clause for sentence in sentences for clause in sentence]):
        return None
    logits = untaught.logits(clauses)
    targets, gist = _targets(lesson, clauses, logits, untaught.labels)
    return Studied(lesson, sentences, clauses, vectors_of(clauses, untaught), logits, targets, gist)


def fit_layer(lessons: Sequence[Studied], anchors: Sequence[Studied], labels: list[str]) -> Weights:
    """One clause of each lesson moves to its intent. All others, and the anchors, are held where they were."""
    everything = [*lessons, *anchors]
    counts = Counter(term for one in lessons for clause in one.clauses for term in dict.fromkeys(word_terms(clause)))
    terms = [term for term, _ in counts.most_common(MAX_TERMS)]
    sparse = _term_matrix([clause for one in everything for clause in one.clauses], terms)
    dense, offsets = np.vstack([one.vectors for one in everything]), np.vstack([one.logits for one in everything])
    targets = np.vstack([*(one.targets for one in lessons), *(softmax(a.logits, axis=1) for a in anchors)])

    def loss(flat: Array) -> tuple[float, Array]:
        by_term, by_meaning = np.split(flat.reshape(-1, len(labels)), [len(terms)])
        logs = log_softmax(offsets + sparse @ by_term + dense @ by_meaning.astype(np.float32), axis=1)
        errors = np.exp(logs) - targets
        gradient = np.vstack([sparse.T @ errors, dense.T @ errors.astype(np.float32)]).ravel()
        return PENALTY / 2 * flat @ flat - (targets * logs).sum(), gradient + PENALTY * flat

    start = np.zeros((len(terms) + dense.shape[1]) * len(labels))
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": MAX_STEPS, "maxcor": 5}).x
    by_term, by_meaning = np.split(fitted.reshape(-1, len(labels)).astype(np.float32), [len(terms)])
    return {
        "labels": np.array(labels),
        "terms": np.array(terms, dtype=str),
        "by_term": by_term,
        "by_meaning": by_meaning,
    }


def outcomes(lessons: Sequence[Studied], weights: Weights | None, untaught: Classifier) -> list[Outcome]:
    """How the whole reader, grammar included, does on each with this layer."""
    layer, found = Layer(weights, untaught.labels) if weights else None, []
    for one in lessons:
        logits = layer.over(one.logits, one.clauses, one.vectors) if layer else one.logits
        clauses = label_clauses(one.sentences, untaught, logits)
        main = reading_of(clauses, message_id=0, sent_at=datetime.now(UTC)).main_request
        intent, confidence = (main.intent, main.confidence) if main else (None, 0)
        found.append(Outcome(one.lesson.intent, intent, confidence >= SURE))
    return found


def _targets(lesson: Lesson, clauses: list[str], logits: Array, labels: list[str]) -> tuple[Array, str]:
    """The clause that makes the request is the one most like it, and most like a request of any kind."""
    chances, free = softmax(logits, axis=1), ~holds_back(clauses, logits, labels)
    wanted, asking = labels.index(lesson.intent or Aside.BACKGROUND), chances[:, np.isin(labels, [*Intent])].sum(1)
    lengths = np.array([min(len(clause.split()), 12) for clause in clauses])
    likeness = 2 * chances[:, wanted] * bool(lesson.intent) + asking + lengths / 100
    gist = int(np.argmax(likeness))
    chosen = np.arange(len(clauses)) == gist if lesson.intent else asking > 0.2
    chances[chosen & free] = np.eye(len(labels))[wanted]
    return chances, clauses[gist]


def _term_matrix(clauses: list[str], terms: list[str]) -> csr_array:
    rows = {term: row for row, term in enumerate(terms)}
    found = [terms_in(clause, rows) for clause in clauses]
    values = [value for columns, value in found for _ in columns]
    starts = np.cumsum([0, *(len(columns) for columns, _ in found)])
    return csr_array((values, [at for columns, _ in found for at in columns], starts), shape=(len(clauses), len(terms)))
