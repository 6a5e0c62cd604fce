"""The far ends of Bedrock's Converse API and of an OpenAI-compatible server, on loopback, with scripted replies."""

import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import botocore.session
from botocore.validate import ParamValidator
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

KEY = "AKIAONLYFORTESTS"
MODEL = "us.example.small-v1:0"
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"
UNSUPPORTED_IN_SCHEMAS = re.compile(r'"(minimum|maximum|multipleOf|minLength|maxLength|\$ref|oneOf|pattern|maxItems)":')


@dataclass
class Says:
    """One turn. `answer` goes as a call to the answer tool if the request offers tools, and else as text."""

    answer: dict | None = None
    calls: list = field(default_factory=list)  # Pairs of name and arguments.
    text: str = ""
    stop: str = ""  # "truncated" or "refused"
    reasoning: bool = False


class Fails(Exception):
    def __init__(self, status, code, message="It failed."):
        self.status, self.code, self.message = status, code, message


class Hangs(Exception):
    """No reply comes until the test ends."""


class Fake:
    """`script` holds each agent's replies in order. A call with none left, or a malformed one, goes in `faults`."""

    def __init__(self):
        self.url, self.script, self.requests, self.faults = "", defaultdict(list), [], []
        self.refuses, self.ended = {}, threading.Event()

    def handle(self, path, headers, body):
        self.requests.append(body := self.admit(path, headers, body))
        for sign, failure in self.refuses.items():
            if f'"{sign}"' in json.dumps(body):
                raise failure
        agent = re.match(r"You are the (\w+)", self.instructions(body))[1]
        self.require(self.script[agent], f"nothing is scripted for {agent}")
        reply = self.script[agent].pop(0)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, bytes):
            return reply
        offers_tools = "tools" in body or "toolConfig" in body
        calls = [*reply.calls, *([("answer", reply.answer)] if reply.answer and offers_tools else [])]
        text = reply.text or (json.dumps(reply.answer) if reply.answer and not offers_tools else "")
        return json.dumps(self.render(reply, text, calls)).encode()

    def require(self, holds, what):
        if not holds:
            self.faults.append(what)
            raise Fails(400, "ValidationException", what)

    def check_schemas(self, *schemas):
        for schema in map(json.dumps, schemas):
            self.require(not UNSUPPORTED_IN_SCHEMAS.search(schema), f"an unsupported keyword in {schema}")
            self.require(
                schema.count('"properties"') == schema.count('"additionalProperties": false'), "an open object"
            )


@cache
def converse():
    return botocore.session.Session().get_service_model("bedrock-runtime").operation_model("Converse")


def breaches(value, shape):
    """What botocore's own validator finds, and the enums, patterns and upper limits that it leaves to the service."""
    report = ParamValidator().validate(value, shape)
    return [report.generate_report()] if report.has_errors() else list(_unchecked(value, shape))


def _unchecked(value, shape):
    limits = shape.metadata
    if shape.type_name in ("string", "list", "map") and len(value) > limits.get("max", len(value)):
        yield f"{shape.name} is too long"
    if shape.type_name == "string":
        pattern = limits.get("pattern", ".*").replace("(?i)", "")  # Python takes that flag only at the start.
        if value not in limits.get("enum", [value]) or not re.fullmatch(pattern, value, re.DOTALL):
            yield f"{value!r} is no {shape.name}"
    elif shape.type_name == "list":
        yield from (found for part in value for found in _unchecked(part, shape.member))
    elif shape.type_name == "map":
        for key, part in value.items():
            yield from (*_unchecked(key, shape.key), *_unchecked(part, shape.value))
    elif shape.type_name == "structure" and not shape.is_document_type:
        yield from (found for name, part in value.items() for found in _unchecked(part, shape.members[name]))


class FakeBedrock(Fake):
    provider = "bedrock"

    def admit(self, path, headers, body):
        route = re.fullmatch(converse().http["requestUri"].replace("{modelId}", "([^/]+)"), path)
        self.require(route, f"no route {path}")
        body |= {"modelId": unquote(route[1])}
        self.require(not (found := breaches(body, converse().input_shape)), str(found))
        if f"Credential={KEY}/" not in headers.get("Authorization", ""):
            raise Fails(403, "UnrecognizedClientException", "The security token included in the request is invalid.")
        if body["modelId"] not in (MODEL, PROFILE):
            raise Fails(400, "ValidationException", "The provided model identifier is invalid.")
        self.check_conversation(body)
        return body

    def check_conversation(self, body):
        """Rules of the service that its model does not hold."""
        messages = body["messages"]
        self.require([m["role"] for m in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"], "roles")
        self.require(all(m["content"] and all(b.get("text", True) for b in m["content"]) for m in messages), "a blank")
        for said, response in zip(messages[1::2], messages[2::2], strict=True):
            uses = [block["toolUse"]["toolUseId"] for block in said["content"] if "toolUse" in block]
            results = [block["toolResult"]["toolUseId"] for block in response["content"] if "toolResult" in block]
            self.require(uses == results and ("toolConfig" in body or not uses), "tool results do not match their uses")
        inputs = (block["toolUse"]["input"] for m in messages for block in m["content"] if "toolUse" in block)
        self.require(all(isinstance(given, dict) for given in inputs), "a tool's input is no object")
        self.check_schemas(*(t["toolSpec"]["inputSchema"]["json"] for t in body.get("toolConfig", {}).get("tools", [])))
        if "outputConfig" in body:
            self.check_schemas(json.loads(body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]))

    def instructions(self, body):
        return body["system"][0]["text"]

    def told(self, number=-1):
        """The text of a request's last message: the task, or the response to the model's turn."""
        blocks = self.requests[number]["messages"][-1]["content"]
        return "\n".join(
            (block["toolResult"]["content"][0] if "toolResult" in block else block)["text"] for block in blocks
        )

    def render(self, reply, text, calls):
        content = [{"reasoningContent": {"redactedContent": "AAEC/w=="}}] if reply.reasoning else []
        content += [{"text": text}] if text else []
        content += [{"toolUse": {"toolUseId": f"t{n}", "name": c[0], "input": c[1]}} for n, c in enumerate(calls)]
        stops = {"truncated": "max_tokens", "refused": "content_filtered", "": "tool_use" if calls else "end_turn"}
        usage = {"inputTokens": 200, "outputTokens": 50, "totalTokens": 1050}
        usage |= {"cacheReadInputTokens": 800} if self.requests[1:] else {"cacheWriteInputTokens": 800}
        response = {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": stops[reply.stop]}
        response |= {"usage": usage, "metrics": {"latencyMs": 1}}
        self.require(not (found := breaches(response, converse().output_shape)), str(found))
        return response

    def error(self, failure):
        return {"x-amzn-ErrorType": failure.code}, {"message": failure.message}


class FakeOpenAI(Fake):
    provider = "openai"
    parameters = TypeAdapter(CompletionCreateParamsNonStreaming)

    def admit(self, path, headers, body):
        self.require(path == "/chat/completions", f"no route {path}")
        checked = self.parameters.validate_python(body)
        self.require(checked.keys() == body.keys(), "an unknown parameter")
        list(checked["messages"]), list(checked.get("tools", []))  # These are validated only as they are read.
        if headers.get("Authorization") != f"Bearer {KEY}":
            raise Fails(401, "invalid_api_key", f"Incorrect API key: {headers['Authorization'].split()[-1]}.")
        if body["model"] != MODEL:
            raise Fails(404, "model_not_found", "The model does not exist.")
        calls = (call for message in body["messages"] for call in message.get("tool_calls", []))
        self.require(all(isinstance(json.loads(c["function"]["arguments"]), dict) for c in calls), "bad arguments")
        self.check_schemas(*(tool["function"]["parameters"] for tool in body.get("tools", [])))
        self.check_schemas(body.get("response_format", {}).get("json_schema", {}).get("schema", {}))
        return body

    def instructions(self, body):
        return body["messages"][0]["content"]

    def told(self, number=-1):
        return self.requests[number]["messages"][-1]["content"]

    def render(self, reply, text, calls):
        made = [
            {"id": f"t{number}", "type": "function", "function": {"name": name, "arguments": arguments}}
            for number, (name, given) in enumerate(calls)
            for arguments in [given if isinstance(given, str) else json.dumps(given)]
        ]
        message = {"role": "assistant", "content": text or None, "tool_calls": made or None}
        message["refusal"] = "I can't help with that." if reply.stop == "refused" else None
        finish = "length" if reply.stop == "truncated" else "tool_calls" if calls else "stop"
        usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
        response = {"id": "1", "object": "chat.completion", "created": 0, "model": MODEL}
        response["usage"] = usage | {"prompt_tokens_details": {"cached_tokens": 800}}
        response["choices"] = [{"index": 0, "finish_reason": finish, "message": message}]
        ChatCompletion.model_validate(response)
        return response

    def error(self, failure):
        return {"retry-after-ms": "1"}, {"error": {"code": failure.code, "message": failure.message}}


@contextmanager
def serving(fake):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, headers = 200, {}
            try:
                body = fake.handle(
                    self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                )
            except Hangs:
                fake.ended.wait(60)
                return
            except Fails as failure:
                status, (headers, error) = failure.status, fake.error(failure)
                body = json.dumps(error).encode()
            except Exception as error:
                fake.faults.append(repr(error))
                raise
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield fake
        finally:
            fake.ended.set()
            server.shutdown()
