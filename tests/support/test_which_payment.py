"""Which of a plan's payments a message means."""

from datetime import date

import pytest

from agents.triage.reader.periods import periods_in
from tests.shop import TUNER
from tests.support.verdicts import is_right_or_asks

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.mark.parametrize(
    "text",
    [
        "I joined two months ago and have paid ever since. Please refund the newest payment.",
        "I signed up two months ago. You charged me again, so please refund me.",
        "Please refund the last payment before I forget.",
        "Please refund the last month that I paid for.",
    ],
)
def test_the_story_does_not_point_at_an_older_payment(shop, write, text):
    shop.plan(charged=(63, 33, 3)).load()
    assert write(text).pending == [("sub_3", 2900)]


def test_an_enquiry_goes_on_to_the_payment_before(shop, write):
    shop.plan(charged=(63, 33, 3)).load()
    assert "sub/2" in write("Please send my latest invoice.").say("and the one before that?").reply


@pytest.mark.parametrize(
    ("text", "years"), [("last year invoice", [2025]), ("the bill from last year", [2025]), ("i joined last year", [])]
)
def test_last_year_dates_only_a_payment(text, years):
    assert [period.first.year for period in periods_in(text, date(2026, 6, 1))] == years


def test_a_renewal_after_cancelling_outranks_the_payment_last_discussed(shop, write):
    shop.plan(charged=(63, 33, 3), cancelled=6).load()
    ticket = write("Please send my first invoice.").say("I cancelled, and you went on billing. Please refund that.")
    assert ticket.pending == [("sub_3", 2900)]


def test_a_refund_can_be_turned_from_goods_to_the_plan(shop, write):
    shop.plan().order("5001", TUNER).load()
    ticket = write("Please refund the tuner.").say("Sorry, I meant the subscription renewal, not the tuner.")
    assert ticket.pending == [("sub_2", 2900)]


def test_a_question_that_may_be_of_a_failure_or_of_a_charge_is_answered(shop, write):
    shop.plan().change("charges", "sub_2", status="failed", failure_reason="expired_card").load()
    assert "expired" in write("What became of my renewal payment?").reply


@pytest.mark.parametrize(
    "text",
    [
        "Please refund the payment from when I signed up two months ago.",
        "I signed up two months ago and was charged despite the free trial. Please refund that charge.",
        "I was billed two months ago for nothing. Can you refund it this month?",
        "Please refund the payment before you raised the price.",
    ],
)
def test_the_latest_payment_does_not_stand_in_for_an_older_one(shop, write, text):
    shop.plan(charged=(63, 33, 3)).load()
    assert write(text).pending == []


@pytest.mark.parametrize("meant", ["the subscription renewal", "the last subscription payment"])
def test_to_correct_an_enquiry_is_not_to_redirect_a_refund(shop, write, meant):
    shop.plan().order().load()
    ticket = write("Please refund the tuner.").say("How much did I pay for the guitar?").say(f"Sorry, I meant {meant}.")
    assert is_right_or_asks(ticket, ("ch_5001", 1550))


def test_last_months_payment_needs_no_apostrophe():
    assert [period.first for period in periods_in("last months studio payment", date(2026, 6, 9))] == [date(2026, 5, 1)]
    assert periods_in("over the last months", date(2026, 6, 9)) == ()
