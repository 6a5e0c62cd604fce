"""Any server with OpenAI's chat completions API, such as llama-server, vLLM or Ollama."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import openai

from agents.llm.backend import UNREADABLE, Backend, CallFailed, Features
from agents.llm.choices import Feature, ModelChoice
from agents.llm.messages import Exchange, Failure, Prompt, ToolCall, Turn
from handoffs.metering import Completion

Json = dict[str, Any]
BY_STATUS = {
    400: Failure.BAD_REQUEST,
    401: Failure.DENIED,
    402: Failure.DENIED,
    403: Failure.DENIED,
    404: Failure.NO_SUCH_MODEL,
    408: Failure.TIMED_OUT,
    413: Failure.BAD_REQUEST,
    422: Failure.BAD_REQUEST,
    429: Failure.THROTTLED,
}
BY_FINISH_REASON = {"length": Failure.TRUNCATED, "content_filter": Failure.REFUSED}


class OpenAIServer(Backend):
    provider = "openai"

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        # Never the SDK's own OPENAI_API_KEY, which could be meant for another server than this one.
        self._key = os.environ.get(choice.key_variable, "").strip()
        self._client = openai.OpenAI(
            base_url=str(choice.url),
            api_key=self._key or "none",
            timeout=choice.timeout,
            max_retries=choice.attempts - 1,
        )

    def _send(self, prompt: Prompt, max_tokens: int, tags: Mapping[str, str], features: Features) -> Completion[Turn]:
        if not (self._key.isascii() and self._key.isprintable()):
            raise CallFailed(Failure.DENIED, f"{self.choice.key_variable} holds a character that no key has.")
        request = _request(prompt if self.choice.list_lengths else prompt.but(entries=None), max_tokens, features)
        try:
            response = self._client.chat.completions.with_raw_response.create(model=self.choice.name, **request)
        except openai.APIError as error:
            raise CallFailed(_failure(error), str(error)) from None
        try:
            return _completion(json.loads(response.content))
        except UNREADABLE:
            raise CallFailed(Failure.SERVER_ERROR, "The reply is not a chat completion.") from None


def _request(prompt: Prompt, max_tokens: int, features: Features) -> Json:
    """These servers cache a prompt's start by themselves, so the instructions come first."""
    request: Json = {
        "messages": [
            {"role": "system", "content": prompt.instructions if prompt.tools else prompt.instructions_with_schema},
            {"role": "user", "content": prompt.task},
            *(message for exchange in prompt.history for message in _messages(exchange)),
        ],
        "max_tokens" if Feature.MAX_TOKENS in features else "max_completion_tokens": max_tokens,
        **({"temperature": 0} if Feature.TEMPERATURE in features else {}),
    }
    if prompt.tools:
        request["tools"] = [{"type": "function", "function": t.model_dump()} for t in (*prompt.tools, prompt.answer)]
        request |= {"tool_choice": "required"} if Feature.FORCED_TOOLS in features else {}
    elif Feature.JSON_SCHEMA in features:
        schema = {"name": prompt.answer.name, "schema": _enforced_schema(prompt), "strict": True}
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
    return request


def _enforced_schema(prompt: Prompt) -> Json:
    """A small model may never end a list, unless the server's grammar ends it."""
    schema, length = prompt.answer.parameters, {"minItems": prompt.entries, "maxItems": prompt.entries}
    if prompt.entries is None:
        return schema
    return schema | {"properties": {name: entries | length for name, entries in schema["properties"].items()}}


def _messages(exchange: Exchange) -> Iterator[Json]:
    turn = exchange.turn
    if not turn.calls:
        yield from ({"role": "assistant", "content": turn.text}, {"role": "user", "content": exchange.responses[0]})
        return
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.as_object)}}
        for c in turn.calls
    ]
    yield {"role": "assistant", "content": turn.text or None, "tool_calls": calls}
    for call, result in zip(turn.calls, exchange.responses, strict=True):
        yield {"role": "tool", "tool_call_id": call.id, "content": result}


def _completion(response: Json) -> Completion[Turn]:
    choice, usage = response["choices"][0], response.get("usage") or {}
    message = choice["message"]
    turn = Turn(
        text=(message.get("content") or "").strip(),
        calls=tuple(_call(call, number) for number, call in enumerate(message.get("tool_calls") or [])),
        failure=Failure.REFUSED if message.get("refusal") else BY_FINISH_REASON.get(choice.get("finish_reason")),
    )
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    counts = (max(int(count or 0), 0) for count in (usage.get("prompt_tokens"), usage.get("completion_tokens"), cached))
    return Completion(turn, next(counts), next(counts), next(counts))


def _call(call: Json, number: int) -> ToolCall:
    """Some servers give no id, or give the arguments as an object."""
    arguments = call["function"].get("arguments") or "{}"
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(id=call.get("id") or f"call_{number}", name=call["function"]["name"], arguments=text)


def _failure(error: openai.APIError) -> Failure:
    if isinstance(error, openai.APIStatusError):
        return BY_STATUS.get(error.status_code, Failure.SERVER_ERROR)
    return Failure.TIMED_OUT if isinstance(error, openai.APITimeoutError) else Failure.UNREACHABLE
