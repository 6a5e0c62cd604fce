"""One turn of a language model within a run: paid from its budget, tagged, and cut off in time."""

import time
from dataclasses import replace

from agents.llm.backend import Backend, CallFailed
from agents.llm.messages import Failure, Prompt, Turn
from handoffs.metering import Completion, ask_model
from handoffs.scope import Scope
from handoffs.threads import Overdue, call_within


def take_turn(backend: Backend, prompt: Prompt, scope: Scope, deadline: float) -> Turn:
    """`deadline` is on the monotonic clock."""
    tags = {"run": str(scope.run.id), "agent": scope.agent, "hop": str(scope.hop)}

    def call(tokens_left: int) -> Completion[Turn]:
        try:
            completion = call_within(deadline - time.monotonic(), lambda: backend.complete(prompt, tokens_left, tags))
        except CallFailed as failed:
            completion = Completion(Turn(failure=failed.failure))
        except Overdue:
            completion = Completion(Turn(failure=Failure.TIMED_OUT))
        turn = _storable(completion.output)
        if not (turn.failure or turn.text or turn.calls):
            turn = turn.but(failure=Failure.MALFORMED)
        is_an_outage = bool(turn.failure and turn.failure.is_an_outage)
        if is_an_outage:
            backend.rest()
        return replace(completion, output=turn, failure=turn.failure or "", is_an_outage=is_an_outage)

    return ask_model(backend.model, prompt, Turn, call)


def _storable(turn: Turn) -> Turn:
    """PostgreSQL's JSON takes no NUL, and UTF-8 no half of a surrogate pair. A model can write both."""

    def clean(value: object) -> object:
        if isinstance(value, str):
            return value.replace("\0", "").encode(errors="replace").decode()
        if isinstance(value, dict):
            return {name: clean(part) for name, part in value.items()}
        return [clean(part) for part in value] if isinstance(value, list | tuple) else value

    return Turn.model_validate(clean(turn.model_dump()))
