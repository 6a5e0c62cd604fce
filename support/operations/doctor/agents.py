"""Trying the reader, and each agent's model."""

import os
from collections.abc import Iterator
from typing import Any

from django.conf import settings

from agents.billing import by_model as billing
from agents.llm.agent import ModelAgent, Unusable
from agents.llm.backend import Backend, CallFailed, backend_of
from agents.llm.choices import Feature, ModelChoice
from agents.llm.messages import Failure, Turn
from agents.refunds import by_model as refunds
from agents.triage import by_model as triage
from agents.triage.reader.loading import load_classifier
from handoffs.pausing import models_are_paused
from support.operations.doctor.diagnoses import Diagnosis
from support.teaching.following import follow_training
from support.teaching.models import Training

# Each agent's real prompt and tools, as a model may take one kind of request and refuse another.
TRIALS: tuple[tuple[ModelAgent[Any, Any], object], ...] = (
    (triage.AGENT, {"clauses": {"1": "please send me my invoice"}, "unclear": [1]}),
    (billing.AGENT, {"requests": [{"request": 1, "kind": "invoice_request", "words": "please send me my invoice"}]}),
    (refunds.AGENT, {"cases": [{"case": 1, "kind": "refund_request"}]}),
)
AWS_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
ADVICE = {
    Failure.DENIED: "The key or credentials are missing or wrong, or may not use this model. Check {key}.",
    Failure.NO_SUCH_MODEL: "No model has this id there. Check the id and {place}.",
    Failure.UNREACHABLE: "The server cannot be reached. Check {place}.",
    Failure.TIMED_OUT: "It gave no answer in time. Check {place}, or raise the option timeout.",
    Failure.THROTTLED: "It is throttled, or out of quota.",
    Failure.SERVER_ERROR: "The server failed. If that goes on, check {place}.",
    Failure.BAD_REQUEST: "It refuses the request. Check the model's id, and that it can use tools.",
    Failure.TRUNCATED: "Its answer was cut off. Raise the option max_output.",
    Failure.REFUSED: "It refused to answer.",
    Failure.MALFORMED: "Its answer could not be read.",
}


def examine_reader() -> Iterator[Diagnosis]:
    if load_classifier().tuned:
        yield Diagnosis("ok", "reader", f"It reads with {settings.EMBEDDING_MODEL}.")
    elif load_classifier().embedder:
        untuned = f"The shipped tuning does not fit {settings.EMBEDDING_MODEL}, so it errs and asks more often."
        yield Diagnosis("note", "reader", untuned)
    elif settings.EMBEDDING_MODEL == "none":
        yield Diagnosis("note", "reader", "It reads with no embedding model, so it asks more often.")
    else:
        yield Diagnosis("FAIL", "reader", f"{settings.EMBEDDING_MODEL} cannot be loaded. See SEAMDESK_EMBEDDING_MODEL.")
    if (training := Training.objects.defer("layer").last()) and not follow_training():
        yield Diagnosis("FAIL", "reader", "It was trained with another embedding model. Run `seamdesk train` again.")
    elif training:
        yield Diagnosis("ok", "reader", f"It was taught {len(training.lessons):,} messages on {training.at:%Y-%m-%d}.")


def examine_models() -> Iterator[Diagnosis]:
    for agent, task in TRIALS:
        if (backend := backend_of(agent.name)) is None:
            yield Diagnosis("ok", agent.name, "It works locally.")
        elif models_are_paused():
            yield Diagnosis("note", agent.name, f"{backend.choice} was not tried, as model calls are paused.")
        else:
            yield from _try_model(agent, task, backend)


def _try_model(agent: ModelAgent[Any, Any], task: object, backend: Backend) -> Iterator[Diagnosis]:
    choice, detail = backend.choice, ""
    try:
        turn = backend.complete(agent.prompt(task), choice.max_output, {"run": "doctor", "agent": agent.name}).output
        failure = turn.failure
    except CallFailed as failed:
        failure, detail = failed.failure, f" The error was: {_without_keys(failed.detail, choice)[:400]}"
    if failure:
        yield Diagnosis("FAIL", agent.name, f"{choice}: {_advice(failure, choice)}{detail}")
        return
    fault = _fault_in(turn, agent)
    yield Diagnosis("FAIL" if fault else "ok", agent.name, f"{choice}: {fault}" if fault else f"{choice} answers.")
    if (lacking := frozenset(Feature) - backend.features) != choice.without:
        yield Diagnosis(
            "note", agent.name, f"To spare a refused call at each start, add ,without={'+'.join(sorted(lacking))}"
        )
    if not (choice.input_price or choice.output_price):
        yield Diagnosis("note", agent.name, "It has no input_price or output_price, so the cost caps do not bind it.")


def _fault_in(turn: Turn, agent: ModelAgent[Any, Any]) -> str:
    if agent.lookups:
        return "" if turn.calls else "It called no tool. The model or its chat template may not support tools."
    try:
        agent.answer_in(turn)
    except Unusable:
        return "Its answer is not the JSON that was asked for. The model may be too small."
    return ""


def _without_keys(detail: str, choice: ModelChoice) -> str:
    """A server may quote the key, and an HTTP library the header that holds it. Each line of one is hidden alone."""
    secrets = (part for name in (choice.key_variable, *AWS_SECRETS) for part in os.environ.get(name, "").split())
    for secret in sorted(secrets, key=len, reverse=True):
        detail = detail.replace(secret, "…")
    return " ".join(detail.split())


def _advice(failure: Failure, choice: ModelChoice) -> str:
    if choice.provider == "bedrock":
        key, place = "the AWS credentials and their bedrock:InvokeModel permission", "the option region"
    else:
        key, place = choice.key_variable, "the option url, which usually ends in /v1"
    return ADVICE[failure].format(key=key, place=place)
