"""Short fingerprints, by which a payload or a piece of code is known without being shown."""

import hashlib
import json
from pathlib import Path


def digest(value: object) -> str:
    """Of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def version_of(folder: Path) -> str:
    """A version that changes with the folder's code and prompts, so that nobody has to remember to raise it."""
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".txt"))
    return digest([path.read_text("utf-8") for path in files])[:12]
