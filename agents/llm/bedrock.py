"""Amazon Bedrock's Converse API. Credentials come from boto3's usual chain."""

import json
import re
import threading
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from typing import Any

import boto3
from botocore import exceptions as errors
from botocore.config import Config
from botocore.parsers import ResponseParserError

from agents.llm.backend import UNREADABLE, Backend, CallFailed, Features
from agents.llm.choices import Feature, ModelChoice
from agents.llm.messages import Exchange, Failure, Prompt, ToolCall, ToolSpec, Turn
from handoffs.metering import Completion

Json = dict[str, Any]
CACHE_POINT = {"cachePoint": {"type": "default"}}
BY_STATUS = {
    400: Failure.BAD_REQUEST,
    401: Failure.DENIED,
    403: Failure.DENIED,
    404: Failure.NO_SUCH_MODEL,
    408: Failure.TIMED_OUT,
    424: Failure.MALFORMED,  # The model broke on this prompt.
    429: Failure.THROTTLED,
}
BY_STOP_REASON = {
    "max_tokens": Failure.TRUNCATED,
    "model_context_window_exceeded": Failure.TRUNCATED,
    "guardrail_intervened": Failure.REFUSED,
    "content_filtered": Failure.REFUSED,
    "malformed_model_output": Failure.MALFORMED,
    "malformed_tool_use": Failure.MALFORMED,
}
_WRONG_MODEL = re.compile(r"model identifier|on-demand throughput", re.IGNORECASE)


class Bedrock(Backend):
    provider = "aws.bedrock"

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        self._client: Any = None
        self._connecting = threading.Lock()

    def _send(self, prompt: Prompt, max_tokens: int, tags: Mapping[str, str], features: Features) -> Completion[Turn]:
        request = _request(prompt, max_tokens, features) | {"requestMetadata": _metadata(tags)}
        try:
            return _completion(self._connected().converse(modelId=self.choice.name, **request))
        except (errors.ClientError, errors.BotoCoreError) as error:
            raise CallFailed(_failure(error), str(error)) from None
        except (*UNREADABLE, ResponseParserError):
            raise CallFailed(Failure.SERVER_ERROR, "The reply is not one of Converse.") from None

    def _connected(self) -> Any:
        """Made at the first call, so that a missing region or profile is a failure like any other."""
        with self._connecting:
            if self._client is None:
                choice = self.choice
                config = Config(
                    connect_timeout=min(choice.timeout, 5),
                    read_timeout=choice.timeout,
                    retries={"mode": "standard", "total_max_attempts": choice.attempts},
                    max_pool_connections=100,
                )
                self._client = boto3.Session(region_name=choice.region).client(
                    "bedrock-runtime", endpoint_url=choice.url and str(choice.url), config=config
                )
            return self._client


def _request(prompt: Prompt, max_tokens: int, features: Features) -> Json:
    instructions = prompt.instructions if prompt.tools else prompt.instructions_with_schema
    request: Json = {
        "system": [{"text": instructions}, *([CACHE_POINT] if Feature.CACHING in features else [])],
        "messages": [
            {"role": "user", "content": [{"text": prompt.task}]},
            *(message for exchange in prompt.history for message in _messages(exchange)),
        ],
        # Without maxTokens, the model's maximum is reserved against the quota.
        "inferenceConfig": {"maxTokens": max_tokens, **({"temperature": 0} if Feature.TEMPERATURE in features else {})},
    }
    if prompt.tools:
        forced: Json = {"toolChoice": {"any": {}}} if Feature.FORCED_TOOLS in features else {}
        request["toolConfig"] = {"tools": [_tool(tool) for tool in (*prompt.tools, prompt.answer)], **forced}
    elif Feature.JSON_SCHEMA in features:
        schema = {"name": prompt.answer.name, "schema": json.dumps(prompt.answer.parameters)}
        request["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}}
    return request


def _tool(tool: ToolSpec) -> Json:
    return {"toolSpec": {"name": tool.name, "description": tool.description, "inputSchema": {"json": tool.parameters}}}


def _messages(exchange: Exchange) -> Iterator[Json]:
    turn = exchange.turn
    said: list[Json] = [{"reasoningContent": _restored(block)} for block in turn.reasoning]
    said += [{"text": turn.text}] if turn.text else []
    said += [{"toolUse": {"toolUseId": c.id, "name": c.name, "input": c.as_object}} for c in turn.calls]
    yield {"role": "assistant", "content": said}
    results: list[Json] = [
        {"toolResult": {"toolUseId": call.id, "content": [{"text": result}]}}
        for call, result in zip(turn.calls, exchange.responses, strict=False)
    ]
    yield {"role": "user", "content": results or [{"text": exchange.responses[0]}]}


def _metadata(tags: Mapping[str, str]) -> dict[str, str]:
    """botocore would send other characters unchecked, and Bedrock would refuse the call."""
    return {name: re.sub(r"[^a-zA-Z0-9 :_@$#=/+,.-]", "_", value)[:256] for name, value in tags.items()}


def _completion(response: Json) -> Completion[Turn]:
    blocks, usage = response["output"].get("message", {}).get("content", []), response.get("usage", {})
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    turn = Turn(
        text="".join(block.get("text", "") for block in blocks).strip(),
        calls=tuple(ToolCall(id=u["toolUseId"], name=u["name"], arguments=json.dumps(u.get("input"))) for u in uses),
        reasoning=tuple(_storable(block["reasoningContent"]) for block in blocks if "reasoningContent" in block),
        failure=BY_STOP_REASON.get(response.get("stopReason", "")),
    )
    read, written = usage.get("cacheReadInputTokens", 0), usage.get("cacheWriteInputTokens", 0)
    # Bedrock's inputTokens leaves out what the cache read and wrote.
    return Completion(turn, usage.get("inputTokens", 0) + read + written, usage.get("outputTokens", 0), read, written)


def _storable(reasoning: Json) -> Json:
    return {name: b64encode(part).decode() if name == "redactedContent" else part for name, part in reasoning.items()}


def _restored(reasoning: Any) -> Json:
    return {name: b64decode(part) if name == "redactedContent" else part for name, part in reasoning.items()}


def _failure(error: Exception) -> Failure:
    if isinstance(error, errors.ClientError):
        failure = BY_STATUS.get(error.response["ResponseMetadata"]["HTTPStatusCode"], Failure.SERVER_ERROR)
        return Failure.NO_SUCH_MODEL if failure == Failure.BAD_REQUEST and _WRONG_MODEL.search(str(error)) else failure
    if isinstance(error, errors.ReadTimeoutError | errors.ConnectTimeoutError):
        return Failure.TIMED_OUT
    if "Invalid header" in str(error):  # Only credentials go in headers, and one has a line break in it.
        return Failure.DENIED
    if isinstance(error, errors.ConnectionError | errors.HTTPClientError | errors.NoRegionError):
        return Failure.UNREACHABLE
    # What is left is raised before any request: by its parameters, or for want of credentials.
    return Failure.BAD_REQUEST if isinstance(error, errors.ParamValidationError) else Failure.DENIED
