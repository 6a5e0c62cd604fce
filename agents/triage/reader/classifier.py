"""Labels a clause, with two linear models fitted on `examples/`: one on words, one on embeddings."""

import hashlib
import logging
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from scipy.sparse import hstack
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from agents.language.embedding import Embedder, load_embedder
from agents.language.words import normalise

logger = logging.getLogger(__name__)
EXAMPLES = Path(__file__).parent / "examples"
VECTORISERS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"[^\W\d]+|\d+|[$€£¥#]", "sublinear_tf": True},
    "letters": {"analyzer": "char_wb", "ngram_range": (3, 5), "min_df": 2, "sublinear_tf": True},
}
Weights = dict[str, NDArray[Any]]
Scores = dict[str, float]
_loading = threading.Lock()


class Classifier:
    def __init__(self, weights: Weights, embedder: Embedder | None) -> None:
        self.weights, self.embedder = weights, embedder
        self.labels: list[str] = weights["labels"].tolist()
        self.vectorisers = []
        for name, options in VECTORISERS.items():
            vectoriser = TfidfVectorizer(vocabulary=weights[f"{name}_terms"].tolist(), **options)
            vectoriser.idf_ = weights[f"{name}_idf"]
            self.vectorisers.append(vectoriser)

    def score(self, texts: list[str]) -> list[Scores]:
        """For each normalised text, a probability for each label."""
        if not texts:
            return []
        features = hstack([vectoriser.transform(texts) for vectoriser in self.vectorisers], format="csr")
        logits = features @ self.weights["lexical"] + self.weights["lexical_bias"]
        if self.embedder:
            vectors = np.array([self.embedder.embed(text) for text in texts])
            logits = 0.5 * logits + 0.5 * (vectors @ self.weights["semantic"] + self.weights["semantic_bias"])
        return [dict(zip(self.labels, row.tolist(), strict=True)) for row in softmax(logits, axis=1)]


def load_classifier() -> Classifier:
    embedder = load_embedder()
    with _loading:
        return _load(embedder)


@cache
def _load(embedder: Embedder | None) -> Classifier:
    """Fitting takes seconds, so the weights are kept, under a name that changes with all that they depend on."""
    examples = [
        (normalise(line), file.stem)
        for file in sorted(EXAMPLES.glob("*.txt"))
        for line in file.read_text("utf-8").splitlines()
    ]
    recipe = repr((examples, embedder and embedder.identity, Path(__file__).read_bytes()))
    path = settings.CACHE_DIR / f"reader-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as stored:
        return Classifier(dict(stored), embedder)
    weights = _fit(examples, embedder)
    with suppress(OSError):  # Without a writable cache, each start fits again.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            np.savez(file, allow_pickle=False, **weights)
        Path(file.name).replace(path)
    return Classifier(weights, embedder)


def _fit(examples: list[tuple[str, str]], embedder: Embedder | None) -> Weights:
    logger.info("Fitting the reader on %d examples. This happens once.", len(examples))
    texts, labels = [text for text, _ in examples], [label for _, label in examples]
    weights: Weights = {"labels": np.unique(labels)}
    lexical = []
    for name, options in VECTORISERS.items():
        vectoriser = TfidfVectorizer(**options)
        lexical.append(vectoriser.fit_transform(texts))
        weights |= {f"{name}_terms": vectoriser.get_feature_names_out().astype(str), f"{name}_idf": vectoriser.idf_}
    features = {"lexical": hstack(lexical, format="csr")}
    if embedder:
        features["semantic"] = np.array([embedder.embed(text) for text in tqdm(texts, unit=" examples", disable=None)])
    for name, matrix in features.items():
        model = LogisticRegression(C=30, max_iter=300).fit(matrix, labels)
        weights |= {name: np.ascontiguousarray(model.coef_.T), f"{name}_bias": model.intercept_}
    return weights
