"""Keeping this process's reader at the latest training."""

import io
import logging
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from support.teaching.models import Training

if TYPE_CHECKING:
    from agents.triage.reader.classifier import Classifier

logger = logging.getLogger(__name__)


def follow_training() -> bool:
    """False if the latest cannot be used, and the reader goes untaught."""
    from agents.triage.reader.loading import use_classifier  # Only a process that reads loads NumPy.

    latest = Training.objects.order_by("id").values_list("id", "at").last()
    classifier = _taught_by(*latest) if latest else None
    use_classifier(classifier)
    return classifier is not None or latest is None


@lru_cache(maxsize=1)
def _taught_by(training_id: int, at: datetime) -> "Classifier | None":
    import numpy as np

    from agents.triage.reader.loading import untaught_classifier
    from agents.triage.reader.taught import TaughtClassifier

    untaught = untaught_classifier()
    layer, embedder = Training.objects.values_list("layer", "embedder").get(id=training_id)
    if embedder != (untaught.embedder.identity if untaught.embedder else ""):
        logger.warning("The reader was trained with another embedding model, so it goes untaught. Train it again.")
        return None
    return TaughtClassifier(untaught, dict(np.load(io.BytesIO(layer))), f"training {training_id}")
