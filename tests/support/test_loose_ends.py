"""Messages that a reader could get half right. Each must end in the right proposal, or in none and a question."""

import re

import pytest

from tests.shop import CABLES, GUITAR, TUNER
from tests.support.verdicts import is_right_or_asks

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.mark.parametrize(
    ("then", "right"),
    [
        ("Scrap that, make it the tuner instead.", [("ch_5001", 1550)]),
        ("Correction: two of them work now. So only one to refund.", [("ch_5001", 900)]),
        ("Update: two are fine after all. So only refund one cable.", [("ch_5001", 900)]),
        ("Refund the tuner. I'm keeping the cables.", [("ch_5001", 1550)]),
    ],
)
def test_a_change_of_mind_never_leaves_the_old_refund_waiting(shop, write, then, right):
    shop.order("5001", TUNER, CABLES).load()
    assert is_right_or_asks(write("Please refund the cables").say(then), *right)


def test_an_item_that_is_kept_by_a_pronoun_is_not_proposed_again(shop, write):
    shop.order().load()
    ticket = write("Please refund the guitar and the tuner.")
    ticket.say("Actually the guitar has won me over, I'll keep it. Go ahead with the tuner.")
    assert is_right_or_asks(ticket, ("ch_5001", 1550))


def test_a_question_about_a_duplicate_ends_in_an_offer_to_refund_it(shop, write):
    shop.order("5001", TUNER).charge("again", 1550, 5.99, order="5001").load()
    ticket = write("What is the $15.50 charge for?")
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])
    assert "charged twice" in ticket.reply
    assert ticket.say("Yes please").pending == [("again", 1550)]


def test_a_failure_given_in_words_is_explained_like_its_code(shop, write):
    shop.charge("tried", 2900, 1, status="failed", failure_reason="Your card has EXPIRED.").load()
    assert "The card has expired" in write("Why did my payment fail?").reply


def test_keeping_the_goods_does_not_refuse_the_duplicate(shop, write):
    shop.order("5001", TUNER).charge("again", 1550, 5.99, order="5001").load()
    assert write("I'm not returning the tuner, but I paid for it twice.").pending == [("again", 1550)]


def test_the_invoice_before_counts_from_the_last_one_sent(shop, write):
    shop.plan(charged=(63, 33, 3)).load()
    ticket = write("Please send my latest invoice.")
    assert "sub/2" in ticket.say("Thanks. Could you also send the invoice from the month before?").reply
    assert "sub/1" in ticket.say("And the invoice before that, please.").reply


def test_a_cancellation_on_a_condition_is_asked_about(shop, write):
    shop.plan().load()
    ticket = write("Check whether my plan is active and if so, cancel it.")
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])
    assert ticket.say("yes").pending == ["sub"]


@pytest.mark.parametrize(
    "text",
    [
        "Please undo the cancellation of my subscription.",
        "Please cancel the extra seat on my plan.",
        "Please stop the renewal reminder emails for my subscription.",
        "Please put me back on the monthly plan.",
        "I'll cancel my subscription the next time this happens.",
        "Can I cancel my subscription at any time?",
        "One more outage and I'll be cancelling my plan.",
    ],
)
def test_a_plan_is_not_cancelled_for_words_about_something_else(shop, write, text):
    shop.plan().load()
    assert write(text).pending == []


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("The tuner is broken.", "The tuner won't switch on at all."),
        ("The tuner is broken.", "Can I think about it? It's order 5002."),
        ("Can I get a refund?", "One second please"),
        ("Can I get a refund?", "How much was the first one?"),
        ("Can I get a refund?", "Both are fine actually."),
        ("Where is order 5001?", "Please refund my other order."),
    ],
)
def test_a_reply_that_is_no_answer_picks_nothing(shop, write, first, then):
    shop.order("5001", GUITAR).order("5002", TUNER, CABLES).load()
    assert write(first).say(then).pending == []


def test_money_back_for_a_payment_that_the_customer_denies_is_for_a_person(shop, write):
    shop.plan().load()
    ticket = write("There is a payment to you that I did not make. Refund it.")
    assert (ticket.status, ticket.pending) == ("with_staff", [])


def test_an_invoice_that_is_questioned_leads_to_its_charge(shop, write):
    shop.plan(cancelled=10).change("charges", "sub_2", invoice_number="INV-204").load()
    assert write("How come there is an invoice INV-204? I quit earlier.").pending == [("sub_2", 2900)]


@pytest.mark.parametrize(
    ("text", "status", "pending", "is_sent"),
    [
        ("Kindly refund invoice INV-204.", "waiting_approval", [("sub_2", 2900)], False),
        ("Invoice INV-204 is a duplicate, I believe.", "resolved", [], False),
        ("Could you put our new address on invoice INV-204?", "with_staff", [], False),
        ("I got invoice INV-204 and deleted it. Please resend it.", "resolved", [], True),
    ],
)
def test_an_invoice_is_sent_only_if_it_is_wanted(shop, write, text, status, pending, is_sent):
    shop.plan().change("charges", "sub_2", invoice_number="INV-204").load()
    ticket = write(text)
    assert (ticket.status, ticket.pending, "Here is the invoice" in ticket.reply) == (status, pending, is_sent)


def test_this_month_is_true_of_both_plans(shop, write):
    shop.plan("a", name="Jazz lessons").plan("b", name="Folk lessons", charged=(36, 6)).load()
    ticket = write("Refund this month please")
    assert ticket.pending == []
    assert ticket.say("the folk one").pending == [("b_2", 2900)]


def test_every_renewal_since_a_cancellation_is_proposed(shop, write):
    shop.plan(charged=(63, 33, 3), cancelled=45).load()
    assert write("You took $29 twice after I quit.").pending == [("sub_2", 2900), ("sub_3", 2900)]


def test_a_pause_is_no_cancellation(shop, write):
    shop.plan().load()
    assert write("Can you stop my subscription for a couple of months?").pending == []


def test_what_someone_else_said_is_no_request(shop, write):
    shop.plan().order().load()
    assert write('My brother said "It is junk. Refund the guitar." I disagree. When does my plan renew?').pending == []


def test_the_numbers_of_invoices_that_the_customer_has_do_not_pick_the_next(shop, write):
    shop.plan(charged=(63, 33, 3)).change("charges", "sub_1", invoice_number="INV-86")
    shop.change("charges", "sub_2", invoice_number="INV-87").load()
    reply = write("Please send the newest invoice, as I only have INV-86 and INV-87.").reply
    assert not re.search("https://example.com/sub/[12]", reply)


@pytest.mark.parametrize("text", ["Cancelling is not on my mind.", "Cancelling my plan would be a pity, I know."])
def test_a_remark_on_cancelling_is_no_request(shop, write, text):
    shop.plan().load()
    assert write(f"{text} Please send my last invoice.").pending == []


def test_a_number_that_is_put_right_picks_the_invoice(shop, write):
    shop.plan().change("charges", "sub_1", invoice_number="INV-86").change("charges", "sub_2", invoice_number="INV-87")
    shop.load()
    assert re.findall(r"example.com/sub/\d", write("Send invoice INV-87. Sorry, I meant INV-86.").reply) == [
        "example.com/sub/1"
    ]
