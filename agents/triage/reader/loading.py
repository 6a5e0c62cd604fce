"""Which classifier this process reads with, and where its weights are kept."""

import logging
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from django.conf import settings

from agents.language import words
from agents.language.embedding import Embedder, load_embedder
from agents.triage.reader import corpus
from agents.triage.reader.classifier import Classifier
from agents.triage.reader.features import Weights
from agents.triage.reader.tuned import Tuned
from handoffs.digests import digest

logger = logging.getLogger(__name__)
HERE = Path(__file__).parent
# Made by `make reader`: the linear models on words alone, and the tuning of the default embedding model.
SHIPPED = HERE / "fitted"
_loading = threading.Lock()
_taught: list[Classifier] = []


def load_classifier() -> Classifier:
    return _taught[-1] if _taught else untaught_classifier()


def use_classifier(classifier: Classifier | None) -> None:
    """None goes back to the untaught one."""
    _taught[:] = [classifier] if classifier else []


def untaught_classifier() -> Classifier:
    embedder = load_embedder()
    with _loading:
        return _untaught(embedder)


def version_for(embedder: Embedder | None) -> str:
    """It changes with all that the weights depend on."""
    code = [Path(words.__file__), *(HERE / f"{name}.py" for name in ("corpus", "features", "fitting"))]
    sources = [*corpus.example_files(), *code]
    recipe = digest([[path.read_text("utf-8") for path in sources], embedder and embedder.identity])
    return f"{'embedding' if embedder else 'lexical'}-{recipe[:16]}"


def tuning_for(embedder: Embedder) -> Path:
    """A patch fits one file of one model, and no other."""
    examples = digest([path.read_text("utf-8") for path in corpus.example_files()])
    return SHIPPED / f"tuned-{embedder.identity}-{examples[:16]}.npz"


@cache
def _untaught(embedder: Embedder | None) -> Classifier:
    if embedder is None or not (tuning := tuning_for(embedder)).exists():
        return Classifier(_weights(embedder), embedder, version_for(embedder))
    with np.load(tuning) as stored:
        tuned = Tuned(embedder, stored)
    return Classifier(_weights(None), embedder, f"{version_for(None)} {tuning.stem}", tuned)


def _weights(embedder: Embedder | None) -> Weights:
    path = settings.CACHE_DIR / f"{version_for(embedder)}.npz"
    for place in (SHIPPED / path.name, path):
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(place) as stored:
            return dict(stored)
    from agents.triage.reader.fitting import fit  # Only a process that fits needs scikit-learn.

    logger.info("Fitting the reader. This takes a few minutes, and happens once.")
    weights = fit(corpus.lone_examples(), corpus.labelled_messages(), embedder)
    with suppress(OSError):  # Without a writable cache, each start fits again.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            np.savez_compressed(file, allow_pickle=False, **weights)
        Path(file.name).replace(path)
    return weights


def ship() -> Path:
    """Put the linear models on words alone into the package."""
    return _ship(_weights(None), SHIPPED / f"{version_for(None)}.npz")


def ship_tuned(weights: Weights, embedder: Embedder) -> Path:
    return _ship(weights, tuning_for(embedder))


def _ship(weights: Weights, path: Path) -> Path:
    for stale in SHIPPED.glob(f"{path.name.partition('-')[0]}-*.npz"):
        stale.unlink()
    np.savez_compressed(path, allow_pickle=False, **weights)
    return path
