from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from approvals import decisions, manual, payouts
from approvals.gateways import GATEWAYS
from approvals.gateways.base import Declined
from approvals.models import Approval, AuditEntry
from approvals.states import Refused
from handoffs import leases
from ledger.models import Reservation, Subscription
from ledger.queries import read_charge
from support.desk import tasks as desk_tasks
from tests.approvals.steps import approve, books
from tests.servers import eventually

SANDBOX = GATEWAYS["sandbox"]


@pytest.fixture
def by_hand(settings):
    settings.PAYOUT_GATEWAY = "manual"


def test_an_approved_refund_is_paid_recorded_and_told(ticket, approver):
    assert "paid" not in ticket.reply
    approve(ticket, approver)

    assert "Your refund of $15.50 has been paid" in ticket.reaches("resolved").reply
    assert (ticket.states, books(), Reservation.objects.count()) == (["paid"], [[1550], [1550]], 0)
    trail = [(entry.state, entry.actor) for entry in AuditEntry.objects.all()]
    assert trail == [("pending", None), ("approved", approver), ("paying", None), ("paid", None)]


def test_nothing_is_paid_without_a_person(ticket, staff):
    Approval.objects.update(due_at=timezone.now(), gateway="sandbox")  # As if a stray wake-up call were due.
    payouts.pay(ticket.approval)
    with pytest.raises(PermissionDenied):
        approve(ticket, staff("Support"))
    assert (ticket.fetch().states, books()) == (["pending"], [[], []])


def test_a_rejection_frees_the_money_and_gives_the_customer_the_reason(ticket, approver):
    decisions.reject(ticket.approval, actor=approver, reason="It was dropped in water.", now=timezone.now())
    assert "couldn't approve it. Their reason: “It was dropped in water.”" in ticket.reaches("resolved").reply
    assert read_charge("ch_5001").remaining_minor == 28250
    with pytest.raises(Refused, match="already rejected"):
        approve(ticket, approver)


def test_a_cancellation_takes_the_same_path(shop, write, approver):
    shop.plan().load()
    ticket = write("Cancel my plan")
    assert Subscription.objects.get().status == "active"
    approve(ticket, approver)
    assert "plan is now cancelled" in ticket.reaches("resolved").reply
    assert Subscription.objects.get().status == "cancelled"


def test_an_outside_refund_lapses_the_approval_and_the_policy_runs_again(shop, write, approver):
    shop.plan().load()
    ticket = write("Refund my last payment")
    shop.refund("sub_2", 900).load()

    assert approve(ticket, approver).state == "lapsed"
    assert (ticket.settled().states, ticket.pending) == (["lapsed", "pending"], [("sub_2", 2000)])


def test_a_dispute_between_approval_and_payout_stops_the_payout(shop, ticket, approver, payout_held_back):
    approve(ticket, approver)
    shop.change("charges", "ch_5001", disputed=True).load()
    payouts.pay(ticket.approval)
    assert (ticket.reaches("with_staff").states, books()) == (["lapsed"], [[], []])


def test_our_own_refund_lapses_no_other_approval(ticket, write, approver):
    other = write("Please refund the guitar")
    approve(ticket, approver)
    ticket.reaches("resolved")
    approve(other, approver)
    assert other.reaches("resolved").states == ["paid"]


@pytest.mark.parametrize("approved", [False, True])
def test_an_unread_message_holds_back_approval_and_payout(ticket, approver, payout_held_back, monkeypatch, approved):
    if approved:
        approve(ticket, approver)
        ticket.reaches("waiting_payout")
    with monkeypatch.context() as backlog:
        backlog.setattr(desk_tasks.start_run, "delay", lambda **ids: None)
        ticket.send("Never mind, I don't want a refund")
        if approved:
            payouts.pay(ticket.approval)
        else:
            with pytest.raises(Refused, match="written again"):
                approve(ticket, approver)
    assert (ticket.reaches("resolved").states, books()) == (["withdrawn"], [[], []])


def test_a_refund_taken_back_during_its_payout_is_paid_and_staff_are_told(ticket, approver, gate, monkeypatch):
    carry_out = SANDBOX.carry_out
    monkeypatch.setattr(SANDBOX, "carry_out", lambda approval: gate.before(carry_out, approval))
    approve(ticket, approver)
    gate.wait()
    assert "couldn't stop it" in ticket.say("Never mind, I don't want a refund").reply
    gate.open()
    eventually(lambda: "has been paid" in ticket.fetch().reply)
    assert (ticket.settled().status, books()) == ("with_staff", [[1550], [1550]])


def test_a_payout_whose_worker_died_is_unknown_until_it_is_tried_again(ticket, approver, payout_held_back):
    approve(ticket, approver)
    Approval.objects.update(state="paying")
    leases.claim(Approval.objects.get(), timezone.now() - timedelta(minutes=1))

    assert "still confirming" in ticket.reaches("with_staff").reply
    payouts.pay(ticket.approval)
    assert (ticket.reaches("resolved").states, books()) == (["paid"], [[1550], [1550]])


def test_a_declined_payout_goes_to_staff_and_keeps_the_providers_words_private(ticket, approver, monkeypatch):
    def decline(approval):
        raise Declined("lost_or_stolen_card")

    monkeypatch.setattr(SANDBOX, "carry_out", decline)
    approve(ticket, approver)
    assert "couldn't be paid" in ticket.reaches("with_staff").reply
    assert "stolen" not in ticket.reply
    assert (ticket.states, books(), Reservation.objects.count()) == (["failed"], [[], []], 0)


def test_a_manual_payout_is_claimed_by_one_person_and_then_recorded(by_hand, ticket, staff, race):
    people = [staff("Approvers", name) for name in ("ann", "ben")]
    approve(ticket, people[0])
    assert "approved" in ticket.reaches("waiting_payout").reply
    with pytest.raises(Refused, match="no claim"):
        manual.record_paid(ticket.approval, actor=people[0], reference="re_9", now=timezone.now())

    results = race(
        *(lambda actor=actor: manual.claim(ticket.approval, actor=actor, now=timezone.now()) for actor in people)
    )
    assert sorted(type(result).__name__ for result in results) == ["Approval", "Refused"]
    payer, other = sorted(people, key=lambda person: person != Approval.objects.get().payer)
    with pytest.raises(Refused, match="no claim"):
        manual.record_paid(ticket.approval, actor=other, reference="re_9", now=timezone.now())
    manual.record_paid(ticket.approval, actor=payer, reference="re_9", now=timezone.now())

    assert (ticket.reaches("resolved").states, books()) == (["paid"], [[], [1550]])
