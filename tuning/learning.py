"""The training loop."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from agents.language.embedding import Embedder
from agents.triage.reader.features import Weights
from agents.triage.reader.tuned import TAGS, Encoded, encoded
from tuning.network import WIDTH, Network
from tuning.samples import Sample

EPOCHS = 4
TOKENS_IN_A_BATCH = 600
RATES = (2e-4, 3e-3)  # Of the network, and of its heads.
WEIGHT_OF_TAGS = 3

Batch = list[tuple[Sample, Encoded]]


class Learner:
    def __init__(self, embedder: Embedder, labels: list[str]) -> None:
        torch.manual_seed(0)
        self._embedder, self._labels, self._network = embedder, labels, Network(embedder.file)
        self._heads = torch.nn.ModuleDict(
            {"clause": torch.nn.Linear(WIDTH, len(labels)), "word": torch.nn.Linear(WIDTH, len(TAGS))}
        )

    def learn(self, samples: Sequence[Sample]) -> None:
        chance, weights = random.Random(0), list(self._network.tuned.values())
        batches = [batch for _ in range(EPOCHS) for batch in self._batches(samples, chance)]
        optimiser = torch.optim.AdamW([{"params": weights}, {"params": self._heads.parameters()}], fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, list(RATES), total_steps=len(batches), pct_start=0.1, anneal_strategy="linear"
        )
        for batch in tqdm(batches, unit=" batches", mininterval=10):
            clauses, words = self._outputs(batch, is_learning=True).values()
            optimiser.zero_grad()
            (_loss(*clauses) + WEIGHT_OF_TAGS * _loss(*words)).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            schedule.step()

    def weights(self, held_out: Sequence[Sample]) -> Weights:
        """Each head is cooled until its chances are true of messages that it has not seen."""
        weights: Weights = {"labels": np.array(self._labels), "patch": self._network.patch()}
        with torch.no_grad():
            outputs = [self._outputs(batch, is_learning=False) for batch in self._batches(held_out, random.Random(0))]
            for name, head in self._heads.items():
                logits, answers = (torch.cat([output[name][part] for output in outputs]) for part in (0, 1))
                losses = {heat / 20: float(_loss(logits * 20 / heat, answers)) for heat in range(16, 50)}
                temperature = min(losses, key=losses.__getitem__)
                weights |= {
                    name: (head.weight.T / temperature).numpy(),
                    f"{name}_bias": (head.bias / temperature).numpy(),
                }
        return weights

    def _batches(self, samples: Sequence[Sample], chance: random.Random) -> list[Batch]:
        """Messages of one length go together, so that little is spent on padding."""
        typed = (sample.as_typed_by(chance) for sample in samples)
        pairs = [(sample, encoded(sample.words, self._embedder)) for sample in typed]
        batches: list[Batch] = [[]]
        for sample, text in sorted(pairs, key=lambda pair: (len(pair[1].tokens), chance.random())):
            if (len(batches[-1]) + 1) * len(text.tokens) > TOKENS_IN_A_BATCH:
                batches.append([])
            batches[-1].append((sample, text))
        chance.shuffle(batches)
        return batches

    def _outputs(self, batch: Batch, *, is_learning: bool) -> dict[str, tuple[Tensor, Tensor]]:
        """For each head, its logits and the right answers."""
        tokens = pad_sequence([torch.tensor(text.tokens) for _, text in batch], batch_first=True)
        rows = list(zip(self._network.states(tokens, is_learning=is_learning), batch, strict=True))
        clauses = torch.stack([row[start:end].mean(0) for row, (_, text) in rows for start, end in text.clauses])
        words = torch.cat([row[text.words] for row, (_, text) in rows])
        labels = [self._labels.index(label) for sample, _ in batch for label in sample.labels]
        tags = [tag for sample, _ in batch for tag in sample.tags]
        return {
            "clause": (self._heads["clause"](clauses), torch.tensor(labels)),
            "word": (self._heads["word"](words), torch.tensor(tags)),
        }


def _loss(logits: Tensor, answers: Tensor) -> Tensor:
    """For each row, and not for each answer: a batch may have few tagged words, or none."""
    return functional.cross_entropy(logits, answers, reduction="sum") / len(answers)
