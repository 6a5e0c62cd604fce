"""What crosses a seam. Applications subclass these with their own fields."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Confidence = Annotated[float, Field(ge=0, le=1)]


class Contract(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)


class Payload(Contract):
    """A contract that is stored on its own, and so carries a version."""

    schema_version: int = 1

    def stored(self) -> dict[str, Any]:
        """Defaults are left out to keep rows small, so changing a default needs a new schema version."""
        return {"schema_version": self.schema_version} | self.model_dump(mode="json", exclude_defaults=True)


class Origin(Contract):
    """Where a claim comes from. `table` and `record` name the source of a `record` claim."""

    kind: Literal["record", "words", "inference"]
    table: str = ""
    record: str = ""


class Claim(Contract):
    """A statement with its source. The value of a `record` claim maps that record's fields to their values."""

    value: JsonValue
    origin: Origin
    confidence: Confidence = 1


class Request(Contract):
    id: str


class Constraint(Contract):
    id: str


class Violation(Contract):
    """A failed check. `mode` is its number among the MAST failure modes."""

    mode: str
    check: str
    agent: str
    expected: str
    received: str


class Brief(Payload):
    """All that a specialist is told."""

    reason: str = Field(min_length=1)
    requests: tuple[Request, ...]
    constraints: tuple[Constraint, ...] = ()
    claims: tuple[Claim, ...] = ()
    violations: tuple[Violation, ...] = ()  # Why the previous finding was rejected.


class Entry(Contract):
    """What a finding says about one request."""

    request_id: str
    claims: tuple[Claim, ...] = ()


class Finding(Payload):
    """All that a specialist can answer. It has no field with which to name the next agent."""

    determined: tuple[Entry, ...] = ()
    unresolved: tuple[Entry, ...] = ()
    uncertain: tuple[Entry, ...] = ()
    honoured: tuple[str, ...] = ()  # Constraint ids.

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.determined + self.unresolved + self.uncertain


class Summary(Payload):
    """What a person is handed."""

    reason: str
    determined: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()
    uncertain: tuple[str, ...] = ()
