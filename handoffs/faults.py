"""Corrupting a run on purpose, for tests and demonstrations. It takes code in the worker's process; no setting does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from handoffs.scope import current_scope

T = TypeVar("T")


@dataclass(frozen=True)
class Fault:
    label: str  # Stored on each run that it changes.
    where: str  # As in "billing brief" or "refunds finding".
    corrupt: Callable[[Any], Any]
    subject: str | None = None  # None means every subject.


_active: list[Fault] = []


@contextmanager
def injecting(fault: Fault) -> Iterator[None]:
    _active.append(fault)
    try:
        yield
    finally:
        _active.remove(fault)


def once(corrupt: Callable[[T], T]) -> Callable[[T], T]:
    """A fault that a second try does not have."""
    unused = [corrupt]
    return lambda value: unused.pop()(value) if unused else value


def exposed(where: str, value: T) -> T:
    """The value as any injected faults leave it. This comes before every digest, recording and check."""
    scope = current_scope()
    if scope is None or scope.playback:
        return value
    for fault in list(_active):
        if fault.where == where and fault.subject in (None, scope.run.subject_id):
            label, honest = scope.injected, value
            scope.injected = fault.label  # First, as a fault may raise or hang.
            value = fault.corrupt(honest)
            if value == honest:
                scope.injected = label
    return value
