"""Turning a SmolLM2 model at huggingface.co into a file for llama-server, with no need for PyTorch."""

import json
import subprocess
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

SIZES = {
    gguf.Keys.LLM.BLOCK_COUNT: "num_hidden_layers",
    gguf.Keys.LLM.CONTEXT_LENGTH: "max_position_embeddings",
    gguf.Keys.LLM.EMBEDDING_LENGTH: "hidden_size",
    gguf.Keys.LLM.FEED_FORWARD_LENGTH: "intermediate_size",
    gguf.Keys.Attention.HEAD_COUNT: "num_attention_heads",
    gguf.Keys.Attention.HEAD_COUNT_KV: "num_key_value_heads",
}
RATES = {gguf.Keys.Rope.FREQ_BASE: "rope_theta", gguf.Keys.Attention.LAYERNORM_RMS_EPS: "rms_norm_eps"}


def converted(name: str, folder: Path) -> Path:
    """The model at 8 bits a weight. It is made once, and kept in the folder."""
    finished = folder / f"{name.rpartition('/')[2]}.gguf"
    if not finished.exists():
        folder.mkdir(parents=True, exist_ok=True)
        wide, narrow = finished.with_suffix(".16"), finished.with_suffix(".8")
        _write(Path(snapshot_download(name, allow_patterns=["model.safetensors", "*token*.json", "config.json"])), wide)
        subprocess.run(["llama-quantize", wide, narrow, "Q8_0"], check=True, capture_output=True)
        wide.unlink()
        narrow.rename(finished)
    return finished


def _write(source: Path, target: Path) -> None:
    config, writer = json.loads((source / "config.json").read_text()), gguf.GGUFWriter(target, "llama")
    for keys, add in ((SIZES, writer.add_uint32), (RATES, writer.add_float32)):
        for key, field in keys.items():
            add(key.format(arch="llama"), config[field])
    _add_vocabulary(writer, source)
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with SafetensorsLocal(source / "model.safetensors") as tensors:
        for name, tensor in tensors.items():
            known_as = f"{names[name.removesuffix('.weight')]}.weight"
            is_rotated = known_as.split(".")[-2] in ("attn_q", "attn_k")
            values = _interleaved(_values(tensor), head_size) if is_rotated else _values(tensor)
            writer.add_tensor(known_as, values.astype(np.float16) if values.ndim > 1 else values)
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text("utf-8"))
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = {added["id"]: gguf.TokenType.CONTROL for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in range(len(by_id))])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def _values(tensor: LocalTensor) -> NDArray[Any]:
    if tensor.dtype != "BF16":
        raise ValueError(f"only BF16 weights can be converted, not {tensor.dtype}")
    return gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(tensor.shape)


def _interleaved(rows: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Rotary positions turn pairs of rows. The hub keeps a pair half a head apart, and llama.cpp side by side."""
    head, place = np.divmod(np.arange(len(rows)), head_size)
    paired: NDArray[Any] = rows[head * head_size + place // 2 + place % 2 * head_size // 2]
    return paired
