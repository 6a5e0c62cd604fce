"""What the seam reports, by OpenTelemetry's GenAI conventions: ids, names and digests, and never a payload."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from django.db import transaction
from opentelemetry.trace import SpanKind

from handoffs import telemetry
from handoffs.digests import digest
from handoffs.models import MICROS, Event, Handoff, ModelCall, Run
from handoffs.modes import LOSE_CONSTRAINTS
from handoffs.scope import Scope

if TYPE_CHECKING:
    from handoffs.metering import Completion

logger = logging.getLogger("handoffs.hops")
Outcome = Handoff.Outcome


@contextmanager
def opening(run: Run, event: Event) -> Iterator[None]:
    """The parent of all the run's steps, in the trace of the request that brought its first event."""
    with telemetry.continuing(event.traceparent), telemetry.span("open_run", _ids(run), links=_followed([event])):
        yield


@contextmanager
def step(row: Run | Handoff) -> Iterator[None]:
    """One attempt. If its wake-up call carried no trace, it continues the one on its row."""
    with (
        nullcontext() if telemetry.is_within(row.traceparent) else telemetry.continuing(row.traceparent),
        _hop(row) if isinstance(row, Handoff) else nullcontext(),
    ):
        yield


@contextmanager
def agent_call(scope: Scope, events: Iterable[Event] = ()) -> Iterator[None]:
    """It links to the runs that its events follow from, and to the traces of any later events."""
    events = list(events)
    links = [*_followed(events), *(event.traceparent for event in events[1:])]
    named = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": scope.agent}
    with (
        telemetry.span(f"invoke_agent {scope.agent}", named | _ids(scope.run), links=links),
        telemetry.timed(telemetry.AGENT_DURATION, named),
    ):
        yield


@contextmanager
def tool_call(scope: Scope, name: str) -> Iterator[None]:
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": "datastore"}
    with (
        telemetry.span(f"execute_tool {name}", named | _ids(scope.run) | {"handoff.stage": scope.stage.value}),
        telemetry.timed(telemetry.TOOL_DURATION, named),
    ):
        yield


@contextmanager
def model_call(scope: Scope, provider: str, model: str) -> Iterator[Callable[["Completion[Any]"], None]]:
    """Yields a function that reports the call's tokens, and any failure."""
    named = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        "gen_ai.agent.name": scope.agent,
    }

    def report(completion: "Completion[Any]") -> None:
        for token_type, count in (("input", completion.input_tokens), ("output", completion.output_tokens)):
            span.set_attribute(f"gen_ai.usage.{token_type}_tokens", count)
            telemetry.TOKENS.record(count, named | {"gen_ai.token.type": token_type})
        span.set_attribute("gen_ai.usage.cache_read.input_tokens", completion.cache_read_tokens)
        span.set_attribute("gen_ai.usage.cache_write.input_tokens", completion.cache_write_tokens)
        if completion.failure:
            telemetry.mark_failed(span, str(completion.failure))

    with (
        telemetry.span(f"chat {model}", named | _ids(scope.run), kind=SpanKind.CLIENT) as span,
        telemetry.timed(telemetry.MODEL_DURATION, named),
    ):
        yield report


def report_cost(turn: ModelCall) -> None:
    telemetry.COST.add(turn.micros / MICROS, {"gen_ai.agent.name": turn.agent, "gen_ai.request.model": turn.model})


def report_finished(handoff: Handoff, *, has_span: bool = True) -> None:
    """After the commit, so that nothing which was rolled back is reported."""

    def report() -> None:
        _count_and_log(handoff)
        if not has_span:
            with telemetry.continuing(handoff.traceparent), _hop(handoff):
                pass

    transaction.on_commit(report, robust=True)


def report_closed(run: Run) -> None:
    calls = run.handoffs.filter(attempts__gt=0).count()
    transaction.on_commit(lambda: telemetry.DELEGATIONS.record(calls, {"handoff.run.ending": run.ending}), robust=True)


def _count_and_log(handoff: Handoff) -> None:
    fields = {"run_id": str(handoff.run_id), "hop": handoff.hop, "from": handoff.sender, "to": handoff.receiver}
    fields["outcome"] = handoff.outcome
    if not handoff.violations:
        logger.info("%s, %s", handoff, handoff.outcome, extra=fields)
        return
    fault = {name: handoff.violations[0][name] for name in ("mode", "check", "agent")}
    telemetry.VIOLATIONS.add(1, {f"handoff.violation.{name}": value for name, value in fault.items()})
    logger.warning(
        "%s, failed %s (mode %s)", handoff, fault["check"], fault["mode"], extra=fields | {"violation": fault}
    )


@contextmanager
def _hop(handoff: Handoff) -> Iterator[None]:
    attributes: telemetry.Attributes = {
        **_ids(handoff.run),
        "handoff.from": handoff.sender,
        "handoff.to": handoff.receiver,
        "handoff.reason": handoff.reason,
        "handoff.hop": handoff.hop,
        "handoff.input.digest": handoff.brief_digest,
    }
    with telemetry.span(f"handoff {handoff.receiver}", attributes) as span:
        yield
        if not span.is_recording():
            return
        span.set_attribute("handoff.attempt", handoff.attempts)
        span.set_attribute("handoff.outcome", str(handoff.outcome))
        span.set_attribute("handoff.constraints_preserved", handoff.mode not in LOSE_CONSTRAINTS)
        if handoff.finding is not None:
            span.set_attribute("handoff.output.digest", digest(handoff.finding))
        for violation in handoff.violations[:1]:
            span.set_attributes({f"handoff.violation.{name}": violation[name] for name in ("mode", "check", "agent")})
        if handoff.outcome not in (Outcome.ACCEPTED, Outcome.TRANSFERRED, Outcome.WAITING):
            telemetry.mark_failed(span, str(handoff.outcome))


def _ids(run: Run) -> dict[str, str]:
    return {"handoff.run.id": str(run.id), "gen_ai.conversation.id": run.subject_id}


def _followed(events: Iterable[Event]) -> list[str]:
    return [event.follows.traceparent for event in events if event.follows]
