"""Where two JSON values part ways."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple


class Difference(NamedTuple):
    """None stands for a value that is absent, which in a stored payload means its default."""

    path: str
    expected: object
    received: object


def differences(expected: object, received: object, path: str = "") -> Iterator[Difference]:
    if expected == received:
        return
    if isinstance(expected, dict) and isinstance(received, dict):
        for key in expected | received:
            yield from differences(expected.get(key), received.get(key), f"{path}.{key}" if path else key)
    elif isinstance(expected, list) and isinstance(received, list):
        for index, (left, right) in enumerate(zip_longest(expected, received)):
            yield from differences(left, right, f"{path}[{index}]")
    else:
        yield Difference(path, expected, received)


def shown(value: object) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False)
