"""The examples, as words with their right answers."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from agents.triage.reader import corpus
from agents.triage.reader.features import TOKEN
from agents.triage.reader.tuned import TAGS

UNTAGGED = -100  # PyTorch's losses pass over this answer.
HOLD_OUT_EVERY = 20
UNPUNCTUATED = 0.1

Word = tuple[str, int]  # With its place in `TAGS`.


class Sample(NamedTuple):
    clauses: list[list[Word]]
    labels: list[str]

    @property
    def words(self) -> list[list[str]]:
        return [[word for word, _ in clause] for clause in self.clauses]

    @property
    def tags(self) -> list[int]:
        return [tag for clause in self.clauses for _, tag in clause]

    def as_typed_by(self, someone: random.Random) -> "Sample":
        if someone.random() >= UNPUNCTUATED:
            return self
        return Sample([[word for word in clause if word[0] not in ".,!?"] for clause in self.clauses], self.labels)


def learnt_and_held_out() -> tuple[list[Sample], list[Sample]]:
    """A marked message is learnt twice, since there are fewer of them and tags are the harder task."""
    samples = [_sample(message, is_marked=False) for message in corpus.unmarked_messages()]
    samples += [_sample(message, is_marked=True) for message in corpus.marked_messages()]
    learnt = [sample for number, sample in enumerate(samples) if number % HOLD_OUT_EVERY]
    learnt += [sample for sample in learnt if max(sample.tags) > 0]
    return learnt + [_sample([one], is_marked=False) for one in corpus.lone_examples()], samples[::HOLD_OUT_EVERY]


def _sample(message: corpus.Message, *, is_marked: bool) -> Sample:
    clauses = [list(_tagged(text, 0 if is_marked else UNTAGGED)) for text, _ in message]
    return Sample(clauses, [label for _, label in message])


def _tagged(text: str, outside: int) -> Iterator[Word]:
    first, *rest = corpus.MARK.split(text)
    yield from ((word, outside) for word in TOKEN.findall(first))
    for sign, phrase, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield from ((word, TAGS.index((corpus.SIGNS[sign], not at))) for at, word in enumerate(TOKEN.findall(phrase)))
        yield from ((word, outside) for word in TOKEN.findall(after))
