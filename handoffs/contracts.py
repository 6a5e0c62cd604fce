"""What crosses a seam. Applications subclass these with their own fields."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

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
        fields = self.model_dump(mode="json", exclude_defaults=True, warnings=False)
        return {"schema_version": self.schema_version} | fields

    @classmethod
    def upgraded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """The fields of an older payload as the next version has them. Override it when raising the version."""
        return stored

    @model_validator(mode="before")
    @classmethod
    def _bring_up_to_date(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(version := data.get("schema_version"), int):
            return data
        current = cls.model_fields["schema_version"].default
        if not 1 <= version <= current:
            raise ValueError(f"this release reads schema versions 1 to {current} of {cls.__name__}, not {version}")
        for older in range(version, current):
            data = cls.upgraded(data) | {"schema_version": older + 1}
        return data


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

    def terms(self) -> dict[str, Any]:
        """What must be the same on every hop."""
        return self.model_dump(mode="json")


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
