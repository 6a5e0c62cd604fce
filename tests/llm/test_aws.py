"""What stands in for live AWS: the fake of Bedrock and the manual's examples, against botocore's service models."""

import json
import re
from pathlib import Path

import boto3
import botocore.session
import pytest
from botocore import xform_name
from botocore.config import Config
from botocore.exceptions import ClientError

from tests.llm.fakes import MODEL, Says, breaches

MANUAL = (Path(__file__).parents[2] / "docs" / "aws.md").read_text()
TASK = {"role": "user", "content": [{"text": "Hello"}]}
RESULT = {"role": "user", "content": [{"toolResult": {"toolUseId": "t0", "content": [{"text": "1"}]}}]}


def with_tool(name="look", **schema):
    return {"toolConfig": {"tools": [{"toolSpec": {"name": name, "inputSchema": {"json": schema}}}]}}


def test_the_fake_rejects_what_bedrock_would(provider):
    config = Config(parameter_validation=False)
    client = boto3.Session().client("bedrock-runtime", "us-east-1", endpoint_url=provider.url, config=config)
    good = {"modelId": MODEL, "system": [{"text": "You are the triage reader."}], "messages": [TASK]}
    provider.script["triage"] += [Says(text="Hello")]
    assert client.converse(**good, **with_tool())["stopReason"] == "end_turn"

    for fault, change in {
        "maxTokens": {"inferenceConfig": {"maxTokens": 0}},
        "is no RequestMetadata": {"requestMetadata": {"run": "é!"}},
        "is too long": {"requestMetadata": {str(number): "" for number in range(17)}},
        "is no CachePointType": {"system": [*good["system"], {"cachePoint": {"type": "always"}}]},
        "is no ToolName": with_tool("look up"),
        "unsupported keyword": with_tool(type="integer", minimum=1),
        "an open object": with_tool(type="object", properties={}),
        "roles": {"messages": [TASK, TASK]},
        "do not match": {"messages": [TASK, TASK | {"role": "assistant"}, RESULT]},
    }.items():
        with pytest.raises(ClientError, match=f"ValidationException.*{fault}"):
            client.converse(**good | change)
        assert fault in provider.faults.pop()


def test_the_manuals_commands_fit_their_services():
    commands = re.findall(r"^aws (\S+) (\S+) --cli-input-json '(.*?)'$", MANUAL, re.MULTILINE | re.DOTALL)
    assert len(commands) == len(re.findall(r"^aws ", MANUAL, re.MULTILINE)) > 0
    for service, command, parameters in commands:
        model = botocore.session.Session().get_service_model(service)
        [operation] = [name for name in model.operation_names if xform_name(name, "-") == command]
        assert breaches(json.loads(parameters), model.operation_model(operation).input_shape) == []


def test_the_manuals_policy_allows_one_action_on_named_models():
    [policy] = map(json.loads, re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL))
    assert {statement["Action"] for statement in policy["Statement"]} == {"bedrock:InvokeModel"}
    assert "*" not in json.dumps(policy)
