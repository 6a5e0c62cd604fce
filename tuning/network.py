"""The embedding model in PyTorch: its weights are read from its quantised ONNX file, and written back to it."""

import re
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor
from torch.nn import functional

from agents.triage.reader.features import Array

LAYERS, HEADS, WIDTH = 6, 12, 384
DROPOUT = 0.1
# The file keeps its weights within seven bits, because sums of larger ones overflow on some CPUs.
LARGEST_STEP = 64


class Network:
    def __init__(self, file: Path) -> None:
        self._file, self._model = file, onnx.load(file)
        self._stored = {tensor.name: tensor for tensor in self._model.graph.initializer}
        # A matrix has no name of its own in the file, so it takes that of the node which uses it.
        self._matrices = {
            re.sub(r"^/|MatMul_quant$", "", node.name).replace("/", ".") + "weight": node.input[1]
            for node in self._model.graph.node
            if node.op_type == "MatMulInteger"
        }
        tables = {name.removesuffix("_quantized"): name for name in self._stored if "_embeddings.weight_q" in name}
        values = {name: self._dequantised(stored) for name, stored in (self._matrices | tables).items()}
        values |= {name: to_array(self._stored[name]) for name in self._stored if re.search("bias|LayerNorm", name)}
        self._weights = {name: torch.tensor(own, requires_grad=name not in tables) for name, own in values.items()}
        self.tuned = {name: weight for name, weight in self._weights.items() if weight.requires_grad}

    def states(self, tokens: Tensor, *, is_learning: bool) -> Tensor:
        """Rows of tokens, padded with zeros."""
        word, place, kind = (
            self._weights[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type")
        )
        states = self._normalised(word[tokens] + place[: tokens.shape[1]] + kind[0], "embeddings")
        states = functional.dropout(states, DROPOUT, is_learning)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            parts = (self._linear(states, f"{layer}.attention.self.{x}") for x in ("query", "key", "value"))
            by_head = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
            attended = functional.scaled_dot_product_attention(*by_head, attn_mask=(tokens > 0)[:, None, None])
            mixed = self._linear(attended.transpose(1, 2).flatten(2), f"{layer}.attention.output.dense")
            states = self._normalised(states + mixed, f"{layer}.attention.output")
            widened = functional.gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._normalised(states + self._linear(widened, f"{layer}.output.dense"), f"{layer}.output")
        return functional.dropout(states, DROPOUT, is_learning)

    def patch(self) -> Array:
        """What to add to each byte of the file. Most weights move by a step or two, so it compresses well."""
        for name, weight in self.tuned.items():
            values, stored = weight.detach().numpy(), self._matrices.get(name, name)
            if name in self._matrices:
                steps = np.round(values / self._beside(stored, "scale"))
                values = steps.clip(-LARGEST_STEP, LARGEST_STEP).astype(np.int8)
            self._stored[stored].raw_data = values.tobytes()
        patch: Array = np.frombuffer(self._model.SerializeToString(), np.uint8) - np.fromfile(self._file, np.uint8)
        return patch

    def _dequantised(self, name: str) -> Array:
        steps = to_array(self._stored[name]).astype(np.float32) - self._beside(name, "zero_point")
        values: Array = steps * self._beside(name, "scale")
        return values

    def _beside(self, name: str, part: str) -> Array:
        values: Array = to_array(self._stored[name.replace("quantized", part)])
        return values

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(states, self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"])

    def _normalised(self, states: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, (WIDTH,), weight, bias, 1e-12)
