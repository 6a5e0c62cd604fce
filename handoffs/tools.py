"""How an agent reads the world. Each call is allowed or refused, traced, and recorded for replay."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from pydantic_core import to_jsonable_python

from handoffs import recording, spans
from handoffs.checks import Mismatches, check
from handoffs.contracts import Payload
from handoffs.digests import digest
from handoffs.models import Handoff, Recording
from handoffs.scope import Halted, Scope, current_scope
from handoffs.threads import give_back_connection

P = TypeVar("P", bound=Payload)


@check("1.2")
def uses_only_its_own_tools(name: str, own: Collection[str]) -> Mismatches:
    if name not in own:
        yield f"one of {sorted(own)}", name


def require_own_tool(scope: Scope, name: str, own: Collection[str]) -> None:
    if found := uses_only_its_own_tools.violations(scope.agent, name[:64], own):
        scope.halt(Halted(Handoff.Outcome.REJECTED, f"it reached for the tool {name[:64]}", found))


@dataclass(frozen=True)
class Tool(Generic[P]):
    """A read-only function. Within one stage of a hop, the same arguments give the same result."""

    result_type: type[P]
    function: Callable[..., P]

    @property
    def name(self) -> str:
        return self.function.__name__

    def __call__(self, *arguments: object) -> P:
        scope = current_scope()
        if scope is None:
            return self.function(*arguments)
        scope.require_not_halted()
        if scope.tools is not None:
            require_own_tool(scope, self.name, scope.tools)
        key = (self.name, digest(to_jsonable_python(arguments)))
        if key not in scope.results:
            scope.results[key] = scope.stand_ins.get(self.result_type) or self._result(scope, key[1], arguments)
        return self.result_type.model_validate(scope.results[key])

    def _result(self, scope: Scope, arguments_digest: str, arguments: tuple[object, ...]) -> P:
        if scope.playback:
            stored = scope.playback.read(scope, Recording.Kind.TOOL, self.name, arguments_digest)
            return self.result_type.model_validate(stored)
        with spans.tool_call(scope, self.name):
            try:
                result = self.function(*arguments)
            finally:
                give_back_connection()
        recording.note(scope, Recording.Kind.TOOL, self.name, result, arguments_digest=arguments_digest)
        return result


def tool(result_type: type[P]) -> Callable[[Callable[..., P]], Tool[P]]:
    """Declare a function as a tool. Its arguments must be values that JSON can hold, or contracts."""
    return partial(Tool, result_type)
