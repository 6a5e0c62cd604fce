"""Limits, second signatures, approving less, proposals by staff, and what the database itself refuses."""

from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from approvals import decisions, payouts
from approvals.models import Approval, ApproverLimit, AuditEntry, SecondSignature
from approvals.states import Refused
from ledger.models import Reservation
from ledger.queries import read_charge
from tests.approvals.steps import approve, books
from tests.servers import eventually


def approve_less(ticket, actor, amount_minor, reason="It came back scratched.", **seen):
    step = {"goods": "came_back", "now": timezone.now(), **seen}
    return decisions.approve(ticket.approval, actor=actor, amount_minor=amount_minor, reason=reason, **step)


@pytest.fixture
def propose(ticket, client):
    def post(actor, **fields):
        client.force_login(actor)
        form = {"token": uuid4(), "charge": "ch_5001", "amount": "9", "reason": "It came late."} | fields
        return client.post(f"/admin/tickets/ticket/{ticket.id}/propose/?charge=ch_5001", form, follow=True)

    return post


def test_approving_less_pays_less_frees_the_rest_and_says_why_once(ticket, approver, write):
    approve_less(ticket, approver, 1000)
    assert "refund of $10.00 has been paid" in ticket.reaches("resolved").reply
    assert str(ticket.replies).count("less than the full $15.50. Their reason: “It came back scratched.”") == 1
    assert (books(), read_charge("ch_5001").remaining_minor) == ([[1000], [1000]], 27250)
    assert write("Please refund the tuner").states == []
    assert write("Please refund all of order 5001").pending == [("ch_5001", 28250 - 1550)]


def test_what_an_approver_withheld_is_not_proposed_again(shop, write, approver):
    shop.plan().load()
    approve_less(ticket := write("Refund my last payment"), approver, 1000)
    ticket.reaches("resolved")
    again = write("Refund my last payment")
    assert (again.states, "That is what our team approved" in again.reply) == ([], True)


def test_an_approval_can_be_stopped_until_its_payout_begins(ticket, approver, payout_held_back, client):
    approve(ticket, approver)
    client.force_login(approver)
    client.post(f"/admin/approvals/approval/{ticket.approval}/change/", {"step": "stop", "reason": "Wrong order."})
    payouts.pay(ticket.approval)
    assert (
        "stopped the refund of $15.50 before it was paid. Their reason: “Wrong order.”"
        in ticket.reaches("resolved").reply
    )
    assert (ticket.states, books(), Reservation.objects.count()) == (["withdrawn"], [[], []], 0)


@pytest.mark.parametrize(
    ("amount", "reason", "problem"),
    [(1551, "x", "at most"), (0, "x", "above zero"), (-5, "x", "above zero"), (5, " ", "a reason")],
)
def test_less_means_less_and_needs_a_reason(ticket, approver, amount, reason, problem):
    with pytest.raises(Refused, match=problem):
        approve_less(ticket, approver, amount, reason)
    assert (Approval.objects.get().amount_minor, Reservation.objects.get().amount_minor) == (1550, 1550)


def test_an_approver_is_held_to_their_limit_in_each_currency(ticket, approver):
    limit = ApproverLimit.objects.create(approver=approver, currency="EUR", amount=100)
    with pytest.raises(Refused, match="do not cover USD"):
        approve(ticket, approver)
    limit.currency, limit.amount = "USD", 15
    limit.save()
    with pytest.raises(Refused, match=r"above your limit of \$15\.00"):
        approve_less(ticket, approver, 1501)
    assert Reservation.objects.get().amount_minor == 1550
    assert approve_less(ticket, approver, 1500).state == "approved"


@pytest.mark.parametrize("threshold", [("USD", 10), ("EUR", 1000)])
def test_above_the_threshold_two_people_sign_and_a_stale_page_cannot(ticket, approver, staff, race, threshold):
    SecondSignature.objects.create(currency=threshold[0], amount=threshold[1])
    results = race(*[lambda: approve_less(ticket, approver, 1400)] * 4)
    assert (
        sorted(getattr(result, "standing", "refused") for result in results)
        == ["needs a second signature"] + ["refused"] * 3
    )
    assert (ticket.fetch().status, books()) == ("waiting_approval", [[], []])

    second = staff("Approvers", "second")
    with pytest.raises(Refused, match=r"lowered this to \$14\.00"):
        approve_less(ticket, second, None, seen_minor=1550)
    approve(ticket, second)
    assert (ticket.reaches("resolved").states, books()) == (["paid"], [[1400], [1400]])
    trail = AuditEntry.objects.exclude(actor=None).values_list("actor", "step", "state", "amount_minor")
    assert list(trail) == [(approver.id, "signed", "pending", 1400), (second.id, "", "approved", 1400)]


def test_a_refund_cannot_slip_under_the_threshold_in_parts(ticket, write, approver):
    SecondSignature.objects.create(currency="USD", amount=20)
    assert approve(ticket, approver).state == "approved"
    assert approve(write("Refund one patch cable"), approver).standing == "needs a second signature"


def test_staff_propose_outside_the_policy_once_and_someone_else_approves(ticket, propose, staff, write):
    root, token = User.objects.create_superuser("root"), uuid4()
    for _ in range(2):
        assert "Refund $9.00 waits for approval" in propose(root, token=token, item_2="3").text
    proposal = Approval.objects.get(proposer=root)
    with pytest.raises(Refused, match="You proposed this"):
        approve(ticket, root, proposal.id)
    assert (len(ticket.fetch().replies), write("Refund one patch cable").states) == (1, [])

    approve(ticket, staff("Approvers"), proposal.id)
    eventually(lambda: "Your refund of $9.00 has been paid" in ticket.fetch().reply)


def test_the_customer_never_hears_of_a_proposal_by_staff_that_is_rejected(ticket, propose, staff, approver):
    approve(ticket, approver)
    replies = ticket.reaches("resolved").replies
    propose(staff("Support"))
    assert ticket.fetch().status == "waiting_approval"
    decisions.reject(ticket.approval, actor=approver, reason="Between us: no.", now=timezone.now())
    assert ticket.reaches("resolved").replies == replies


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"amount": "267.01"}, "at most the $267.00 that remains"),
        ({"amount": "1,50"}, "such as 12.50"),
        ({"amount": "1.505"}, "such as 12.50"),
        ({"amount": "NaN"}, "such as 12.50"),
        ({"item_1": "1"}, "refunded already"),
        ({"charge": "ch_5002"}, "no such charge"),
        ({"reason": " "}, "Reason: This field is required"),
    ],
)
def test_a_bad_proposal_is_refused_with_its_cause(shop, propose, staff, fields, problem):
    shop.order("5002", customer="bob").load()
    assert problem in propose(staff("Support"), **fields).text
    assert (Approval.objects.count(), Reservation.objects.count()) == (1, 1)


def test_the_database_refuses_to_rebind_an_approval_or_rewrite_its_trail(shop, ticket, approver, payout_held_back):
    shop.order("5002").load()
    approve(ticket, approver)
    attempts = [
        lambda: Approval.objects.update(amount_minor=1549),
        lambda: Approval.objects.update(currency="EUR"),
        lambda: Approval.objects.update(charge="ch_5002"),
        lambda: AuditEntry.objects.update(actor=None),
        lambda: AuditEntry.objects.all().delete(),
    ]
    for attempt in attempts:
        with pytest.raises(IntegrityError, match=r"what_is_approved|audit_entries"), transaction.atomic():
            attempt()
