"""How an agent asks a model. Each call is budgeted, traced, and recorded for replay."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from handoffs import budgets, leases, recording, spans
from handoffs.alerts import Alert, clear_alert, raise_alert
from handoffs.contracts import Payload
from handoffs.digests import digest
from handoffs.models import Handoff, ModelCall, Recording
from handoffs.pausing import models_are_paused
from handoffs.scope import Halted, Scope, current_scope
from handoffs.threads import give_back_connection

P = TypeVar("P", bound=Payload)
# Sent with `call`, a stored `ModelCall`.
model_called = Signal()


class ModelsPaused(Exception):
    """The switch is off. An agent that can work without its model catches this."""


@dataclass(frozen=True)
class Model:
    """Prices are in dollars for a million tokens."""

    provider: str
    name: str
    version: str = ""
    input_price: float = 0
    output_price: float = 0
    metered: bool = True  # False for a model in this process that takes no turns and counts no tokens.
    cache_read_price: float | None = None  # None means the input price.
    cache_write_price: float | None = None


@dataclass(frozen=True)
class Completion(Generic[P]):
    output: P
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0  # These two are parts of the input.
    cache_write_tokens: int = 0
    failure: str = ""  # A word for why the output is of no use.
    is_an_outage: bool = False  # The failure would have met any prompt, so engineers are told.


def ask_model(model: Model, prompt: Payload, output_type: type[P], call: Callable[[int], Completion[P]]) -> P:
    """`call` is given the tokens that the run has left, and should ask for no more."""
    scope = current_scope()
    if scope is None:
        raise RuntimeError("a model can be asked only within a run, whose budget pays for it")
    scope.require_not_halted()
    prompt_digest = digest(prompt.stored())
    if scope.playback and not scope.playback.live:
        return output_type.model_validate(scope.playback.read(scope, Recording.Kind.MODEL, "model", prompt_digest))
    if scope.playback:
        return _unbooked(scope, model, call).output
    completion = _booked(scope, model, call) if model.metered else _traced(scope, model, call, scope.run.max_tokens)
    version = f"{model.provider} {model.name} {model.version}".strip()
    recording.note(
        scope, Recording.Kind.MODEL, "model", completion.output, arguments_digest=prompt_digest, version=version
    )
    return completion.output


def _booked(scope: Scope, model: Model, call: Callable[[int], Completion[P]]) -> Completion[P]:
    if scope.lease and not leases.is_held(scope.lease):
        scope.halt(Halted(Handoff.Outcome.FAILED, "its lease was taken back"))
    if models_are_paused():
        raise ModelsPaused
    usage = budgets.usage_of(scope.run, scope.agent)
    _require_budget(scope, usage)
    if (model.input_price or model.output_price) and (why := budgets.daily_cap_reached(timezone.now())):
        scope.halt(Halted(Handoff.Outcome.OVER_BUDGET, why))
    turn = ModelCall.objects.create(run=scope.run, hop=scope.hop, agent=scope.agent, model=model.name)
    started = time.monotonic()
    completion = _traced(scope, model, call, scope.run.max_tokens - usage.tokens)
    turn.seconds = time.monotonic() - started
    _book(turn, model, completion)
    return completion


def _book(turn: ModelCall, model: Model, completion: Completion[P]) -> None:
    """Stored at once, and whoever holds the lease by now: the money is spent either way."""
    turn.input_tokens, turn.output_tokens = completion.input_tokens, completion.output_tokens
    turn.cache_read_tokens, turn.cache_write_tokens = completion.cache_read_tokens, completion.cache_write_tokens
    turn.micros, turn.failure, now = _micros(model, completion), completion.failure, timezone.now()
    with transaction.atomic():
        turn.save()
        if turn.micros:
            budgets.add_to_day(turn.micros, now)
        if completion.is_an_outage:
            text = f"A call to the model {model.name} ended as {turn.failure.replace('_', ' ')}, for {turn.agent}."
            raise_alert(Alert.MODEL_FAILING, model.name, text, now)
        else:
            clear_alert(Alert.MODEL_FAILING, model.name)
    give_back_connection()
    spans.report_cost(turn)
    model_called.send_robust(ModelCall, call=turn)


def _unbooked(scope: Scope, model: Model, call: Callable[[int], Completion[P]]) -> Completion[P]:
    """A live replay writes nothing, so it counts each hop's spending in memory."""
    if not model.metered:
        return call(scope.run.max_tokens)
    if scope.playback and scope.playback.models_are_paused:
        raise ModelsPaused
    usage = budgets.Usage(scope.tokens, scope.micros, scope.turns)
    _require_budget(scope, usage)
    scope.turns += 1
    completion = call(scope.run.max_tokens - usage.tokens)
    scope.tokens += completion.input_tokens + completion.output_tokens
    scope.micros += _micros(model, completion)
    return completion


def _require_budget(scope: Scope, usage: budgets.Usage) -> None:
    if found := budgets.stops_within_its_model_budget.violations(scope.agent, scope.run, scope.agent, usage):
        culprit = scope.agent if scope.playback else budgets.biggest_spender(scope.run, scope.agent, usage)
        found = [violation.but(agent=culprit) for violation in found]
        scope.halt(Halted(Handoff.Outcome.OVER_BUDGET, f"it did not give {found[0].expected}", found))


def _traced(scope: Scope, model: Model, call: Callable[[int], Completion[P]], tokens_left: int) -> Completion[P]:
    give_back_connection()
    with spans.model_call(scope, model.provider, model.name) as report:
        completion = call(tokens_left)
        if model.metered:
            report(completion)
    return completion


def _micros(model: Model, completion: Completion[P]) -> int:
    read, written = completion.cache_read_tokens, completion.cache_write_tokens
    priced = [
        (max(completion.input_tokens - read - written, 0), model.input_price),
        (read, model.input_price if model.cache_read_price is None else model.cache_read_price),
        (written, model.input_price if model.cache_write_price is None else model.cache_write_price),
        (completion.output_tokens, model.output_price),
    ]
    return ceil(round(sum(tokens * price for tokens, price in priced), 6))
