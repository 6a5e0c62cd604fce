"""Keeping what a run reads and produces. In a replay, the same calls read it back and compare."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from handoffs.conf import config
from handoffs.contracts import Payload
from handoffs.differences import Difference, differences
from handoffs.digests import digest
from handoffs.models import Recording, Run
from handoffs.pausing import models_are_paused
from handoffs.scope import Scope, current_scope

P = TypeVar("P", bound=Payload)
Kind = Recording.Kind


class Diverged(BaseException):
    """A replay has left the recorded run. It is no `Exception`, so that no agent's error handling swallows it."""

    def __init__(self, hop: int, agent: str, what: str, difference: Difference) -> None:
        super().__init__(describe(hop, agent, what))
        self.what, self.difference = what, difference


def describe(hop: int, agent: str, what: str) -> str:
    if agent != config().supervisor:
        return f"hop {hop}, {agent}: {what}"
    return f"after hop {hop}, {agent}: {what}" if hop else f"before hop 1, {agent}: {what}"


def given(name: str, contract: type[P], fetch: Callable[[], P] | None = None, *, version: str = "") -> P:
    """An input from outside the run. In a replay, `fetch` is not called."""
    scope = current_scope()
    if scope and scope.playback:
        return contract.model_validate(scope.playback.read(scope, Kind.INPUT, name))
    if fetch is None:
        raise TypeError(f"{name} can be read without fetching it only in a replay")
    value = fetch()
    if scope:
        note(scope, Kind.INPUT, name, value, version=version)
    return value


def produced(name: str, value: P) -> P:
    """A result on the way to the run's end. A replay stops here if it differs."""
    scope = current_scope()
    if scope and scope.playback:
        scope.playback.compare(scope, name, value.stored())
    elif scope:
        note(scope, Kind.OUTPUT, name, value)
    return value


def note(scope: Scope, kind: Kind, name: str, value: Payload, *, arguments_digest: str = "", version: str = "") -> None:
    stored = value.stored()
    where = {"run": scope.run, "hop": scope.hop, "stage": scope.stage, "arguments_digest": arguments_digest}
    scope.notes.append(Recording(kind=kind, name=name, version=version, digest=digest(stored), value=stored, **where))


def save(run: Run, scopes: Iterable[Scope]) -> None:
    """Each value is stored once in a run, however often it was read."""
    notes = [row for scope in scopes for row in list(scope.notes)]
    known = set(run.recordings.values_list("digest", flat=True)) if notes else set()
    for row in notes:
        if row.digest in known:
            row.value = None
        known.add(row.digest)
    Recording.objects.bulk_create(notes)


class Playback:
    """A run's recordings, in memory. `live` asks today's models in place of their recorded outputs."""

    def __init__(self, run: Run, *, live: bool) -> None:
        self.live = live
        self.models_are_paused = live and models_are_paused()  # Asked now, as a replay cannot reach the database.
        self.rows = list(run.recordings.order_by("id"))
        self.values = {row.digest: row.value for row in self.rows if row.value is not None}
        self.awaited = [row for row in self.rows if row.kind == Kind.OUTPUT]
        self.same: list[str] = []

    def read(self, scope: Scope, kind: Kind, name: str, arguments_digest: str = "") -> Any:
        rows = [
            row for row in self.rows if (row.kind, row.name, row.arguments_digest) == (kind, name, arguments_digest)
        ]
        here = [row for row in rows if (row.hop, row.stage) == (scope.hop, scope.stage)]
        # An agent that failed early read nothing, but another part of the run may have read the same.
        for row in here or (rows if kind == Kind.TOOL else []):
            return self.values[row.digest]
        raise Diverged(scope.hop, scope.agent, "reads", Difference("", None, f"{kind} {name}"))

    def compare(self, scope: Scope, name: str, value: object) -> None:
        row = self.awaited.pop(0) if self.awaited else None
        if row is None or (row.hop, row.name) != (scope.hop, name):
            recorded = row and {row.name: self.values[row.digest]}
            raise Diverged(scope.hop, scope.agent, "next step", Difference("", recorded, {name: value}))
        for difference in differences(self.values[row.digest], value):
            raise Diverged(scope.hop, scope.agent, name, difference)
        self.agree(scope, name)

    def agree(self, scope: Scope, what: str) -> None:
        self.same.append(describe(scope.hop, scope.agent, what))

    def require_all_produced(self, scope: Scope) -> None:
        for row in self.awaited:
            raise Diverged(
                scope.hop, scope.agent, "next step", Difference("", {row.name: self.values[row.digest]}, None)
            )
