"""The agents that a supervisor may call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from handoffs.checks import Check
from handoffs.contracts import Brief, Finding
from handoffs.tools import Tool

B = TypeVar("B", bound=Brief)
F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class Specialist(Generic[B, F]):
    """A function from its own brief to its own finding. The brief's fields declare which facts it needs."""

    name: str
    brief_type: type[B]
    finding_type: type[F]
    work: Callable[[B], F]
    checks: tuple[Check, ...] = ()  # Of brief and finding. They run after the generic ones.
    tools: tuple[Tool[Any], ...] = ()
    builds_on: tuple[str, ...] = ()  # The specialists whose claims its brief must carry.
    version: str = ""  # Of its prompt or code. Each hop records it.


SPECIALISTS: dict[str, Specialist[Any, Any]] = {}


def register(specialist: Specialist[Any, Any]) -> None:
    SPECIALISTS[specialist.name] = specialist
