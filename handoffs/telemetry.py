"""OpenTelemetry's plumbing and instruments. They do nothing until the application sets up an SDK."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import context, metrics, trace
from opentelemetry.trace import Link, Span, SpanContext, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

Attributes = Mapping[str, str | int | float | bool]
_tracer, _meter, _w3c = trace.get_tracer("handoffs"), metrics.get_meter("handoffs"), TraceContextTextMapPropagator()
_SECONDS = [0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92]


def _histogram(name: str, unit: str, description: str, buckets: Iterable[float]) -> metrics.Histogram:
    return _meter.create_histogram(name, unit, description, explicit_bucket_boundaries_advisory=list(buckets))


DELEGATIONS = _histogram("handoffs.run.delegations", "{call}", "Calls to specialists in a run", range(9))
VIOLATIONS = _meter.create_counter("handoffs.violations", "{hop}", "Hops that failed a check")
COST = _meter.create_counter("handoffs.cost", "{USD}", "Spending on models")
QUEUE_AGE = _meter.create_gauge("handoffs.queue.age", "s", "The longest wait for a worker")
TOKENS = _histogram("gen_ai.client.token.usage", "{token}", "Tokens in a model call", (4**n for n in range(11)))
MODEL_DURATION = _histogram("gen_ai.client.operation.duration", "s", "Time for a model call", _SECONDS)
AGENT_DURATION = _histogram("gen_ai.invoke_agent.duration", "s", "Time for an agent's work", _SECONDS)
TOOL_DURATION = _histogram("gen_ai.execute_tool.duration", "s", "Time for a tool call", _SECONDS)


def traceparent() -> str:
    """The current span, in a form that a row can hold."""
    carrier: dict[str, str] = {}
    _w3c.inject(carrier)
    return carrier.get("traceparent", "")


def span_context(stored: str) -> SpanContext:
    return trace.get_current_span(_w3c.extract({"traceparent": stored})).get_span_context()


def trace_id(stored: str) -> str:
    return stored.split("-")[1] if stored else ""


def is_within(stored: str) -> bool:
    return trace_id(traceparent()) == trace_id(stored)


@contextmanager
def continuing(stored: str) -> Iterator[None]:
    """Make a stored span the parent of new ones. With none stored, they start a trace."""
    token = context.attach(_w3c.extract({"traceparent": stored}))
    try:
        yield
    finally:
        context.detach(token)


@contextmanager
def span(
    name: str, attributes: Attributes, *, kind: SpanKind = SpanKind.INTERNAL, links: Iterable[str] = ()
) -> Iterator[Span]:
    """Of an error it keeps the type alone, since the message may quote a customer."""
    linked = [Link(span_context(stored)) for stored in dict.fromkeys(links) if stored]
    with _tracer.start_as_current_span(
        name, kind=kind, attributes=attributes, links=linked, record_exception=False, set_status_on_exception=False
    ) as started:
        try:
            yield started
        except Exception as error:
            mark_failed(started, type(error).__name__)
            raise


def mark_failed(failed: Span, error_type: str) -> None:
    failed.set_attribute("error.type", error_type)
    failed.set_status(StatusCode.ERROR)


@contextmanager
def timed(histogram: metrics.Histogram, attributes: Attributes) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        histogram.record(time.monotonic() - started, attributes)
