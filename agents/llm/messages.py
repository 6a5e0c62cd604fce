"""What is said to a model and what it says back, in no provider's format."""

import json
from enum import StrEnum, auto
from typing import Any

from pydantic import BaseModel, JsonValue
from pydantic_core import to_jsonable_python

from handoffs.contracts import Contract, Payload

ANSWER_TOOL = "answer"


class Failure(StrEnum):
    """Why a call gave nothing to use."""

    # The model cannot be had.
    THROTTLED = auto()
    TIMED_OUT = auto()
    UNREACHABLE = auto()
    SERVER_ERROR = auto()
    DENIED = auto()
    NO_SUCH_MODEL = auto()
    # It can, but not for this prompt.
    BAD_REQUEST = auto()
    REFUSED = auto()
    TRUNCATED = auto()
    MALFORMED = auto()

    @property
    def is_an_outage(self) -> bool:
        return self not in (Failure.BAD_REQUEST, Failure.REFUSED, Failure.TRUNCATED, Failure.MALFORMED)


class ToolSpec(Contract):
    name: str
    description: str
    parameters: dict[str, Any]

    @classmethod
    def of(cls, name: str, description: str, parameters: type[BaseModel]) -> "ToolSpec":
        return cls(name=name, description=description, parameters=schema_of(parameters))


class ToolCall(Contract):
    id: str
    name: str
    arguments: str  # JSON, if the model did well.

    @property
    def as_object(self) -> dict[str, Any]:
        """For sending the call back with its result. Servers refuse a history that holds anything else."""
        try:
            arguments = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return arguments if isinstance(arguments, dict) else {}


class Turn(Payload):
    """One reply of a model. A failure is a turn too, so that the run's recordings show it."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: tuple[JsonValue, ...] = ()  # Opaque blocks that the provider wants back with the tools' results.
    failure: Failure | None = None


class Exchange(Contract):
    """A turn, and our response: one result for each of its calls or, if it made none, one remark."""

    turn: Turn
    responses: tuple[str, ...]


class Prompt(Payload):
    instructions: str  # The same for every ticket, so that providers can cache it.
    task: str
    answer: ToolSpec
    tools: tuple[ToolSpec, ...] = ()
    history: tuple[Exchange, ...] = ()
    entries: int | None = None  # How many the answer's list must hold, where that is known.

    @property
    def instructions_with_schema(self) -> str:
        """For a model that is not given the answer as a tool. A schema that is only enforced is never seen."""
        schema = json.dumps(self.answer.parameters, separators=(",", ":"))
        return f"{self.instructions}\n\nReply with one JSON object of this schema, and nothing else:\n{schema}"


def as_data(value: object) -> str:
    """JSON, in which no text can close its quotes, or spell a chat template's `<|token|>`."""
    return json.dumps(to_jsonable_python(value), ensure_ascii=False).replace("<", "\\u003c")


def schema_of(contract: type[BaseModel]) -> dict[str, Any]:
    """The part of JSON Schema that every provider takes. Limits are left to validation here."""
    schema = contract.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = {**schema["$defs"][node["$ref"].rpartition("/")[2]], "description": node.get("description")}
        kept = {key: node[key] for key in ("type", "enum", "description") if node.get(key)}
        if "items" in node:
            kept["items"] = plain(node["items"])
        if "properties" in node:
            properties = {name: plain(field) for name, field in node["properties"].items()}
            kept |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        return kept

    return plain({**schema, "description": None})
