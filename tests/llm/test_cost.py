"""What a call costs, and where it shows: rows, Bedrock's tags, CloudWatch, the run's page and its replay."""

import json
import logging
import time
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from handoffs.models import DailySpend, ModelCall, Run
from tests.llm.fakes import MODEL, PROFILE, Says
from tests.llm.script import ASK, LIST, TUNER_REFUND, labels, on_openai, picks, rules

PRICES = ",input_price=1,output_price=5,cache_read_price=0.1,cache_write_price=1.25"
READS = labels("refund_request")


@pytest.fixture(autouse=True)
def account(shop, desk):
    shop.order().load()


def booked():
    fields = ("agent", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "micros")
    return list(ModelCall.objects.order_by("id").values_list(*fields))


def test_bedrock_calls_are_cached_tagged_and_priced_through_an_application_profile(choose, provider, write):
    choose("triage", READS, options=PRICES)
    choose("billing", LIST, picks("5001", 2), options=f"{PRICES},max_output=300", model=PROFILE)
    assert write(ASK).pending == TUNER_REFUND

    written, read = 200 + 800 * 1.25 + 50 * 5, 200 + 800 * 0.1 + 50 * 5
    assert booked() == [("triage", 1000, 0, 800, 50, written), *[("billing", 1000, 800, 0, 50, read)] * 2]
    assert DailySpend.objects.get().micros == written + 2 * read
    run = str(Run.objects.get().id)
    assert [(r["modelId"], r["requestMetadata"], r["inferenceConfig"]["maxTokens"]) for r in provider.requests] == [
        (MODEL, {"run": run, "agent": "triage", "hop": "0"}, 1024),
        *[(PROFILE, {"run": run, "agent": "billing", "hop": "1"}, 300)] * 2,
    ]
    assert all(request["system"][-1] == {"cachePoint": {"type": "default"}} for request in provider.requests)


def test_all_before_the_cache_point_is_the_same_for_every_ticket(choose, provider, write):
    choose("billing", picks("5001", 2), picks("5001"))
    write(ASK)
    write("Where is my order?")
    first, second = ((request["toolConfig"], request["system"]) for request in provider.requests)
    assert (first, provider.told(0) != provider.told(1)) == (second, True)


@on_openai
def test_cached_tokens_are_counted_once_and_cost_the_input_price_unless_they_have_their_own(choose, write):
    choose("triage", READS, options=PRICES)
    choose("refunds", rules("return"), options=",input_price=2")
    write(ASK)
    assert booked() == [("triage", 1000, 800, 0, 50, 530), ("refunds", 1000, 800, 0, 50, 2000)]


def test_a_model_may_write_no_more_than_the_run_has_left_and_a_spent_run_goes_to_staff(
    choose, configure, provider, write
):
    configure(max_tokens=1100)
    choose("billing", LIST, LIST)
    assert write(ASK).route == ["billing", "staff"]
    assert [request["inferenceConfig"]["maxTokens"] for request in provider.requests] == [1024, 50]


def test_past_the_daily_cap_only_tickets_that_need_a_model_go_to_staff(choose, configure, provider, write):
    configure(max_daily_cost=0.001)
    choose("triage", READS, options=PRICES)
    assert (write(ASK).pending, write("Where is my order?").status) == (TUNER_REFUND, "with_staff")
    choose("triage", options=PRICES, cascade=True)
    assert (write("Where is my order?").status, len(provider.requests)) == ("resolved", 1)


def test_each_call_is_a_line_in_cloudwatchs_embedded_metric_format(choose, write, settings, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("support.operations.cloudwatch"), "handlers", [caplog.handler])
    choose("triage", READS, Says(text="No.", stop="refused"), options=PRICES)
    write(ASK)
    settings.CLOUDWATCH_NAMESPACE = "Shop/Seamdesk"
    write(ASK)

    [line] = [json.loads(record.getMessage()) for record in caplog.records if record.name.endswith("cloudwatch")]
    [directive] = line["_aws"]["CloudWatchMetrics"]
    values = {metric["Name"]: line[metric["Name"]] for metric in directive["Metrics"]}
    assert (directive["Namespace"], directive["Dimensions"], line["Agent"]) == ("Shop/Seamdesk", [["Agent"]], "triage")
    assert line["_aws"]["Timestamp"] == pytest.approx(time.time() * 1000, abs=600_000)
    assert values.pop("Latency") > 0
    tokens = {"InputTokens": 1000, "CachedTokens": 800, "OutputTokens": 50}
    assert values == {"Calls": 1, "Failures": 1, "CostUSD": 0.00053, **tokens}


def test_the_runs_page_shows_each_call_and_what_the_model_said_as_text(choose, write, admin_client):
    choose("triage", Says(text="<script>alert(1)</script>", stop="refused"), options=PRICES)
    choose("refunds", rules("return"), options=PRICES)
    write(ASK)
    page = admin_client.get(reverse("admin:handoffs_run_change", args=[Run.objects.get().id])).text
    card = page.partition("<h2>Model calls</h2>")[2].partition("</section>")[0]
    assert (card.count(MODEL), card.count("refused")) == (2, 1)
    assert "1,000 tokens in (800 cached), 50 out · $0.00053" in card
    assert ("alert(1)" in page, "<script>alert" in page) == (True, False)


def test_a_replay_calls_no_model_and_a_live_one_books_nothing(choose, provider, write, settings):
    def replay(*flags):
        call_command("replay", str(Run.objects.get().id), *flags, stdout=(output := StringIO()))
        return output.getvalue().splitlines()[-1], len(provider.requests), len(booked())

    choose("triage", READS, READS)
    choose("billing", *[LIST, picks("5001", 2)] * 2)
    write(ASK)
    assert replay() == ("No difference.", 3, 3)
    assert replay("--live") == ("No difference.", 6, 3)
    call_command("models", "pause", stdout=StringIO())
    assert replay("--live") == ("No difference.", 6, 3)
    settings.AGENT_MODELS = {}
    assert replay() == ("No difference.", 6, 3)
