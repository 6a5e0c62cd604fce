"""The embedding model, fine-tuned on the examples. In one pass it labels each clause and tags each word.

What ships is a patch to the bytes of the model's file, and two linear heads. `make reader` makes them.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from agents.contracts import Fate
from agents.language.embedding import Embedder, Encoder
from agents.triage.reader.features import TOKEN, Array

# About the longest of the examples. A longer message is read in windows.
WINDOW = 200
MAX_TOKENS_OF_A_WORD = 6
# A word is outside every phrase, opens one, or goes on with one.
TAGS: list[tuple[Fate | None, bool]] = [(None, False), *((fate, opens) for fate in Fate for opens in (True, False))]


class Heard(NamedTuple):
    logits: Array  # A row for each clause.
    words: list[str]  # Empty if the message took several windows, as a thing's fate may turn on any part of it.
    tags: Array  # For each word, the chance of each of `TAGS`.


class Encoded(NamedTuple):
    tokens: list[int]
    clauses: list[tuple[int, int]]  # Where each starts and ends among the tokens.
    words: list[int]  # The first token of each.


def encoded(clauses: Sequence[Sequence[str]], embedder: Embedder) -> Encoded:
    """Each clause comes as its words. Tuning and reading both come here, so they cannot drift apart."""
    pieces = [_tokens_of(word, embedder) for clause in clauses for word in clause]
    starts = list(accumulate(map(len, pieces), initial=1))
    bounds = [starts[at] for at in accumulate(map(len, clauses), initial=0)]
    opening, closing = embedder.tokens("")
    return Encoded([opening, *(token for own in pieces for token in own), closing], [*pairwise(bounds)], starts[:-1])


class Tuned:
    def __init__(self, embedder: Embedder, weights: Mapping[str, Array]) -> None:
        self._embedder, self._heads = embedder, {name: weights[name] for name in weights if name != "patch"}
        with NamedTemporaryFile(suffix=".onnx") as file:  # Given bytes, the runtime would keep a copy of them.
            (np.fromfile(embedder.file, dtype=np.uint8) + weights["patch"]).tofile(file.name)
            self._encoder = Encoder(Path(file.name))
        self.hear = lru_cache(maxsize=256)(self._hear)

    def _hear(self, clauses: tuple[str, ...]) -> Heard:
        windows = [self._hear_at_once(window) for window in self._windows(clauses)]
        if len(windows) == 1:
            return windows[0]
        return Heard(np.vstack([window.logits for window in windows]), [], np.zeros((0, len(TAGS))))

    def _windows(self, clauses: Sequence[str]) -> Iterator[list[list[str]]]:
        window: list[list[str]] = []
        room = WINDOW
        for clause in clauses:
            words = TOKEN.findall(clause) or ["."]
            sizes = list(accumulate(len(_tokens_of(word, self._embedder)) for word in words))
            if sizes[-1] > room:
                yield from [window] if window else ()
                window, room = [], WINDOW
            window.append([word for word, size in zip(words, sizes, strict=True) if size <= WINDOW])
            room -= sizes[-1]
        yield window

    def _hear_at_once(self, clauses: list[list[str]]) -> Heard:
        text, heads = encoded(clauses, self._embedder), self._heads
        states = self._encoder.states(text.tokens)
        logits = np.array([states[start:end].mean(axis=0) for start, end in text.clauses]) @ heads["clause"]
        tags = softmax(states[text.words] @ heads["word"] + heads["word_bias"], axis=1)
        return Heard(logits + heads["clause_bias"], [word for clause in clauses for word in clause], tags)


@lru_cache(maxsize=8192)
def _tokens_of(word: str, embedder: Embedder) -> list[int]:
    return embedder.tokens(word)[1:-1][:MAX_TOKENS_OF_A_WORD] or _tokens_of(".", embedder)
