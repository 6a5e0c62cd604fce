"""The terms of a linear model, each with its row."""

from collections.abc import Iterable

import numpy as np

from agents.triage.reader.features import Array


class Vocabulary:
    """It holds sorted hashes, as dictionaries of the terms themselves would take a worker 40 MB."""

    def __init__(self, packed: Array, first_row: int = 0) -> None:
        hashes = _hashes(packed.tobytes().decode().split("\n"))
        order = hashes.argsort()
        self._hashes, self._rows = hashes[order], order + first_row

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self, terms: Iterable[str]) -> Array:
        """A term that it lacks is left out."""
        hashes = _hashes(terms)
        places = np.minimum(self._hashes.searchsorted(hashes), len(self) - 1)
        rows: Array = self._rows[places[self._hashes[places] == hashes]]
        return rows


def _hashes(terms: Iterable[str]) -> Array:
    return np.fromiter(map(hash, terms), dtype=np.int64)
