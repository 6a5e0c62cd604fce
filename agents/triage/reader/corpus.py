"""The shipped examples, all model-written and model-labelled.

`examples/LABEL.txt` has one text a line. `examples/messages/` has whole messages, with `[label]` before each clause.
"""

import re
from pathlib import Path
from typing import NamedTuple

from agents.language.words import normalise, words_of

EXAMPLES = Path(__file__).parent / "examples"


class Example(NamedTuple):
    text: str  # Normalised.
    label: str


Message = list[Example]


def example_files() -> list[Path]:
    return sorted(EXAMPLES.rglob("*.txt"))


def lone_examples() -> list[Example]:
    return [Example(normalise(line), file.stem) for file in sorted(EXAMPLES.glob("*.txt")) for line in _lines(file)]


def labelled_messages() -> list[Message]:
    """A clause that ends a line keeps its line break."""
    return [_message(line) for file in sorted(EXAMPLES.glob("messages/*.txt")) for line in _lines(file)]


def _message(line: str) -> Message:
    _, *parts = re.split(r"\[([a-z_]+)\] ", line.replace("\\n", "\n"))
    clauses = zip(parts[::2], parts[1::2], strict=True)
    return [Example(normalise(text).strip(" "), label) for label, text in clauses if words_of(text)]


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8").splitlines()
