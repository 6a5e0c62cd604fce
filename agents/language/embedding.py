"""The local embedding model, fetched by name on first use."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from tqdm import tqdm

logger = logging.getLogger(__name__)
MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 96
Vector = NDArray[np.float32]
_loading = threading.Lock()


class Encoder:
    """A transformer on the CPU."""

    def __init__(self, model: Path) -> None:
        import onnxruntime  # Imported here, so that web processes and most commands never load it.

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Tickets run side by side, and one short text gains little from more.
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def states(self, tokens: Sequence[int]) -> Vector:
        """A row for each token. One text at a time: in a batch, quantisation makes each depend on its neighbours."""
        ids = np.array([tokens], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Vector = self._session.run(None, inputs)[0][0]
        return states


class Embedder:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        import tokenizers

        self.file, self._encoder = model, Encoder(model)
        unpadded = tokenizers.Tokenizer.from_file(str(tokenizer))
        unpadded.padding = None
        unpadded.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
        self._tokenizer = unpadded.compile()
        self.identity = _fingerprint(model)
        self.embed = lru_cache(maxsize=2048)(self._embed)

    def tokens(self, text: str) -> list[int]:
        """With the two that open and close a text."""
        return list(self._tokenizer.encode(text).ids)

    def embed_all(self, texts: Sequence[str]) -> Vector:
        with ThreadPoolExecutor(4) as threads:
            vectors = tqdm(threads.map(self._embed, texts), total=len(texts), unit=" texts", disable=None, delay=1)
            return np.array([*vectors])

    def _embed(self, text: str) -> Vector:
        mean: Vector = self._encoder.states(self.tokens(text)).mean(axis=0)
        return (mean / np.linalg.norm(mean)).astype(np.float32)


def load_embedder() -> Embedder | None:
    """None when the model is switched off or cannot be had. Callers then go by the words alone."""
    with _loading:
        return _load(settings.EMBEDDING_MODEL)


@cache
def _load(name: str) -> Embedder | None:
    if name == "none":
        return None
    try:
        return Embedder(*(_fetch(name, file) for file in MODEL_FILES))
    except Exception as error:  # The hub, the disk and the runtime each raise their own kinds.
        logger.warning(
            "The embedding model %s could not be loaded (%s). Tickets will be read with the lexical model, "
            "which understands less and asks more often. The next start tries again.",
            name,
            type(error).__name__,
        )
        return None


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _fetch(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    if isinstance(cached, str):
        return Path(cached)
    logger.info("Fetching %s of the embedding model %s. This happens once.", file, name)
    get_hf_file_metadata(hf_hub_url(name, file))  # With no network this fails at once, where a download would retry.
    return Path(hf_hub_download(name, file))
