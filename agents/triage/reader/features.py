"""What the reader's linear models see. Fitting and reading both come here, so they cannot drift apart."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.language.words import AUXILIARIES, DETERMINERS, LINKS, PRONOUNS, VERBS

Array = NDArray[Any]
Weights = dict[str, Array]
TOKEN = re.compile(r"[$€£¥#]?\w+(?:[.,/'-]\w+)*|[^\w\s]")
# Below this, one probability is no more telling than another.
LEAST_LOG_PROBABILITY = -7
_WORD_CLASSES = {"aux": AUXILIARIES, "verb": VERBS, "det": DETERMINERS, "pron": PRONOUNS, "link": LINKS}


def word_terms(text: str) -> list[str]:
    words = ["^", *re.findall(r"[^\W\d]+|0|[$€£¥#?]", re.sub(r"\d+", "0", text))]
    return [*words[1:], *map(" ".join, pairwise(words))]


def letter_terms(text: str) -> list[str]:
    """These survive misspelling."""
    padded = [f" {word} " for word in re.findall(r"[^\W\d]+", text)]
    return [word[at : at + size] for word in padded for size in (3, 4, 5) for at in range(len(word) - size + 1)]


ANALYSERS: dict[str, Callable[[str], list[str]]] = {"words": word_terms, "letters": letter_terms}


def gap_features(tokens: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """For each word but the first, what may show that a clause starts there."""
    words = ["^"] * 3 + [re.sub(r"\d+", "0", token) for token in tokens] + ["$"] * 5
    kinds = [_kind(word) for word in words]
    verbs = [kind in ("aux", "verb", "ed") for kind in kinds]
    for at in range(4, len(tokens) + 3):
        if not words[at][-1].isalnum():
            continue
        sides = f"{any(verbs[max(at - 8, 0) : at])} {any(verbs[at : at + 4])} {'and' in words[at + 1 : at + 5]}"
        windows = [(start, start + size) for size in (1, 2, 3) for start in range(-3, 4 - size)]
        features = [f"{a}{b} {' '.join(row[at + a : at + b])}" for a, b in windows for row in (words, kinds)]
        features += [f"{words[at]}+{' '.join(kinds[at + 1 : at + size])}" for size in (2, 3, 4, 5)]
        features += [f"{words[at - 1]}<{sides}", f"{words[at]}>{sides}", f"{kinds[at - 1]} {kinds[at]} {sides}"]
        yield at - 3, features


def context_features(texts: Sequence[str], clauses: Array, whole: Array) -> Array:
    """A row for each clause, from the log-probabilities of itself, its neighbours and the whole message."""
    chances, nothing = np.exp(clauses), np.zeros((1, clauses.shape[1]))
    before = np.maximum.accumulate(np.vstack([nothing, chances[:-1]]))
    after = np.maximum.accumulate(np.vstack([nothing, chances[:0:-1]]))[::-1]
    neighbours = [np.vstack([nothing, chances[:-1]]), np.vstack([chances[1:], nothing])]
    # The longer the message, the less its gist says of any one clause.
    gist = np.tile(_scaled(whole), (len(texts), 1)) * min(1, 3 / len(texts))
    shape = [[len(texts) == 1, len(texts) > 5, "?" in text, len(text.split()) < 4] for text in texts]
    return np.hstack([3 * _scaled(clauses), chances, gist, *neighbours, np.maximum(before, after), shape])


def _scaled(log_probabilities: Array) -> Array:
    scaled: Array = 1 - np.maximum(log_probabilities, LEAST_LOG_PROBABILITY) / LEAST_LOG_PROBABILITY
    return scaled


def _kind(word: str) -> str:
    if not word[-1].isalpha():
        return word[-1]
    by_ending = next((ending for ending in ("ed", "ing", "ly", "s") if word.endswith(ending) and len(word) > 4), "word")
    return next((kind for kind, words in _WORD_CLASSES.items() if word in words), by_ending)
