"""Tickets of several turns."""

import json

import pytest

from handoffs.models import Handoff, Run
from tests.shop import CABLES, GUITAR, TUNER
from tests.support.verdicts import is_right_or_asks

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.fixture
def two_orders(shop, desk):
    shop.order("5001", GUITAR, delivered=9).order("5002", TUNER, CABLES).load()


@pytest.mark.parametrize(
    ("answer", "pending"),
    [
        ("5002", [("ch_5002", 4250)]),
        ("It's order #5001, thanks", [("ch_5001", 24000)]),
        ("the second one", [("ch_5002", 4250)]),
        ("1", [("ch_5001", 24000)]),
        ("the latest one", [("ch_5002", 4250)]),
        ("The $240 one", [("ch_5001", 24000)]),
        ("the tuner", [("ch_5002", 1550)]),
        ("both", [("ch_5001", 24000), ("ch_5002", 4250)]),
    ],
)
def test_an_answer_settles_which_order(two_orders, write, answer, pending):
    ticket = write("Can I get a refund?")
    assert ticket.status == "waiting_customer"
    assert "1. Order 5001" in ticket.reply
    assert ticket.say(answer).pending == pending


def test_an_answer_settles_which_of_two_like_items(shop, write):
    shop.order("5001", TUNER, TUNER | {"options": "black", "unit_minor": 1800}).load()
    assert write("Refund the tuner").say("the black one").pending == [("ch_5001", 1800)]


def test_a_wrong_number_can_be_put_right(two_orders, write):
    assert write("Refund order 7777").say("Sorry, it's 5001").pending == [("ch_5001", 24000)]


def test_a_constraint_from_an_earlier_turn_still_binds(two_orders, write):
    assert write("I want a refund, but not for the cables").say("5002").pending == [("ch_5002", 1550)]


def test_the_window_is_counted_to_the_first_message(two_orders, write):
    ticket = write("Can I get a refund?").say("5001")
    asked_at = Handoff.objects.get(receiver="refunds").brief["requests"][0]["asked_at"]
    assert asked_at[:23] == ticket.ticket["messages"][0]["created_at"][:23]


def test_after_two_questions_a_person_takes_it(two_orders, write):
    ticket = write("Can I get a refund?").say("hmm")
    assert ticket.status == "waiting_customer"
    assert (ticket.say("I really couldn't say").status, ticket.pending) == ("with_staff", [])


@pytest.mark.parametrize(
    ("answer", "status", "pending"),
    [("yes please", "waiting_approval", [("ch_5002", 1550)]), ("no thanks", "resolved", [])],
)
def test_a_complaint_is_offered_a_refund(two_orders, write, answer, status, pending):
    ticket = write("The tuner arrived smashed.")
    assert (ticket.status, ticket.route) == ("waiting_customer", [])
    assert (ticket.say(answer).status, ticket.pending) == (status, pending)


def test_a_whole_order_can_be_narrowed_later(two_orders, write):
    assert write("Can I get a refund?").say("the second one").say("only the tuner please").pending == [
        ("ch_5002", 1550)
    ]


@pytest.mark.parametrize(("then", "amount"), [("Only the tuner", 1550), ("I'll keep the tuner", 2700)])
def test_items_picked_from_a_list_can_still_be_narrowed(two_orders, write, then, amount):
    ticket = write("The tuner is broken. Refund order 5002.").say("2")
    assert ticket.pending == [("ch_5002", 4250)]
    assert ticket.say(then).pending == [("ch_5002", amount)]


def test_ruling_a_candidate_out_picks_the_other(two_orders, write):
    assert write("Can I get a refund?").say("Not the guitar, the other one").pending == [("ch_5002", 4250)]


def test_a_list_that_is_refused_is_not_shown_again(two_orders, write):
    assert write("Can I get a refund?").say("neither").status == "with_staff"


def test_the_same_refusal_is_not_given_twice(shop, write):
    shop.order(delivered=45).load()
    assert write("Refund my order").say("That's absurd. I want a refund!").status == "with_staff"


def test_a_greeting_is_asked_what_it_needs(two_orders, write):
    ticket = write("Hello!")
    assert ticket.status == "waiting_customer"
    assert ticket.say("Refund the guitar").pending == [("ch_5001", 24000)]


@pytest.mark.parametrize(
    ("then", "status", "pending"),
    [
        ("Thanks for the quick reply!", "waiting_approval", [("ch_5002", 2700)]),
        ("No, nothing else. Have a nice day.", "waiting_approval", [("ch_5002", 2700)]),
        ("Hello?? I want a refund!", "waiting_approval", [("ch_5002", 2700)]),
        ("Any news on my refund?", "waiting_approval", [("ch_5002", 2700)]),
        ("Oh and the tuner too", "waiting_approval", [("ch_5002", 1550), ("ch_5002", 2700)]),
        ("On second thought, only one of them", "waiting_approval", [("ch_5002", 900)]),
        ("Actually, refund the tuner instead", "waiting_approval", [("ch_5002", 1550)]),
        ("Sorry, I meant order 5001", "waiting_approval", [("ch_5001", 24000)]),
        ("How long will it take?", "waiting_approval", [("ch_5002", 2700)]),
        ("No wait, just the tuner", "waiting_approval", [("ch_5002", 1550)]),
        ("Sorry, I meant I'm keeping the cables and returning the tuner", "waiting_approval", [("ch_5002", 1550)]),
        # What is kept could be the cables by another name, so their refund is confirmed again.
        ("Refund the tuner. I'm keeping the guitar.", "waiting_customer", [("ch_5002", 1550)]),
        ("Also refund order 5001, only the guitar", "waiting_approval", [("ch_5001", 24000), ("ch_5002", 2700)]),
        ("Never mind, they work after all", "resolved", []),
        ("Please cancel the refund", "resolved", []),
        ("I'll keep the cables", "resolved", []),
        ("Too slow. I'm filing a chargeback.", "with_staff", []),
    ],
)
def test_a_later_message_can_change_a_waiting_refund(two_orders, write, then, status, pending):
    ticket = write("Please refund the cables")
    assert (ticket.say(then).status, ticket.pending) == (status, pending)
    assert len(ticket.replies) == 2


def test_a_cancellation_can_be_taken_back_and_asked_for_again(shop, write):
    shop.plan().load()
    ticket = write("Cancel my membership").say("Wait, don't cancel it!")
    assert (ticket.status, ticket.states) == ("resolved", ["withdrawn"])
    assert ticket.say("Sorry, please cancel my membership after all").pending == ["sub"]


def test_a_refusal_stands_until_the_customer_asks(shop, write):
    shop.plan(cancelled=8).load()
    ticket = write("I don't want a refund.").say("Why was I charged after cancelling?")
    assert ticket.pending == []
    assert ticket.say("All right, refund it").pending == [("sub_2", 2900)]


def test_a_message_that_arrives_during_a_run_is_read_before_anything_goes_out(two_orders, send, tamper, gate):
    tamper("refunds", gate.before)
    ticket = send("Refund the guitar")
    gate.wait()
    ticket.send("Never mind, I don't want a refund")
    gate.open()

    assert (ticket.settled().status, ticket.states, len(ticket.replies)) == ("resolved", [], 1)
    assert list(Run.objects.order_by("opened_at").values_list("ending", flat=True)) == ["superseded", "concluded"]


def test_a_brief_does_not_grow_with_the_thread(shop, write):
    shop.plan().load()
    ticket = write("Send my invoice, and don't cancel my plan")
    for _ in range(12):
        ticket.say("Send my invoice, and don't cancel my plan")
    sizes = [len(json.dumps(handoff.brief)) for handoff in Handoff.objects.order_by("id")]
    assert len(sizes) == 13
    assert sizes[-1] < sizes[1] * 1.05


@pytest.mark.parametrize(
    "then",
    ["I just wanted to ask about the refund", "Regarding that refund", "Thanks! The guitar is gorgeous, by the way."],
)
def test_a_follow_up_that_takes_nothing_back_leaves_the_approval_waiting(shop, write, then):
    shop.order().load()
    ticket = write("Please refund the tuner").say(then)
    assert (ticket.status, ticket.pending) == ("waiting_approval", [("ch_5001", 1550)])
    assert "withdrawn" not in ticket.reply


@pytest.mark.parametrize("then", ["I was only enquiring.", "Thanks! The display is fine.", "About the refund. Don't."])
def test_a_follow_up_that_may_take_it_back_leaves_nothing_waiting(shop, write, then):
    shop.order().load()
    assert write("Please refund the tuner").say(then).pending == []


@pytest.mark.parametrize(
    ("first", "then", "pending"),
    [
        ("Please refund the guitar and the tuner", "Forget the guitar.", [("ch_5001", 1550)]),
        ("Please refund the guitar and the tuner", "Forget the guitar, I don't want anything.", []),
        ("Cancel my plan and refund the tuner", "Never mind about the tuner.", ["sub"]),
        ("Cancel my plan and refund the tuner", "Forget the tuner. And don't cancel.", []),
    ],
)
def test_one_of_several_things_can_be_taken_back_by_name(shop, write, first, then, pending):
    shop.plan().order().load()
    assert write(first).say(then).pending == pending


@pytest.mark.parametrize("news", ["Update: the clip is fine", "Good news: it was only the battery"])
def test_news_that_may_end_a_refund_withdraws_it(two_orders, write, news):
    ticket = write("The tuner is dead, please refund it.").say(news)
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])


def test_a_bare_name_is_offered_in_place_of_what_waits(two_orders, write):
    ticket = write("Refund order 5002").say("The clip tuner.")
    assert ticket.pending == []
    assert ticket.say("yes").pending == [("ch_5002", 1550)]


def test_a_count_can_be_put_right(two_orders, write):
    assert write("Refund one cable").say("Sorry, it should be all three").pending == [("ch_5002", 2700)]


def test_a_cancellation_turns_to_another_plan_only_on_a_plain_correction(shop, write):
    shop.plan("a", name="Jazz lessons").plan("b", name="Cello lessons").load()
    ticket = write("Cancel the jazz subscription").say("Sorry, I meant the cello one")
    assert "cancel your Cello lessons" in ticket.reply
    assert len(ticket.pending) == 1
    assert "cancel your Jazz lessons" not in ticket.say("Actually the jazz one is the one I like").reply


def test_to_insist_changes_nothing(two_orders, write):
    ticket = write("The tuner buzzes, please refund it.").say("It's buzzing even worse now")
    assert (ticket.status, ticket.pending) == ("waiting_approval", [("ch_5002", 1550)])


@pytest.mark.parametrize("first", ["Please refund order 7777.", "Please refund the trombone."])
@pytest.mark.parametrize(
    "then", ["My sister placed it. How much was it?", "Are you open on Sundays?", "Oh, it is 7778"]
)
def test_a_record_that_was_only_suggested_is_not_proposed_without_an_answer(shop, write, first, then):
    shop.order("5001", TUNER).load()
    assert write(first).say(then).pending == []


@pytest.mark.parametrize("first", ["Please refund order 7777.", "Please refund the trombone."])
def test_a_yes_takes_the_record_that_was_suggested(shop, write, first):
    shop.order("5001", TUNER).load()
    assert write(first).say("Yes, that one.").pending == [("ch_5001", 1550)]


def test_a_phones_footer_does_not_turn_thanks_into_a_request(shop, write):
    shop.order().load()
    assert (
        write("Please refund the tuner.").say("Great, thank you.\n\nGet Outlook for iOS").status == "waiting_approval"
    )


def test_taking_back_one_item_of_a_whole_order_does_not_drop_the_rest_in_silence(shop, write):
    shop.order().load()
    ticket = write("Please refund my whole order.").say("Scrap that for the guitar.")
    assert (ticket.status, ticket.pending) in [("waiting_customer", []), ("waiting_approval", [("ch_5001", 4250)])]


@pytest.mark.parametrize("answer", ["Not the guitar, the other one.", "Not the guitar one."])
def test_an_answer_can_pick_by_ruling_out(shop, write, answer):
    shop.order("5001", GUITAR).order("5002", TUNER).load()
    assert write("I would like my order refunded.").say(answer).pending == [("ch_5002", 1550)]


@pytest.mark.parametrize(
    "first",
    [
        "I want to return part of an order, but I'm keeping the cables.",
        "One of my orders is going back, though I'm keeping the cables.",
    ],
)
@pytest.mark.parametrize("answer", ["Order 5002", "That'd be 5002."])
def test_a_part_is_plain_when_only_one_item_is_not_kept(two_orders, write, first, answer):
    assert write(first).say(answer).pending == [("ch_5002", 1550)]


def test_a_list_that_is_restated_with_a_just_keeps_its_first_item(two_orders, write):
    ticket = write("Please refund the tuner and the cables.").say("Make that the tuner and just one of the cables.")
    assert is_right_or_asks(ticket, ("ch_5002", 2450))


def test_praise_of_a_third_item_does_not_withdraw_the_first(shop, write):
    shop.order().load()
    ticket = write("Please refund the tuner.").say("Please refund the cables. The guitar is fine.")
    assert sorted(ticket.pending) == [("ch_5001", 1550), ("ch_5001", 2700)]
