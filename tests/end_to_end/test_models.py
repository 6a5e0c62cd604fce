import json

from tests.llm.fakes import MODEL, FakeBedrock, FakeOpenAI, serving
from tests.llm.script import ASK, LIST, TUNER_REFUND, WORK_OUT, labels, picks, rules


def test_a_server_takes_each_agents_model_from_the_environment_and_obeys_the_switch(seamdesk, shop):
    bedrock, openai = (seamdesk.stack.enter_context(serving(fake())) for fake in (FakeBedrock, FakeOpenAI))
    openai.script["triage"] += [labels("refund_request")]
    bedrock.script |= {"billing": [LIST, picks("5001", 2)], "refunds": [WORK_OUT, rules("return")]}
    on_bedrock = f"bedrock:{MODEL},url={bedrock.url},input_price=1"
    seamdesk.load(shop.order())
    seamdesk.serve(
        SEAMDESK_TRIAGE_MODEL=f"openai:{MODEL},url={openai.url}",
        SEAMDESK_BILLING_MODEL=on_bedrock,
        SEAMDESK_REFUNDS_MODEL=on_bedrock,
        SEAMDESK_CASCADE="off",
        SEAMDESK_CLOUDWATCH_NAMESPACE="Seamdesk",
        AWS_DEFAULT_REGION="us-east-1",
    )
    assert seamdesk.send(ASK).settled().pending == TUNER_REFUND
    seamdesk.output("models", "pause")
    assert seamdesk.send("Where is my order?").settled().status == "resolved"

    assert (len(openai.requests), len(bedrock.requests), openai.faults + bedrock.faults) == (1, 4, [])
    log = seamdesk.log.read_text()
    metrics = [json.loads(line) for line in log.splitlines() if "_aws" in line]
    assert [line["Agent"] for line in metrics] == ["triage", "billing", "billing", "refunds", "refunds"]
    assert "Traceback" not in log
