"""The agents that a supervisor may call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from handoffs.checks import Check
from handoffs.contracts import Brief, Finding

B = TypeVar("B", bound=Brief)
F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class Specialist(Generic[B, F]):
    """A function from its own brief to its own finding. `checks` run after the generic ones."""

    name: str
    brief_type: type[B]
    finding_type: type[F]
    work: Callable[[B], F]
    checks: tuple[Check, ...] = ()


SPECIALISTS: dict[str, Specialist[Any, Any]] = {}


def register(specialist: Specialist[Any, Any]) -> None:
    SPECIALISTS[specialist.name] = specialist
