"""Tokens, cost, turns, the day's cap and the breaker, in real runs."""

import threading
import time
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from agents.triage.decisions import Conclude
from handoffs import budgets
from handoffs.alerts import queue_age
from handoffs.contracts import Entry
from handoffs.metering import Model
from handoffs.models import Breaker, DailySpend, Handoff, ModelCall, Run
from handoffs.scope import Halted
from support.notices.models import Notice
from tests.handoffs.corruptions import not_mine, take_turns
from tests.servers import eventually

ASK, WHERE = "Please refund the tuner", "Where is my order?"


@pytest.fixture(autouse=True)
def order(shop, desk):
    shop.order().load()


def handed_to_staff():
    return Handoff.objects.filter(receiver="staff").latest("id")


def test_a_specialist_that_always_says_not_mine_ends_with_staff_after_one_call(write, inject):
    inject("billing finding", not_mine)
    ticket = write(ASK)
    assert (ticket.status, ticket.route) == ("with_staff", ["billing", "staff"])
    assert "not its work" in handed_to_staff().reason


def test_a_supervisor_that_bounces_it_back_is_stopped(write, inject):
    decisions = []
    inject("billing finding", not_mine)
    inject("decision", lambda decision: decisions.append(decision) or decisions[0])
    ticket = write(ASK)
    assert (ticket.status, ticket.route) == ("with_staff", ["billing", "billing", "staff"])
    assert (isinstance(decisions[1], Conclude), Handoff.objects.get(hop=2).mode) == (True, "1.3")


def test_staff_see_what_a_specialist_is_uncertain_of(write, inject):
    inject("refunds finding", lambda f: f.but(determined=(), uncertain=(Entry(request_id=f.entries[0].request_id),)))
    assert write(ASK).route == ["billing", "refunds", "staff"]
    summary = handed_to_staff().brief
    assert (summary["uncertain"], len(summary["determined"])) == (["Refund request: “please refund the tuner”"], 2)


def test_specialists_that_never_return_end_with_staff_and_free_their_workers(send, write, inject, configure):
    configure(max_seconds=3, breaker_failures=100)
    never = threading.Event()
    inject("refunds finding", lambda finding: never.wait() and finding)
    try:
        tickets = [send(ASK) for _ in range(settings.WORKER_THREADS + 1)]
        assert {(ticket.settled().status, *ticket.route) for ticket in tickets} == {
            ("with_staff", "billing", "refunds", "staff")
        }
        assert write(WHERE).status == "resolved"
    finally:
        never.set()
    assert {run.seconds_used for run in Run.objects.filter(handoffs__outcome="timed_out")} == {3}
    hung = Handoff.objects.filter(receiver="refunds")
    assert {(hop.mode, hop.violations[0]["check"], hop.violations[0]["agent"]) for hop in hung} == {
        ("1.5", "answers_in_time", "refunds")
    }
    assert "couldn't finish" in tickets[0].reply
    assert any("Charge ch_5001" in line for line in handed_to_staff().brief["determined"])


def test_a_specialist_that_wakes_after_its_time_can_spend_nothing(write, inject, gate, configure):
    def oversleep(finding):
        gate.hold()
        with pytest.raises(Halted) as refusal:
            take_turns(1)(finding)
        refusals.append(refusal)

    refusals = []
    configure(max_seconds=1.5)
    inject("billing finding", oversleep)
    assert write(ASK).status == "with_staff"
    gate.open()
    eventually(lambda: refusals)
    assert not ModelCall.objects.exists()


@pytest.mark.parametrize(
    ("limits", "turns", "named"),
    [
        ({"max_turns": 3}, 3, "3 model turn(s)"),
        ({"max_turns_of": {"refunds": 2}}, 2, "2 model turn(s)"),
        ({"max_tokens": 4000}, 4, "4,000 tokens"),
        ({"max_cost": 0.015}, 5, "$0.015"),
    ],
)
def test_each_model_budget_ends_with_staff_holding_what_was_gathered(write, inject, configure, limits, turns, named):
    configure(**limits)
    inject("refunds finding", take_turns(50))
    ticket = write(ASK)

    assert (ticket.status, ticket.route, ticket.states) == ("with_staff", ["billing", "refunds", "staff"], [])
    assert (ModelCall.objects.count(), budgets.spent_today(timezone.now())) == (turns, turns * 3000)
    transfer = handed_to_staff()
    assert (named in transfer.reason, transfer.cause, len(transfer.brief["determined"])) == (True, "budget_spent", 2)
    assert transfer.brief["unresolved"] == ["Refund request: “please refund the tuner”"]


def test_what_one_specialist_spent_is_not_left_for_the_next(write, inject, configure):
    configure(max_tokens=2000)
    inject("billing finding", take_turns(2))
    assert write(ASK).route == ["billing", "staff"]
    assert "could not call refunds: the budget of 2,000 tokens is spent" in handed_to_staff().reason


@pytest.mark.parametrize(
    ("limits", "greedy", "modest"),
    [
        ({"max_tokens": 5000}, take_turns(4), take_turns(2)),
        ({"max_seconds": 4}, lambda finding: time.sleep(2.5) or finding, lambda finding: time.sleep(2.5) or finding),
    ],
)
def test_a_spent_budget_is_put_down_to_the_agent_that_used_most(write, inject, configure, limits, greedy, modest):
    configure(**limits)
    inject("billing finding", greedy)
    inject("refunds finding", modest)
    write(ASK)
    assert Handoff.objects.get(receiver="refunds").violations[0]["agent"] == "billing"
    assert not Breaker.objects.exists()


def test_turns_taken_before_a_crash_still_count(write, inject, configure):
    configure(max_turns=3)
    inject("billing finding", lambda finding: take_turns(2)(finding) and 1 / 0)
    write(ASK)
    hop = Handoff.objects.get(receiver="billing")
    assert (hop.attempts, hop.outcome, ModelCall.objects.count()) == (2, "over_budget", 3)


def test_a_reader_that_does_not_stop_is_the_first_hop(write, inject):
    inject("reading", take_turns(50))
    assert write(ASK).route == ["reader", "staff"]
    assert Handoff.objects.get(hop=1).mode == "1.5"


def test_the_daily_cap_stops_priced_models_alone_until_the_next_day_and_is_told_once(write, tamper, configure):
    configure(max_daily_cost=0.006)
    tamper("billing", lambda work, brief: take_turns(1, models[0])(work(brief)))
    models = [Model("test", "priced", input_price=3)]
    assert [write(WHERE).status for _ in range(4)] == ["resolved", "resolved", "with_staff", "with_staff"]
    assert "the daily cap of $0.006 is spent" in handed_to_staff().reason
    assert (Notice.objects.filter(kind="daily_cap_spent").count(), Breaker.objects.count()) == (1, 0)

    models.insert(0, Model("test", "free"))
    assert write(WHERE).status == "resolved"
    models.pop(0)
    DailySpend.objects.update(day=timezone.localdate() - timedelta(days=1))
    assert write(WHERE).status == "resolved"


@pytest.fixture
def outage(tamper, configure):
    """Billing raises while `down` is set. One ticket's three attempts open its breaker."""

    def work_or_raise(work, brief):
        state.calls += 1
        return 1 / 0 if state.down else work(brief)

    state = type("Outage", (), {"down": True, "calls": 0})
    configure(breaker_failures=3, breaker_seconds=3600)
    tamper("billing", work_or_raise)
    return state


def let_time_pass():
    now = timezone.now()
    Breaker.objects.update(trial_at=now)
    Handoff.objects.filter(id=Handoff.objects.filter(outcome="waiting").earliest("id").id).update(due_at=now)


def held_back(count):
    eventually(lambda: Handoff.objects.filter(due_at__gt=timezone.now() + timedelta(minutes=30)).count() == count)


def test_an_open_breaker_holds_hops_back_and_closes_after_a_trial_that_passes(send, write, outage):
    assert write(WHERE).status == "with_staff"
    waiting = [send(WHERE) for _ in range(3)]
    held_back(3)
    assert (outage.calls, queue_age(timezone.now())) == (3, 0)

    let_time_pass()
    eventually(lambda: Breaker.objects.get().failures == 4)
    held_back(3)
    assert (outage.calls, Notice.objects.filter(kind="breaker_open").count()) == (4, 1)

    outage.down = False
    let_time_pass()
    assert [ticket.settled().status for ticket in waiting] == ["resolved"] * 3
    assert not Breaker.objects.exists()

    outage.down = True
    write(WHERE)
    assert Notice.objects.filter(kind="breaker_open").count() == 2


def test_in_a_long_outage_tickets_go_to_staff_without_a_call(write, outage):
    write(WHERE)
    Breaker.objects.update(opened_at=timezone.now() - timedelta(minutes=6))
    ticket = write(WHERE)
    assert (ticket.status, outage.calls, handed_to_staff().cause) == ("with_staff", 3, "breaker_open")
    assert Handoff.objects.get(outcome="not_called").attempts == 0
    assert write("How long do I have to return things?").status == "resolved"
