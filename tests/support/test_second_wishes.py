"""Two wishes in one message. Neither may hide the other."""

import pytest

from tests.shop import TUNER
from tests.support.verdicts import is_right_or_asks

pytestmark = pytest.mark.usefixtures("embedding_model")


def test_goods_and_a_renewal_can_be_refunded_together(shop, write):
    shop.plan().order("5001", TUNER).load()
    assert write("Refund the tuner and this month's subscription payment.").pending == [
        ("ch_5001", 1550),
        ("sub_2", 2900),
    ]


def test_taking_back_one_of_two_requests_does_not_drop_the_other_in_silence(shop, write):
    shop.plan().load()
    ticket = write("Cancel my plan and refund this month.").say("Actually keep the money. The rest stands.")
    assert is_right_or_asks(ticket, "sub")


def test_an_amount_that_a_plan_explains_does_not_hide_another(shop, write):
    shop.plan().order("5001", TUNER).load()
    assert "$15.50" in write("The $29 is my subscription, I know. What is the $15.50 charge?").reply


def test_an_orders_number_does_not_hide_a_renewal_that_is_asked_for_beside_it(shop, write):
    shop.plan().order("5001", TUNER).load()
    ticket = write("Refund order 5001, refund the latest subscription charge.")
    assert is_right_or_asks(ticket, ("ch_5001", 1550), ("sub_2", 2900))


def test_a_second_matter_that_is_only_stated_reaches_staff(shop, write):
    shop.order().load()
    ticket = write("Please refund the tuner. Separately, the sign-in codes never reach my phone.")
    assert (ticket.status, ticket.pending) == ("with_staff", [("ch_5001", 1550)])


def test_a_question_about_another_record_is_answered_beside_the_refund(shop, write):
    shop.plan().order("5001", TUNER).load()
    ticket = write("Please refund the tuner. Also, what is the $29 charge on my card?")
    assert ticket.pending == [("ch_5001", 1550)]
    assert "Studio monthly" in ticket.reply


def test_a_question_about_the_plan_is_answered_beside_a_refund_of_goods(shop, write):
    shop.plan().order("5001", TUNER).load()
    ticket = write("Please refund the tuner. And when does my plan renew?")
    assert ticket.pending == [("ch_5001", 1550)]
    assert "Studio monthly" in ticket.reply


@pytest.mark.parametrize("hint", ["I'm done with you lot.", "I won't be needing the subscription going forward."])
def test_a_hint_of_leaving_beside_a_refund_is_asked_about(shop, write, hint):
    shop.plan().load()
    ticket = write(f"Refund this month. {hint}")
    assert ticket.pending == [("sub_2", 2900)]
    assert "Would you like to cancel" in ticket.reply


@pytest.mark.parametrize("reason", ["I haven't used my plan this month.", "I never opened the app on this plan."])
def test_not_having_used_a_plan_is_a_reason_and_no_hint_of_leaving(shop, write, reason):
    shop.plan().load()
    ticket = write(f"{reason} Please refund the last payment.")
    assert (ticket.status, ticket.pending) == ("waiting_approval", [("sub_2", 2900)])


@pytest.mark.parametrize(
    "text",
    [
        "I would like to cancel the monthly plan and be refunded for this renewal.",
        "Hoping to be refunded for the renewal and have the plan cancelled",
        "I'd like to bow out of the scheme and recover this month's payment.",
        "I just want out and my last payment back",
        "I wish to resign as a member and obtain a refund.",
        "The studio was a mistake. Please end that and refund the $29.",
    ],
)
def test_a_second_wish_in_the_same_breath_is_not_dropped(shop, write, text):
    shop.plan().load()
    ticket = write(text)
    assert len(ticket.states) == 2 or ticket.status == "waiting_customer"


def test_an_invoices_number_is_not_taken_for_a_refund_of_goods_beside_it(shop, write):
    shop.plan().order().change("charges", "sub_2", invoice_number="INV-88").load()
    ticket = write("Send me INV-88 please, and the tuner is cracked so I want my money back on that.")
    assert (ticket.pending, "https://example.com/sub/2" in ticket.reply) == ([("ch_5001", 1550)], True)


def test_a_question_about_the_rules_is_answered_beside_a_duplicate(shop, write):
    shop.order("5001", TUNER).charge("again", 1550, 6, order="5001").load()
    ticket = write("You charged me twice for order 5001. Also, what is your returns policy?")
    assert (len(ticket.pending), "30 days" in ticket.reply) == (1, True)


def test_a_second_matter_is_cut_from_the_first_at_the_word_that_announces_it(shop, write):
    shop.order("5001", TUNER).charge("again", 1550, 6, order="5001").load()
    ticket = write("The payment was taken in duplicate, and separately the lesson videos will not load.")
    assert (ticket.status, len(ticket.pending)) == ("with_staff", 1)


def test_money_back_for_a_duplicate_that_is_not_there_is_no_return_of_the_goods(shop, write):
    shop.order().load()
    text = "I went over my accounts on the train and saw that I was billed twice on Monday. I want my money back."
    assert write(text).pending == []


def test_a_refund_that_is_chased_is_reported_on(shop, write):
    shop.order("5001", TUNER).refund("ch_5001", 1550).load()
    ticket = write("We applied for a refund ages ago. Still nothing. Get me my money back, would you?")
    assert (ticket.pending, "$15.50" in ticket.reply) == ([], True)


def test_to_spare_the_plan_is_not_to_refuse_a_return(shop, write):
    shop.plan().order("5001", TUNER).load()
    assert write("Please refund the tuner. No need to refund the subscription.").pending == [("ch_5001", 1550)]


def test_a_plan_in_the_story_does_not_answer_a_question_about_goods(shop, write):
    shop.plan().order("5001", TUNER).load()
    assert "$15.50" in write("I have a subscription with you too. What did I pay for the tuner?").reply


def test_a_preference_for_a_refund_takes_nothing_back(shop, write):
    shop.order(delivered=None).load()
    assert write("I'd sooner be repaid than keep waiting.").status in ("with_staff", "waiting_customer")


def test_a_question_does_not_hide_a_change_of_mind(shop, write):
    shop.plan().load()
    assert write("Cancel my plan.").say("I changed my mind. When was I last charged?").pending == []


def test_to_want_no_return_label_is_not_to_refuse_a_duplicate(shop, write):
    shop.order("5001", TUNER).charge("ch_again", 1550, 5.99, order="5001").load()
    assert write("You charged me twice.").say("I don't need a return label.").pending == [("ch_again", 1550)]


def test_to_narrow_a_wish_for_an_invoice_leaves_a_refund_alone(shop, write):
    shop.plan().load()
    ticket = write("Refund this month.").say("Could you send the latest invoice too? Just the document.")
    assert ticket.pending == [("sub_2", 2900)]


@pytest.mark.parametrize(
    "text",
    [
        "I keep getting your newsletter. Please take me off.",
        "Your promotional emails come daily. I want to be unsubscribed.",
        "I don't want the subscription refunded. I want the tuner refunded.",
    ],
)
def test_what_only_sounds_like_leaving_cancels_nothing(shop, write, text):
    shop.plan().order().load()
    assert "sub" not in write(text).pending


def test_an_ultimatum_takes_nothing_back(shop, write):
    shop.plan().order().load()
    ticket = write("Please refund the tuner.").say("If you don't refund it I will cancel.")
    assert is_right_or_asks(ticket, ("ch_5001", 1550))


def test_a_narrowing_is_not_lost_beside_another_request(shop, write):
    shop.order().load()
    ticket = write("Refund the tuner and the guitar.").say("Just the tuner. When will I get the money?")
    assert ticket.pending == [("ch_5001", 1550)]


def test_to_spare_the_plan_takes_back_its_refund(shop, write):
    shop.plan().order().load()
    ticket = write("Please refund my subscription.").say("Please refund the tuner. No need to refund the subscription.")
    assert ticket.pending == [("ch_5001", 1550)]


@pytest.mark.parametrize(
    "second", ["and then please delete all my personal data", "and replace the guitar because its neck is bowed"]
)
def test_a_wish_for_staff_is_not_lost_in_the_sentence_of_a_refund(shop, write, second):
    shop.order().load()
    assert write(f"Please refund the tuner, {second}.").status == "with_staff"


def test_to_want_both_payments_back_is_more_than_the_duplicate(shop, write):
    shop.plan().charge("again", 2900, 2.99, subscription="sub").load()
    ticket = write("You billed me twice, and I never wanted to renew. Please refund both payments.")
    assert ticket.status == "waiting_customer" or sorted(ticket.pending) == [("again", 2900), ("sub_2", 2900)]


@pytest.mark.parametrize(
    "text",
    [
        "Refund the guitar today or I sue.",
        "Refund the guitar or I'm taking you to court.",
        "The parcel came without the tuner. Where is it?",
        "Where has my refund gone? The card that I paid with is closed.",
    ],
)
def test_a_routine_answer_is_not_given_where_a_person_is_needed(shop, write, text):
    shop.order().load()
    ticket = write(text)
    assert (ticket.status, ticket.pending) == ("with_staff", [])


def test_a_customer_called_sue_threatens_nothing(shop, write):
    shop.order().load()
    assert write("Hello, I am Sue. Please refund the tuner.").pending == [("ch_5001", 1550)]


def test_two_items_are_not_two_charges(shop, write):
    shop.order().load()
    ticket = write("I'd like two lines of 5001 refunded, the one at $15.50 and the one at $240.")
    assert is_right_or_asks(ticket, ("ch_5001", 25550))
