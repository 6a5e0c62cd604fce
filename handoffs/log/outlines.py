"""A payload as a few lines that a person can read."""

from collections.abc import Iterator
from typing import Any

MAX_LINE = 100


def dicts_in(value: object) -> list[dict[str, Any]]:
    """A rejected payload may have any shape, and must still be shown."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def outline(value: object) -> str:
    return "\n".join(_lines(value))


def one_line(value: object, without: tuple[str, ...] = ("id", "schema_version")) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_nested(item)}" for key, item in value.items() if key not in without)
    return "; ".join(map(_nested, value)) if isinstance(value, list) else str(value)


def _nested(value: object) -> str:
    if isinstance(value, dict):
        return f"({one_line(value, without=())})"
    return f"[{one_line(value)}]" if isinstance(value, list) else str(value)


def _lines(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key == "schema_version":
                continue
            if isinstance(item, dict | list) and len(_nested(item)) > MAX_LINE - len(key):
                yield f"{key}:"
                yield from (f"  {line}" for line in _lines(item))
            else:
                first, *others = _nested(item).split("\n")
                yield from (f"{key}: {first}", *(f"  {line}" for line in others))
    elif isinstance(value, list):
        for item in value:
            yield from (f"{' ' if index else '-'} {line}" for index, line in enumerate(_lines(item)))
    else:
        yield from str(value).split("\n")
