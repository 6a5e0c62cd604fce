"""Which of a plan's payments a message means."""

from datetime import date

import pytest

from agents.triage.reader.periods import periods_in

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
