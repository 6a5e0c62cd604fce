"""Budgets, leases and the sweeper, in real runs."""

import time
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from agents.triage import closing, turn
from approvals.models import Approval
from handoffs import hops, leases
from handoffs.contracts import Brief
from handoffs.models import Handoff, Run
from support.desk import tasks
from support.tickets.models import Ticket
from tests.servers import eventually, tasks_under_way

ASK = "Please refund the tuner"


@pytest.fixture(autouse=True)
def order(shop, desk):
    shop.order().load()


def idle():
    eventually(lambda: not tasks_under_way())


def test_a_spent_hop_budget_hands_staff_what_was_gathered(write, configure):
    configure(max_calls=1)
    ticket = write(ASK)

    assert (ticket.status, ticket.route, ticket.states) == ("with_staff", ["billing", "staff"], [])
    assert "a person on our team" in ticket.reply
    summary = Handoff.objects.get(receiver="staff").brief
    assert "budget of 1 specialist call" in summary["reason"]
    assert any("Charge ch_5001: $282.50" in line for line in summary["determined"])
    assert summary["unresolved"] == ["Refund request: “please refund the tuner”"]


def test_the_seam_enforces_the_budget_whatever_a_supervisor_decides(write, configure):
    configure(max_calls=2)
    assert write(ASK).status == "waiting_approval"
    with pytest.raises(hops.BudgetSpent), transaction.atomic():
        hops.delegate(Run.objects.get(), "billing", Brief(reason="again", requests=()), timezone.now())


def test_a_specialist_that_hangs_ends_with_a_person_and_its_late_finding_is_dropped(write, tamper, gate, configure):
    configure(max_seconds=2, lease_seconds=1)
    tamper("refunds", gate.before)
    ticket = write(ASK)
    assert (ticket.status, ticket.route) == ("with_staff", ["billing", "refunds", "staff"])

    gate.open()
    idle()
    hop = Handoff.objects.get(receiver="refunds")
    assert (hop.outcome, hop.finding, ticket.fetch().states, len(ticket.replies)) == ("timed_out", None, [], 1)


def test_a_slow_specialist_keeps_its_lease(write, tamper, configure):
    configure(lease_seconds=1)
    tamper("billing", lambda work, brief: time.sleep(2.5) or work(brief))
    assert write(ASK).status == "waiting_approval"
    assert Handoff.objects.get(receiver="billing").attempts == 1


def test_time_in_the_queue_costs_no_budget(send, monkeypatch):
    with monkeypatch.context() as broker_down:
        broker_down.setattr(tasks.call_specialist, "delay", lambda **ids: None)
        ticket = send(ASK)
        eventually(Handoff.objects.exists)
        tasks.engine.sweep(timezone.now() + timedelta(hours=1))
    tasks.engine.sweep(timezone.now() + timedelta(hours=2))
    assert ticket.settled().status == "waiting_approval"


def test_a_crash_is_tried_again_as_the_same_hop(write, tamper):
    crashes = [RuntimeError(), RuntimeError()]

    def flaky(work, brief):
        if crashes:
            raise crashes.pop()
        return work(brief)

    tamper("billing", flaky)
    assert write(ASK).route == ["billing", "refunds", "approvals"]
    assert Handoff.objects.get(receiver="billing").attempts == 3


def test_three_dead_workers_end_with_a_person(write, monkeypatch):
    def claim_and_die(handoff_id):
        leases.claim(Handoff.objects.get(id=handoff_id), timezone.now() - timedelta(minutes=1))

    monkeypatch.setattr(tasks.engine, "call_specialist", claim_and_die)
    ticket = write(ASK)
    hop = Handoff.objects.get(receiver="billing")
    assert (ticket.status, ticket.route, hop.outcome, hop.attempts) == ("with_staff", ["billing", "staff"], "failed", 3)


def test_a_worker_that_lost_its_lease_stores_nothing(send, tamper, gate):
    def stall_the_first(work, brief):
        if gate.reached.is_set():
            return work(brief)
        gate.hold()
        return work(brief).but(determined=())

    tamper("billing", stall_the_first)
    ticket = send(ASK)
    gate.wait()
    Handoff.objects.update(due_at=timezone.now())
    ticket.settled()
    gate.open()
    idle()

    assert (ticket.fetch().route, len(ticket.replies)) == (["billing", "refunds", "approvals"], 1)
    assert Handoff.objects.get(receiver="billing").outcome == "accepted"


@pytest.mark.parametrize("broken", ["read", "hear_message", "decide", "write_reply"])
def test_a_fault_in_triage_itself_ends_with_a_person_and_nothing_half_stored(write, monkeypatch, broken):
    monkeypatch.setattr(turn, broken, lambda *args: 1 / 0)
    ticket = write(ASK)
    assert (ticket.status, ticket.states, ticket.route[-1], len(ticket.replies)) == ("with_staff", [], "staff", 1)
    assert "ZeroDivisionError" in ticket.ticket["handoffs"][-1]["reason"]


def test_giving_up_does_not_depend_on_the_code_that_failed(write, configure, monkeypatch):
    configure(max_calls=1)
    monkeypatch.setattr(closing, "describe_all", lambda facts: 1 / 0)
    assert write(ASK).route == ["billing", "staff"]


def deliver(monkeypatch, copies):
    """Make the broker deliver each wake-up call `copies(how often it was sent before)` times."""
    sent = []
    for task in (tasks.start_run, tasks.call_specialist):

        def delay(real=task.delay, **ids):
            for _ in range(copies(sent.count(ids))):
                real(**ids)
            sent.append(ids)

        monkeypatch.setattr(task, "delay", delay)
    return sent


@pytest.mark.parametrize("copies", [lambda before: 4, lambda before: min(before, 1)], ids=["repeated", "lost"])
def test_wake_up_calls_may_be_repeated_or_lost(write, tamper, monkeypatch, copies):
    calls = []
    tamper("refunds", lambda work, brief: calls.append(brief) or work(brief))
    deliver(monkeypatch, copies)
    ticket = write(ASK)
    idle()
    assert (ticket.fetch().pending, len(ticket.replies), len(calls)) == ([("ch_5001", 1550)], 1, 1)


def test_the_sweeper_backs_off_from_a_row_that_only_waits(send, monkeypatch, configure):
    configure(resend_seconds=2)
    sent = deliver(monkeypatch, lambda before: 0)
    send(ASK)
    start = timezone.now()
    for second in range(120):
        tasks.engine.sweep(start + timedelta(seconds=second))
    assert len(sent) == 6  # At once, then after 2, 6, 14, 30 and 62 seconds.


def test_a_ticket_whose_stored_state_cannot_be_read_goes_to_a_person_with_a_warning_on_its_approval(write):
    ticket = write(ASK)
    Ticket.objects.update(case={"from_a_later_release": True})
    assert ticket.say("Never mind").status == "with_staff"
    assert "Read the ticket first" in Approval.objects.get().caution
    assert Ticket.objects.get().case == {"from_a_later_release": True}
