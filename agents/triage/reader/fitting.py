"""Fitting three linear models: where clauses start, what a text says alone, and what it does in context."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from scipy.sparse import hstack
from scipy.special import log_softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from agents.contracts import Intent
from agents.language.embedding import Embedder
from agents.triage.reader.corpus import Example, Message
from agents.triage.reader.features import ANALYSERS, TOKEN, Array, Weights, context_features, gap_features

FOLDS = 4
# How far each view of a text is trusted before the context model, which calibrates the sum.
LEXICAL_TRUST, SEMANTIC_TRUST = 2.5, 0.5


def fit(lone: Sequence[Example], messages: Sequence[Message], embedder: Embedder | None) -> Weights:
    return _fit_gaps(messages) | _fit_labels([*messages, *([example] for example in lone)], embedder)


def _fit_gaps(messages: Sequence[Message]) -> Weights:
    rows, starts = [], []
    for sentence in (sentence for message in messages for sentence in _sentences(message)):
        tokens = [TOKEN.findall(clause) for clause in sentence]
        opening = set(accumulate(map(len, tokens)))
        flat = [token for clause in tokens for token in clause]
        for at, features in gap_features(flat):
            rows.append(features)
            starts.append(at in opening or (at - 1 in opening and not flat[at - 1][-1].isalnum()))
    counter = CountVectorizer(analyzer=list, min_df=3, binary=True)
    model = LogisticRegression(C=0.5, solver="liblinear", random_state=0).fit(counter.fit_transform(rows), starts)
    telling = np.abs(model.coef_[0]) > 0.02
    terms, factors = counter.get_feature_names_out()[telling], model.coef_[0][telling]
    return {"gap_terms": _packed(terms), "gap": factors.astype(np.float16), "gap_bias": model.intercept_}


def _sentences(message: Message) -> Iterator[list[str]]:
    """Each as its clauses. A short message also comes as one, with no punctuation, as some people type."""
    sentence = []
    for text, _ in message:
        sentence.append(text)
        if re.search(r"[.!?;\n]\W*$", text):
            yield sentence
            sentence = []
    yield sentence
    if 1 < len(message) <= 5:
        yield [re.sub(r"[,.!?;:](?!\d)", " ", text) for text, _ in message]


def _fit_labels(messages: Sequence[Message], embedder: Embedder | None) -> Weights:
    """The context model learns from scores of unseen messages. That is what calibrates its probabilities."""
    rows = [(number, *row) for number, message in enumerate(messages) for row in _texts_of(message)]
    numbers, texts, labels = np.array([row[0] for row in rows]), [row[1] for row in rows], [row[2] for row in rows]
    names = sorted({*labels} - {""})
    targets = np.array([names.index(label) if label else -1 for label in labels])
    weights: Weights = {"labels": np.array(names)}
    views = _views(texts, embedder, weights)

    unseen = np.zeros((len(rows), len(names)))
    for fold in range(FOLDS):
        held_out = numbers % FOLDS == fold
        for name, (factors, bias) in _fit_alone(views, targets, ~held_out).items():
            unseen[held_out] += views[name][held_out] @ factors + bias
    for name, (factors, bias) in _fit_alone(views, targets, targets >= 0).items():
        weights |= {name: _rounded(factors), f"{name}_bias": bias}

    scores = np.split(log_softmax(unseen, axis=1), np.flatnonzero(np.diff(numbers)) + 1)
    context = np.vstack(
        [
            context_features([text for text, _ in message], own[: len(message)], own[-1])
            for message, own in zip(messages, scores, strict=True)
        ]
    )
    clause_labels = [names.index(label) for message in messages for _, label in message]
    model = LogisticRegression(C=0.3, max_iter=400).fit(context, clause_labels)
    return weights | {"context": model.coef_.T.astype(np.float32), "context_bias": model.intercept_}


def _texts_of(message: Message) -> list[Example]:
    """Its clauses, and last the whole. That has a label if the message makes exactly one request."""
    clauses = [Example(" ".join(text.split()), label) for text, label in message]
    asked = {label for _, label in message} & {*Intent}
    whole = Example(" ".join(text for text, _ in clauses), asked.pop() if len(asked) == 1 else "")
    return [*clauses, whole] if len(clauses) > 1 else clauses


def _views(texts: list[str], embedder: Embedder | None, weights: Weights) -> dict[str, Any]:
    """This also adds the vocabularies to `weights`."""
    parts = []
    for name, analyse in ANALYSERS.items():
        vectoriser = TfidfVectorizer(analyzer=analyse, min_df=2, sublinear_tf=True)
        parts.append(vectoriser.fit_transform(texts))
        weights[f"{name}_terms"] = _packed(vectoriser.get_feature_names_out())
        weights[f"{name}_idf"] = vectoriser.idf_.astype(np.float16)
    return {"lexical": hstack(parts, format="csr")} | ({"semantic": embedder.embed_all(texts)} if embedder else {})


def _fit_alone(views: dict[str, Any], targets: Array, chosen: Array) -> dict[str, tuple[Array, Array]]:
    models = {
        "lexical": (LinearSVC(C=0.4, random_state=0), LEXICAL_TRUST),
        "semantic": (LogisticRegression(C=10, max_iter=300), SEMANTIC_TRUST),
    }
    chosen, fitted = chosen & (targets >= 0), {}
    for name, view in views.items():
        model, trust = models[name]
        model.fit(view[chosen], targets[chosen])
        fitted[name] = (trust * model.coef_.T, trust * model.intercept_)
    return fitted


def _rounded(factors: Array) -> Array:
    """To sixteenths, which changes no answer to speak of and lets the file compress."""
    return np.ascontiguousarray(np.round(factors * 16) / 16 + 0.0, dtype=np.float16)


def _packed(terms: Array) -> Array:
    return np.frombuffer("\n".join(terms).encode(), dtype=np.uint8)
