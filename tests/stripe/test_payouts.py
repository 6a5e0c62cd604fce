"""Payouts through the real SDK."""

from datetime import timedelta

import pytest
from django.utils import timezone

from approvals import decisions, payouts
from approvals.models import Approval, AuditEntry
from approvals.pausing import set_paused
from approvals.states import Refused
from ledger.models import Refund, Reservation, Subscription
from ledger.queries import read_charge
from support.notices.models import Notice
from tests.approvals.steps import approve
from tests.servers import eventually
from tests.shop import TUNER
from tests.stripe import fake
from tests.stripe.fake import Hangup, Refusal, raising

CREATE = "POST refunds"


def standing():
    return Approval.objects.earliest("created_at").standing


def notices(kind):
    return list(Notice.objects.filter(kind=kind).values_list("text", flat=True))


def told(ticket, words):
    return eventually(lambda: words in ticket.fetch().reply)


def test_an_approved_refund_is_read_again_paid_and_tagged(stripe, ticket, approver):
    approve(ticket, approver)
    assert "has been paid" in ticket.reaches("resolved").reply
    [refund] = stripe.refunds
    assert (refund["amount"], refund["metadata"], refund["reason"]) == (
        1550,
        {"seamdesk_approval": ticket.approval},
        "requested_by_customer",
    )
    assert (list(stripe.keys), Approval.objects.get().reference) == ([f"seamdesk-{ticket.approval}"], "re_1")


@pytest.mark.parametrize(
    ("elsewhere", "shown", "then"),
    [
        (lambda stripe: stripe.dispute("ch_5001"), "A dispute was opened on charge ch_5001.", "with_staff"),
        (
            lambda stripe: stripe.refund("ch_5001", 28250),
            "A refund of $282.50 on charge ch_5001 was made elsewhere.",
            "resolved",
        ),
    ],
)
def test_a_change_that_only_stripe_knows_of_lapses_the_approval(stripe, ticket, approver, elsewhere, shown, then):
    elsewhere(stripe)
    approve(ticket, approver)
    assert (ticket.reaches(then).states, Approval.objects.get().note, stripe.writes) == (["lapsed"], shown, [])


@pytest.mark.parametrize("mishap", [Hangup(), Refusal(500, kind="api_error")], ids=["no answer", "500"])
def test_a_call_that_took_effect_without_saying_so_is_found_and_not_repeated(stripe, ticket, approver, mishap):
    stripe.after[CREATE].append(raising(mishap))
    approve(ticket, approver)
    assert (ticket.reaches("resolved").states, stripe.refunded(), stripe.writes) == (["paid"], [1550], [CREATE])
    assert [entry.state for entry in AuditEntry.objects.all()][2:] == ["paying", "unknown", "paid"]
    assert len(notices("payout_unknown")) == 1


def test_a_timeout_is_unknown_and_is_found_two_days_later_when_the_key_is_forgotten(
    stripe, ticket, approver, payout_held_back, gate, settings
):
    settings.STRIPE_TIMEOUT = 1
    stripe.during[CREATE].append(gate.hold)
    approve(ticket, approver)
    payouts.pay(ticket.approval)
    payouts.pay(ticket.approval)  # Stripe is still at work on the first call, and says so.
    assert ("still confirming" in ticket.reaches("with_staff").reply, standing()) == (True, "unknown")

    gate.open()
    eventually(lambda: stripe.refunds)
    stripe.forget_keys()
    payouts.pay(ticket.approval)
    assert (ticket.reaches("resolved").states, stripe.refunded()) == (["paid"], [1550])
    assert sum("still confirming" in reply for reply in ticket.replies) == 1


def test_a_500_that_did_nothing_is_paid_under_the_same_key_once_stripe_forgets_it(
    stripe, ticket, approver, payout_held_back
):
    stripe.during[CREATE].append(raising(Refusal(500, kind="api_error")))
    approve(ticket, approver)
    for _ in range(3):
        payouts.pay(ticket.approval)
    assert (standing(), stripe.refunds, len(stripe.keys), Reservation.objects.count()) == ("unknown", [], 1, 1)
    stripe.forget_keys()
    payouts.pay(ticket.approval)
    assert (standing(), stripe.refunded()) == ("paid", [1550])


def test_an_unknown_payout_that_may_not_be_sent_again_keeps_its_money_for_a_day(
    stripe, ticket, approver, payout_held_back
):
    stripe.before[CREATE].append(raising(Hangup()))
    approve(ticket, approver)
    payouts.pay(ticket.approval)
    stripe.refund("ch_5001", 100)
    payouts.pay(ticket.approval)
    assert (standing(), Reservation.objects.count()) == ("unknown", 1)

    Approval.objects.update(sent_at=timezone.now() - timedelta(hours=25))
    payouts.pay(ticket.approval)
    assert (standing(), Reservation.objects.count(), stripe.writes) == ("failed", 0, [CREATE])


def test_a_payout_that_is_taken_back_while_unknown_is_not_sent_again(stripe, ticket, approver, payout_held_back):
    stripe.before[CREATE].append(raising(Refusal(429, "rate_limit")))
    approve(ticket, approver)
    payouts.pay(ticket.approval)
    assert "won't try the refund of $15.50 again" in ticket.settled().say("Never mind, I don't want a refund").reply
    payouts.pay(ticket.approval)
    assert (standing(), stripe.writes) == ("unknown", [CREATE])


@pytest.mark.parametrize(("amount", "state"), [(1550, "paid"), (1000, "approved")])
def test_after_a_restore_a_payout_that_stripe_already_has_is_not_made_again(
    stripe, ticket, approver, payout_held_back, amount, state
):
    stripe.refund("ch_5001", amount, metadata={"seamdesk_approval": ticket.approval})
    approve(ticket, approver)
    payouts.pay(ticket.approval)
    assert (standing(), stripe.writes) == (state, [])


def test_a_refund_that_appears_after_its_approval_failed_is_recorded_and_told(stripe, ticket, approver, webhook):
    stripe.during[CREATE].append(raising(Refusal(400, "charge_not_refundable")))
    approve(ticket, approver)
    assert "couldn't be paid" in ticket.reaches("with_staff").reply
    assert "charge_not_refundable" in Approval.objects.get().note

    webhook(stripe.refund("ch_5001", 1550, metadata={"seamdesk_approval": ticket.approval}))
    assert (standing(), read_charge("ch_5001").remaining_minor) == ("failed", 26700)
    assert "did not expect: re_1" in notices("books_differ")[0]


@pytest.mark.parametrize("heard_by", ["webhook", "polling"])
def test_pending_paid_and_failed_after_paying_are_each_told_in_their_own_words(
    stripe, ticket, approver, webhook, heard_by
):
    stripe.new_refunds_are = "pending"
    approve(ticket, approver)
    told(ticket, "is processing it")
    assert (ticket.settled().status, standing()) == ("waiting_payout", "pending at the provider")
    assert ([g.status for g in read_charge("ch_5001").givebacks], "has been paid" in str(ticket.replies)) == (
        ["pending"],
        False,
    )

    [refund] = stripe.refunds
    refund["status"] = "succeeded"
    if heard_by == "webhook":
        webhook(refund)
    told(ticket, "has been paid")

    as_it_was = dict(refund)
    refund.update(status="failed", failure_reason="lost_or_stolen_card")
    for event_id, stale_or_not in (("evt_b", refund), ("evt_a", as_it_was), ("evt_b", refund)):
        webhook(stale_or_not, event_id)
    assert "has now told us that it failed" in ticket.reaches("with_staff").reply
    assert "stolen" not in ticket.reply
    assert (standing(), read_charge("ch_5001").remaining_minor) == ("failed after it was paid", 28250)
    assert (notices("payout_failed"), stripe.writes) == (
        ["“Refund $15.50” (ch_5001) failed after it was paid."],
        [CREATE],
    )


def test_a_pending_refund_that_fails_was_never_called_paid(stripe, ticket, approver):
    stripe.new_refunds_are = "requires_action"
    approve(ticket, approver)
    assert "needs your bank details" in ticket.reaches("with_staff").reply
    stripe.refunds[0]["status"] = "canceled"
    told(ticket, "couldn't be paid")
    assert (standing(), Refund.objects.get().status) == ("failed", "failed")


@pytest.mark.parametrize(("key", "state"), [("sk_test_wrong", "approved"), (fake.READ_KEY, "unknown")])
def test_with_a_bad_key_staff_are_told_and_it_is_paid_once_the_key_is_right(
    stripe, ticket, approver, settings, key, state
):
    settings.STRIPE_KEY = key
    approve(ticket, approver)
    eventually(lambda: Notice.objects.filter(kind__startswith="payout").exists() and standing() == state)
    assert "SEAMDESK_STRIPE_KEY" in Approval.objects.get().note
    settings.STRIPE_KEY = fake.WRITE_KEY
    assert (ticket.reaches("resolved").states, stripe.refunded()) == (["paid"], [1550])


def test_a_charge_that_stripe_does_not_know_fails_with_no_call(stripe, ticket, approver):
    stripe.reset()
    approve(ticket, approver)
    assert (ticket.reaches("with_staff").states, stripe.writes) == (["failed"], [])
    assert Approval.objects.get().note == "Stripe has no charge with the id ch_5001."


def test_two_honest_refunds_of_one_amount_are_both_paid_and_a_third_made_elsewhere_counts(
    stripe, ticket, write, approver, webhook
):
    first = write("Refund one patch cable")
    approve(first, approver)
    first.reaches("resolved").say("Please refund another patch cable too")
    approve(first, approver)
    eventually(lambda: first.fetch().states == ["paid", "paid"])
    webhook(stripe.refund("ch_5001", 900))
    assert stripe.refunded() == list(Refund.objects.values_list("amount_minor", flat=True)) == [900] * 3


def test_a_cancellation_takes_the_same_path(stripe, shop, write, approver):
    stripe.mirror(shop.plan().load())
    stripe.after["POST subscriptions"].append(raising(Hangup()))
    ticket = write("Cancel my plan, and refund my last payment")
    approve(ticket, approver, Approval.objects.get(kind="cancel_subscription").id)
    told(ticket, "plan is now cancelled")
    assert (stripe.tables["subscriptions"]["sub"]["cancel_at_period_end"], stripe.writes) == (
        True,
        ["POST subscriptions"],
    )
    assert (Subscription.objects.get().status, ticket.pending) == ("cancelled", [("sub_2", 2900)])


def test_a_plan_that_was_cancelled_at_stripe_meanwhile_lapses(stripe, shop, write, approver):
    stripe.mirror(shop.plan().load())
    ticket = write("Cancel my plan")
    stripe.tables["subscriptions"]["sub"].update(status="canceled", canceled_at=1_700_000_000)
    approve(ticket, approver)
    assert (ticket.reaches("resolved").states, stripe.writes) == (["lapsed"], [])


@pytest.mark.parametrize(
    ("currency", "ours", "theirs", "written"),
    [
        ("JPY", 1550, 1550, "¥1,550"),
        ("KWD", 1550, 1550, "KWD1.550"),
        ("ISK", 1550, 155000, "ISK1,550"),
        ("HUF", 155000, 155000, "HUF1,550"),
        ("MGA", 155000, 1550, "MGA1,550"),
    ],
)
def test_each_currency_is_sent_in_stripes_units(stripe, shop, write, approver, currency, ours, theirs, written):
    stripe.mirror(shop.order("5001", TUNER | {"unit_minor": ours}, currency=currency).load())
    stripe.tables["charges"]["ch_5001"].update(amount=theirs, amount_captured=theirs)
    ticket = write("Please refund the tuner")
    approve(ticket, approver)
    assert (f"{written} has been paid" in ticket.reaches("resolved").reply, stripe.refunded()) == (True, [theirs])


def test_an_amount_that_stripe_cannot_pay_is_not_rounded(stripe, shop, write, approver):
    stripe.mirror(shop.order("5001", TUNER | {"unit_minor": 1555}, currency="KWD").load())
    ticket = write("Please refund the tuner")
    with pytest.raises(Refused, match=r"steps of KWD0\.010\. Approve less, such as KWD1\.550"):
        approve(ticket, approver)
    decisions.approve(
        ticket.approval, actor=approver, goods="need_not", amount_minor=1550, reason="Rounded", now=timezone.now()
    )
    assert (ticket.reaches("resolved").states, stripe.refunded()) == (["paid"], [1550])


def test_a_pause_that_comes_during_the_last_reading_still_stops_the_payout(stripe, ticket, approver, gate):
    stripe.before["GET charges"].append(gate.hold)
    approve(ticket, approver)
    gate.wait()
    set_paused(True, actor=approver, now=timezone.now())
    gate.open()
    eventually(lambda: Approval.objects.get().lease_token is None)
    payouts.pay(ticket.approval)
    assert (standing(), stripe.writes) == ("approved", [])
    set_paused(False, actor=approver, now=timezone.now())
    assert (ticket.reaches("resolved").states, stripe.refunded()) == (["paid"], [1550])
