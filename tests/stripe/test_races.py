"""Each race leaves exactly one refund at Stripe. Each is run again with its guard removed, and must then go wrong."""

import json
import os
import sys
import threading
from contextlib import contextmanager, nullcontext

import pytest
from django.db import connection
from django.utils import timezone

from approvals import decisions, payouts, states, tasks
from approvals.gateways import GATEWAYS
from approvals.models import Approval, AuditEntry, State
from approvals.stripe import storing
from handoffs import leases
from ledger.models import Refund
from tests import servers
from tests.approvals.steps import approve
from tests.servers import eventually
from tests.stripe import fake

CREATE = "POST refunds"


@pytest.fixture(params=["guarded", "unguarded"])
def guarded(request):
    return request.param == "guarded"


def holds_only_if(guarded):
    return nullcontext() if guarded else pytest.raises(AssertionError)


def assert_paid_once(stripe, ticket):
    assert (stripe.refunded(), ticket.fetch().states) == ([1550], ["paid"])
    assert list(Refund.objects.values_list("amount_minor", flat=True)) == [1550]


def without_locks(racers):
    """`states.locked` as it would be with no lock: every racer reads the row before any has changed it."""
    all_have_read, waited = threading.Barrier(racers), threading.local()

    @contextmanager
    def unlocked(approval_id):
        approval = vars(waited).setdefault("approval", Approval.objects.get(id=approval_id))
        all_have_read.wait(30)
        yield approval

    return unlocked


def test_eight_approvers_racing(stripe, ticket, staff, race, payout_held_back, guarded, monkeypatch):
    approvers = [staff("Approvers", f"approver{number}") for number in range(8)]
    if not guarded:
        monkeypatch.setattr(decisions, "locked", without_locks(8))
    race(*(lambda actor=actor: approve(ticket, actor) for actor in approvers))
    payouts.pay(ticket.approval)
    with holds_only_if(guarded):
        assert AuditEntry.objects.filter(state="approved").count() == 1
        assert_paid_once(stripe, ticket)


def test_a_task_delivered_twice(stripe, ticket, approver, payout_held_back, gate, guarded, monkeypatch):
    """Stripe's idempotency key would hide a second call, so it is forgotten while the first is under way."""
    if not guarded:
        monkeypatch.setattr(payouts, "_claim", lambda approval_id, now: Approval.objects.get(id=approval_id))
        monkeypatch.setattr(payouts, "_begin", lambda *args: True)
    stripe.during[CREATE].append(gate.hold)
    approve(ticket, approver)
    tasks.pay.apply_async(kwargs={"approval_id": ticket.approval})
    gate.wait()
    stripe.forget_keys()
    tasks.pay(approval_id=ticket.approval)
    gate.open()
    eventually(lambda: len(stripe.refunds) == len(stripe.writes) and Approval.objects.get().lease_token is None)
    with holds_only_if(guarded):
        assert stripe.refunded() == [1550]
        assert_paid_once(stripe, ticket)


def test_our_own_refunds_webhook_arriving_before_the_answer(
    stripe, ticket, write, approver, gate, webhook, guarded, monkeypatch
):
    if not guarded:
        monkeypatch.setattr(storing, "take_own_refund", lambda refund, now: False)
    other = write("Please refund the guitar")
    stripe.after[CREATE].append(gate.hold)
    approve(ticket, approver)
    gate.wait()
    webhook(stripe.refunds[0])
    gate.open()
    ticket.reaches("resolved")
    with holds_only_if(guarded):
        assert approve(other, approver, other.ticket["approvals"][0]["id"]).state == "approved"
        other.reaches("resolved")
        assert stripe.refunded() == sorted(Refund.objects.values_list("amount_minor", flat=True)) == [1550, 24000]
        assert sum("has been paid" in reply for reply in ticket.fetch().replies) == 1


def test_a_withdrawal_in_the_middle_of_a_payout(stripe, ticket, write, approver, gate, guarded, monkeypatch):
    if not guarded:
        monkeypatch.setitem(states.MOVES, State.PAYING, {*states.MOVES[State.PAYING], State.WITHDRAWN})
    stripe.during[CREATE].append(gate.hold)
    approve(ticket, approver)
    gate.wait()
    ticket.say("Never mind, I don't want a refund")
    if (again := write("Please refund the tuner")).pending:
        approve(again, approver)
        again.reaches("resolved")
    gate.open()
    eventually(lambda: len(stripe.refunds) == len(stripe.writes) and not Approval.objects.filter(state="paying"))
    with holds_only_if(guarded):
        assert stripe.refunded() == [1550]
        assert_paid_once(stripe, ticket)


def test_a_withdrawal_just_before_the_call_stops_it(stripe, ticket, approver, gate):
    stripe.before["GET charges"].append(gate.hold)
    approve(ticket, approver)
    gate.wait()
    assert "withdrawn" in ticket.say("Never mind, I don't want a refund").reply
    gate.open()
    eventually(lambda: not servers.tasks_under_way())
    assert (ticket.fetch().states, stripe.writes) == (["withdrawn"], [])


@pytest.mark.parametrize("moment", ["reading", "before", "during", "after"])
def test_a_worker_killed_around_the_call(stripe, ticket, approver, gate, moment, guarded, monkeypatch, settings):
    if not guarded and moment in ("reading", "before"):
        monkeypatch.setattr(leases, "expired", lambda model, now: [])
    elif not guarded:
        monkeypatch.setattr(GATEWAYS["stripe"], "find", lambda approval: None)
        monkeypatch.setattr(GATEWAYS["stripe"], "refresh", lambda approval: None)
    mishaps, request, mishap = {
        "reading": (stripe.before, "GET charges", gate.hold),
        "before": (stripe.before, CREATE, lambda: gate.before(fake.raising(fake.Hangup()))),  # It never arrives.
        "during": (stripe.during, CREATE, gate.hold),
        "after": (stripe.after, CREATE, gate.hold),
    }[moment]
    mishaps[request].append(mishap)
    env = os.environ | {
        "DJANGO_SETTINGS_MODULE": "support.settings",
        "DATABASE": json.dumps(connection.settings_dict, default=str),
        "SEAMDESK_STRIPE_URL": stripe.url,
        "SEAMDESK_STRIPE_KEY": fake.WRITE_KEY,
    }
    with monkeypatch.context() as only_the_doomed_worker:
        only_the_doomed_worker.setattr(tasks.pay, "delay", lambda **ids: None)
        approve(ticket, approver)
        with servers.running([sys.executable, "-m", "tests.stripe.doomed_worker", ticket.approval], env=env) as worker:
            gate.wait()
            worker.kill()
            worker.wait()
        gate.open()
        eventually(lambda: len(stripe.refunds) == (moment in ("during", "after")))
        stripe.forget_keys()
        Approval.objects.update(due_at=timezone.now())  # Its lease runs out.
        payouts.sweep(timezone.now())
    payouts.pay(ticket.approval)
    eventually(lambda: not servers.tasks_under_way())
    with holds_only_if(guarded):
        assert stripe.refunded() == [1550]
        assert_paid_once(stripe, ticket)
