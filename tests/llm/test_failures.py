"""A model that fails costs a bounded number of requests, and the ticket is then worked locally."""

import json
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from agents.llm.backend import backend_of
from support.notices.models import Notice
from tests.llm.fakes import Fails, FakeBedrock, FakeOpenAI, Hangs, Says
from tests.llm.script import ASK, TUNER_REFUND, failures, fallbacks, labels, on_both, on_openai, picks, rules
from tests.servers import eventually

READS = labels("refund_request")
THROTTLED = Fails(429, "ThrottlingException")


@pytest.fixture(autouse=True)
def account(shop, desk):
    shop.order().load()


def alerts():
    return Notice.objects.filter(kind="model_failing").exclude(key=None)


@on_both
def test_the_sdk_alone_retries_a_throttled_call_and_then_the_model_rests(choose, provider, write):
    choose("triage", THROTTLED, READS, THROTTLED, THROTTLED, options=",attempts=2")
    assert [(write(ASK).route[:2], len(provider.requests)) for _ in range(3)] == [
        (["billing", "refunds"], requests) for requests in (2, 4, 4)
    ]
    assert (failures(), fallbacks()) == (["", "throttled"], ["its call ended as throttled", "it failed a moment ago"])


def test_engineers_hear_of_an_outage_until_a_call_after_the_rest_succeeds(choose, configure, write):
    configure(breaker_seconds=0.1)
    choose("triage", Fails(503, "ServiceUnavailableException", f"Cannot read: {ASK}"), READS, options=",attempts=1")
    assert write(ASK).pending == TUNER_REFUND
    assert alerts().get().text.endswith("ended as server error, for triage.")
    eventually(lambda: not backend_of("triage").is_resting)
    write(ASK)
    assert (failures(), alerts().exists()) == (["server_error", ""], False)


@on_both
def test_a_call_that_hangs_times_out(choose, write):
    choose("billing", Hangs(), options=",timeout=0.2,attempts=1")
    assert (write(ASK).pending, failures()) == (TUNER_REFUND, ["timed_out"])


def test_a_long_timeout_still_leaves_the_run_time_to_work_locally(choose, configure, write):
    configure(max_seconds=4)
    choose("billing", Hangs(), options=",timeout=600,attempts=1")
    assert (write(ASK).pending, failures()) == (TUNER_REFUND, ["timed_out"])


@on_both
def test_a_refusal_a_cut_off_answer_and_a_bad_request_are_not_retried_and_are_no_outage(choose, write):
    choose("triage", Says(text="I cannot.", stop="refused"))
    choose("billing", Says(picks("5001", 1).answer, stop="truncated"))
    choose("refunds", Fails(400, "ValidationException", "The input is too long."))
    assert (write(ASK).pending, failures()) == (TUNER_REFUND, ["refused", "truncated", "bad_request"])
    assert not alerts().exists()


@on_both
def test_an_invalid_answer_gets_one_correction(choose, provider, write):
    fenced = Says(text=f"<think>{{hm}}</think>Here:\n```json\n{json.dumps(READS.answer)}\n```")
    choose("triage", labels("pay_now"), fenced)
    choose("billing", Says(text="The tuner, I think."), picks("5001", 9))
    choose("refunds", rules("return", "return"), rules("return"))
    assert (write(ASK).pending, fallbacks()) == (TUNER_REFUND, ["its answer was invalid, and so was its correction"])
    assert "label: Input should be 'refund_request'" in provider.told(1)
    assert "exactly one entry for each case" in provider.told(5)


@on_both
def test_text_that_no_database_stores_an_empty_answer_and_a_foreign_reply_break_nothing(choose, write):
    choose("triage", Says(text="\0 \ud83d " + json.dumps(READS.answer)))
    choose("billing", Says())
    choose("refunds", b'{"output": "hello", "choices": "hello"}')
    assert (write(ASK).pending, failures()) == (TUNER_REFUND, ["", "malformed", "server_error"])


@pytest.mark.parametrize(
    ("provider", "refuses"),
    [
        (
            FakeBedrock,
            {
                "cachePoint": (403, "AccessDeniedException", "Your request did not allow prompt caching."),
                "temperature": (400, "ValidationException", "`temperature` is deprecated for this model."),
                "outputConfig": (400, "ValidationException", "This inference profile does not support outputConfig."),
                "toolChoice": (400, "ValidationException", "This model doesn't support toolConfig.toolChoice.any."),
            },
        ),
        (
            FakeOpenAI,
            {
                "max_tokens": (400, "unsupported_parameter", "Use 'max_completion_tokens' instead."),
                "temperature": (400, "unsupported_value", "'temperature' does not support 0."),
                "response_format": (400, "invalid_request", "'response_format' is not supported."),
                "tool_choice": (422, "invalid_request", "tool_choice must be auto."),
            },
        ),
    ],
    indirect=["provider"],
)
def test_a_refused_feature_is_dropped_and_not_tried_again(choose, provider, write, refuses):
    provider.refuses = {sign: Fails(*error) for sign, error in refuses.items()}
    choose("triage", READS)
    choose("billing", picks("5001", 2))
    choose("refunds", rules("return"))
    assert (write(ASK).pending, failures(), fallbacks()) == (TUNER_REFUND, ["", "", ""], [])
    assert len(provider.requests) == 3 + len(refuses)


@on_openai
def test_an_error_that_only_quotes_a_features_name_drops_nothing_for_good(choose, provider, write):
    quoting = Fails(400, "invalid_request", "Blocked text: the temperature of my amp")
    choose("triage", quoting, quoting)
    choose("refunds", rules("return"))
    assert (write(ASK).pending, failures()) == (TUNER_REFUND, ["bad_request", ""])
    assert ["temperature" in request for request in provider.requests] == [True, False, True]


def test_the_switch_stops_all_calls_and_tickets_are_worked_locally(choose, provider, write, admin_client):
    def models(*action):
        call_command("models", *action, stdout=(output := StringIO()))
        return output.getvalue().strip()

    for agent, answer in {"triage": READS, "billing": picks("5001", 2), "refunds": rules("already_refunded")}.items():
        choose(agent, answer)
    assert models("pause") == models("pause") == models() == "Model calls are paused."
    assert (write(ASK).pending, provider.requests, fallbacks()) == (TUNER_REFUND, [], ["model calls are paused"])
    assert "Calls to language models are paused" in admin_client.get(reverse("admin:handoffs_health")).text
    assert models("resume") == "Model calls are allowed."
    write(ASK)
    assert failures() == ["", "", ""]
