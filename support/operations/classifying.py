"""Running the reader over a JSON Lines file, with no ticket and no language model."""

import json
from pathlib import Path

from django.utils import timezone

from agents.contracts import Intent
from agents.triage.reader.local import read
from agents.triage.reading import SURE
from support.tickets.intake import MAX_BODY_LENGTH
from support.tickets.masking import masked


class BrokenTexts(Exception):
    """The file cannot be read. The message names the line."""


def read_texts(path: Path) -> list[str]:
    try:
        content = path.read_bytes()
        lines = content.decode(json.detect_encoding(content)).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except OSError as error:
        raise BrokenTexts(f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BrokenTexts(f"is not Unicode text at byte {error.start}; save it as UTF-8") from error
    return [_text(line, number) for number, line in enumerate(lines, 1) if line.strip()]


def classify(text: str) -> dict[str, object]:
    main = read(masked(text), message_id=0, sent_at=timezone.now()).main_request
    intent, confidence = (main.intent, main.confidence) if main else (Intent.OTHER, 0)
    return {"intent": intent, "confidence": confidence, "confident": confidence >= SURE}


def _text(line: str, number: int) -> str:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BrokenTexts(f"line {number} is not valid JSON: {getattr(error, 'msg', error)}") from error
    text = row.get("text") if isinstance(row, dict) else None
    if not isinstance(text, str):
        raise BrokenTexts(f'line {number} is not an object with a string in "text"')
    if len(text) > MAX_BODY_LENGTH:
        raise BrokenTexts(f"line {number} has {len(text):,} characters, and the limit is {MAX_BODY_LENGTH:,}")
    return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair, which the tokenizer cannot.
