"""Which run, hop and agent the code under way works for. Tools, models and logs find it here."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NoReturn, Self

from handoffs.contracts import Payload, Violation
from handoffs.models import Leased, Recording, Run

if TYPE_CHECKING:
    from handoffs.recording import Playback

_current: ContextVar["Scope | None"] = ContextVar("scope", default=None)


class Halted(Exception):
    """An agent was stopped in the middle of its work. `outcome` is what its handoff records."""

    def __init__(self, outcome: str, why: str, violations: Collection[Violation] = ()) -> None:
        super().__init__(why)
        self.outcome, self.violations = outcome, list(violations)


@dataclass
class Scope:
    run: Run
    hop: int  # For the supervisor, the hop that it has just seen the end of.
    agent: str
    stage: Recording.Stage
    tools: Collection[str] | None = None  # None allows any.
    lease: Leased | None = None
    playback: "Playback | None" = None  # In a replay, where everything is read from.

    notes: list[Recording] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    results: dict[tuple[str, str], Payload] = field(default_factory=dict)  # By tool and arguments.
    stand_ins: dict[type[Payload], Payload] = field(default_factory=dict)  # What any tool of that type returns.
    turns: int = 0  # These three count a live replay. A real run counts in the database.
    tokens: int = 0
    micros: int = 0
    halted: Halted | None = None
    injected: str = ""

    @contextmanager
    def entered(self) -> Iterator[Self]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def halt(self, halted: Halted) -> NoReturn:
        """It is remembered, so an agent gains nothing by catching it."""
        self.halted = self.halted or halted
        raise self.halted

    def require_not_halted(self) -> None:
        if self.halted:
            raise self.halted


def current_scope() -> Scope | None:
    return _current.get()
