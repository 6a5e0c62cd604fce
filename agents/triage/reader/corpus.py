"""The shipped examples, all model-written and model-labelled.

`examples/LABEL.txt` has one text a line. `examples/messages/` has whole messages, with `[label]` before each clause.
`examples/marked/` has such messages with a mark on every thing as well: `{+the lamp}`.
"""

import re
from pathlib import Path
from typing import NamedTuple

from agents.contracts import Fate
from agents.language.words import normalise, words_of

EXAMPLES = Path(__file__).parent / "examples"
SIGNS = {
    "+": Fate.WANTED,
    "-": Fate.SPARED,
    "~": Fate.BATCH,
    "*": Fate.WHOLE,
    "@": Fate.LANDMARK,
    "$": Fate.PLAN_CHARGE,
}
MARK = re.compile(r"\{([-+~*@$])([^{}]*)\}")


class Example(NamedTuple):
    text: str  # Normalised.
    label: str


Message = list[Example]


def example_files() -> list[Path]:
    return sorted(EXAMPLES.rglob("*.txt"))


def lone_examples() -> list[Example]:
    return [Example(normalise(line), file.stem) for file in sorted(EXAMPLES.glob("*.txt")) for line in _lines(file)]


def labelled_messages() -> list[Message]:
    """All of them, with no marks."""
    stripped = ([Example(MARK.sub(r"\2", text), label) for text, label in message] for message in marked_messages())
    return [*unmarked_messages(), *stripped]


def unmarked_messages() -> list[Message]:
    return _messages_in("messages")


def marked_messages() -> list[Message]:
    return _messages_in("marked")


def _messages_in(folder: str) -> list[Message]:
    return [_message(line) for file in sorted(EXAMPLES.glob(f"{folder}/*.txt")) for line in _lines(file)]


def _message(line: str) -> Message:
    """A clause that ends a line keeps its line break."""
    _, *parts = re.split(r"\[([a-z_]+)\] ", line.replace("\\n", "\n"))
    clauses = zip(parts[::2], parts[1::2], strict=True)
    return [Example(normalise(text).strip(" "), label) for label, text in clauses if words_of(text)]


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8").splitlines()
