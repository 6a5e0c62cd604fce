"""Which items of which order a refund is for."""

import pytest

from tests.shop import CABLES, GUITAR, TUNER, ago
from tests.support.verdicts import is_right_or_asks

pytestmark = pytest.mark.usefixtures("embedding_model")
BLACK_TUNER = TUNER | {"options": "black", "unit_minor": 1800}


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("I'm sending back everything I got from you apart from the guitar.", 4250),
        ("Please refund the whole order, minus one cable.", 27350),
        ("Please refund the tuner and the cables from 5001.", 4250),
        ("Refund the tuner along with the cables.", 4250),
        ("Refund the tuner, not the cables.", 1550),
        ("Refund order 5001, but only the tuner.", 1550),
        ("I'd like a refund for order 5001. Leave the guitar out of it.", 4250),
        ("Please refund the cheapest item.", 2700),
    ],
)
def test_lists_and_exceptions_are_read_whole(shop, write, text, amount):
    shop.order().load()
    assert write(text).pending == [("ch_5001", amount)]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("The guitar seemed warped but it was only the strings. The tuner really is dead. Can you refund that?", 1550),
        ("Please refund the tuner, which I got along with the guitar.", 1550),
        ("Refund the tuner that was shipped along with the guitar.", 1550),
        ("Refund the cables - oops, not the cables, the tuner.", 1550),
        ("I won't keep any of it, not even the tuner. Refund order 5001.", 28250),
        ("Only the guitar is staying. I'd like to return whatever else was in the parcel.", 4250),
        ("Other than the tuner, none of it is any use. Take it back and refund me.", 26700),
        ("Don't post me another tuner. I want my money back for it.", 1550),
        ("I want to return the tuner and one cable. Not all the cables.", 2450),
        ("I don't want to return anything except the tuner.", 1550),
        ("I don't want a full refund, just the tuner.", 1550),
        ("The cables are too short for my guitar. I'd like a refund on them.", 2700),
        ("Could I have a refund on part of order 5001?", 1550),
        ("A few of the things that came are no good. Please refund those.", 4250),
        ("I would like to return one article from my order.", 1550),
        ("The cable holds no signal. Sending it back, so please refund me.", 900),
        ("Two of the patch cables are great, but the last never passes signals. Could you refund the bad one?", 900),
        ("The cables crackle, or so I thought. Only refund the worst one.", 900),
        ("clipping gizmo is wonky, want my money back for it", 1550),
    ],
)
def test_what_is_not_fully_understood_is_never_proposed(shop, write, text, amount):
    shop.order().load()
    assert is_right_or_asks(write(text), ("ch_5001", amount))


def test_an_item_to_be_exchanged_is_not_refunded(shop, write):
    shop.order("5001", GUITAR).order("5002", TUNER).load()
    assert ("ch_5002", 1550) not in write("I want the guitar refunded and the tuner swapped for a blue one.").pending


def test_one_of_two_like_items_is_picked_by_what_is_said_of_it(shop, write):
    shop.order("5001", TUNER, BLACK_TUNER).load()
    assert write("I ordered two tuners. The black one is faulty, please refund it.").pending == [("ch_5001", 1800)]


def test_one_of_two_orders_is_not_both(shop, write):
    shop.order("5001", GUITAR).order("5002", TUNER).load()
    ticket = write("One of my two orders needs refunding, not both.")
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])


@pytest.mark.parametrize(
    "text", ["Please refund the banjo.", "Please cancel my order.", "I'd like to cancel a payment."]
)
def test_a_plan_does_not_stand_in_for_what_the_customer_never_bought(shop, write, text):
    shop.plan().load()
    assert write(text).pending == []


@pytest.mark.parametrize(
    "text",
    [
        "Refund the tuner instead of the guitar.",
        "Please refund the tuner and send me a new guitar.",
        "Can I get a refund on shipping?",
        "I forgot my discount code. Can you refund the discount?",
        "I'd like to return the guitar for store credit.",
        "Please return my call about the guitar.",
        "Please refund my order.\nThanks!\nTuner only.",
        "I want a refund.\nSent from my phone\nActually never mind, do not refund anything.",
        "Please refund the items under $20.",
    ],
)
def test_the_guitar_is_not_refunded_unless_it_is_asked_for(shop, write, text):
    shop.order().load()
    assert write(text).pending in ([], [("ch_5001", 1550)])


@pytest.mark.parametrize("text", ["Refund 2x patch cable.", "Refund cable x2 please."])
def test_a_count_can_be_typed_with_an_x(shop, write, text):
    shop.order().load()
    assert write(text).pending == [("ch_5001", 1800)]


def test_one_product_is_not_taken_for_a_slip_for_another(shop, write):
    shop.order("5001", TUNER | {"name": "Sneakers"}, GUITAR | {"name": "Speaker"}).load()
    assert write("Please refund the sneakers.").pending == [("ch_5001", 1550)]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("I ordered a tuner last week and it rattles at the hinge. I'd like a refund.", 1550),
        ("I want my money back for the tuner that does not switch on.", 1550),
        ("Please refund the tuner. No need to phone me.", 1550),
        ("Please refund the tuner, telegraphically.", 1550),
        (f"Please refund the tuner that I ordered on {ago(6)[:10]}.", 1550),
        ("The cable holds no signal. Please refund it.", 900),
    ],
)
def test_a_plain_request_needs_no_question(shop, write, text, amount):
    shop.order().load()
    assert write(text).pending == [("ch_5001", amount)]


@pytest.mark.parametrize(
    "text",
    [
        "The tuner scratched the guitar. Refund please.",
        "I bought a tuner. I also got a guitar. They arrived damaged. I want a refund.",
        "I bought a thingummy in order 5001 and it buzzes. Refund please.",
        f"Please refund the tuner that I ordered on {ago(100)[:10]}.",
    ],
)
def test_a_request_that_could_be_for_other_items_is_asked_about(shop, write, text):
    shop.order().load()
    ticket = write(text)
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])


def test_the_other_one_is_the_like_item_and_not_the_rest_of_the_order(shop, write):
    shop.order("5001", TUNER, BLACK_TUNER, GUITAR).load()
    assert write("I'm keeping the red tuner, but want to return the other one.").pending == [("ch_5001", 1800)]


def test_the_option_that_was_wanted_does_not_pick_what_goes_back(shop, write):
    shop.order("5001", TUNER, BLACK_TUNER).load()
    assert write("I should have picked the black tuner. Please refund it.").pending == []


def test_the_rest_of_an_order_is_what_was_not_refunded(shop, write):
    shop.order().refund("ch_5001", 1550, items=[TUNER]).load()
    assert write("You refunded the tuner. Please refund the rest of the order.").pending == [("ch_5001", 26700)]


def test_a_charge_is_no_slip_for_a_charger(shop, write):
    shop.order("5001", TUNER, GUITAR | {"name": "Charger"}).load()
    assert write("The tuner does not hold a charge. I want my money back.").pending == [("ch_5001", 1550)]


@pytest.mark.parametrize(
    "text",
    [
        "#5002 was a letdown. Please refund order 5001.",
        "Please refund order 5001 and my other order too.",
        "Refund the order with the tuner.",
        "The tuner is scuffed, but it can stay. Please refund 5001.",
        "The tuner is scuffed. Refund the rest of 5001.",
    ],
)
def test_an_order_or_an_item_that_is_left_unexplained_is_asked_about(shop, write, text):
    shop.order().order("5002", CABLES).load()
    ticket = write(text)
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])


def test_an_order_named_in_passing_is_not_asked_about_twice(shop, write):
    shop.order().order("5002", CABLES).load()
    ticket = write("#5002 was a letdown. Please refund order 5001.")
    assert ticket.say("Order 5001").pending == [("ch_5001", 28250)]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("Refund order 0005001 but not the guitar or the cables.", 1550),
        ("Except for the guitar, please refund the whole order.", 4250),
        ("We are keeping the guitar and returning the rest.", 4250),
        ("Everything but the guitar is coming back. Refund it please.", 4250),
        ("Please refund the entire order that included the tuner.", 28250),
        ("The guitar is lovely, so don't refund it. Please refund the tuner.", 1550),
    ],
)
def test_a_whole_and_its_exceptions_may_come_in_any_order(shop, write, text, amount):
    shop.order().load()
    assert write(text).pending == [("ch_5001", amount)]


@pytest.mark.parametrize(
    "text",
    [
        "I got the guitar from you last week. Sadly the gizmo has cracked. Please refund it.",
        "I play the guitar daily, but the gizmo snapped on the first try. I want a refund for it.",
        "There's something else I'd like refunded.",
        "I need to return two items.",
        "Everything apart from the cable is going back. Please refund.",
    ],
)
def test_nothing_stands_in_for_what_was_not_named(shop, write, text):
    shop.order().load()
    ticket = write(text)
    assert (ticket.status, ticket.pending) == ("waiting_customer", [])


def test_to_get_back_to_someone_is_no_refund(shop, write):
    shop.order().load()
    ticket = write("ok I'll have a think and get back to you")
    assert (ticket.status, ticket.pending) == ("with_staff", [])


@pytest.mark.parametrize(
    ("text", "amount"), [("Please refund one tin of polish.", 600), ("Refund the plush otter.", 1200)]
)
def test_an_item_is_known_by_its_pack_or_its_option(shop, write, text, amount):
    polish = {"name": "Fret polish", "quantity": 3, "unit_minor": 600}
    shop.order("5001", polish, {"name": "Plush toy", "options": "otter", "quantity": 1, "unit_minor": 1200}).load()
    assert write(text).pending == [("ch_5001", amount)]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("One set of the strings was rusty. Can I get the $8 back?", 800),
        ("A pack of those strings arrived bent, please refund it", 800),
        ("Two packets of the strings were open. I'd like my money back.", 1600),
        ("One of the sets of strings is rusty. Refund please.", 800),
        ("One set of strings was rusty. Can I get my money back?", 800),
    ],
)
def test_a_count_of_packs_counts_what_is_in_them(shop, write, text, amount):
    shop.order("5001", TUNER, {"name": "Guitar strings", "quantity": 3, "unit_minor": 800}).load()
    assert is_right_or_asks(write(text), ("ch_5001", amount))


def test_a_figure_in_a_detail_tells_like_items_apart(shop, write):
    speakers = {"name": "Travel speakers", "options": "8 hours", "quantity": 1, "unit_minor": 3000}
    shop.order("5001", speakers, speakers | {"options": "5 hours", "unit_minor": 2000}).load()
    assert write("Please refund the speakers with the 5 hour battery.").pending == [("ch_5001", 2000)]


@pytest.mark.parametrize(
    ("text", "pending"),
    [
        ("Please refund the watch.", []),
        ("Please refund the smart watch.", [("ch_5001", 9000)]),
        ("I bought two watches. Please refund the expensive one.", [("ch_5001", 30000)]),
    ],
)
def test_a_noun_also_names_a_compound_that_ends_with_it(shop, write, text, pending):
    watch = {"name": "Smart watch", "quantity": 1, "unit_minor": 9000}
    shop.order("5001", watch, watch | {"name": "Wristwatch", "unit_minor": 30000}).load()
    assert write(text).pending == pending


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("Please refund everything that cost under $20.", 4250),
        ("One cable is frayed and one cable is split. Please refund both.", 1800),
        ("There is no way that I am keeping the tuner. Please refund it.", 1550),
        ("I am not saying that I don't want the tuner refunded. I do, so please refund it.", 1550),
    ],
)
def test_a_roundabout_request_is_read_rightly_or_asked_about(shop, write, text, amount):
    shop.order().load()
    assert is_right_or_asks(write(text), ("ch_5001", amount))


@pytest.mark.parametrize(
    "postscript",
    [
        "Sent via Royal Mail today, but I'm keeping the guitar.",
        "Sent from my office today, but I'm keeping the guitar.",
    ],
)
def test_a_line_that_only_starts_like_a_signature_is_read(shop, write, postscript):
    shop.order().load()
    assert is_right_or_asks(write(f"Please refund order 5001.\n{postscript}"), ("ch_5001", 4250))


@pytest.mark.parametrize("signature", ["Sent from Yahoo Mail on Android", "Get Outlook for iOS", "Sent from my iPad"])
def test_a_mail_programs_signature_is_not_read(shop, write, signature):
    shop.order().load()
    ticket = write(f"Please refund the tuner.\n\n{signature}")
    assert (ticket.status, ticket.pending) == ("waiting_approval", [("ch_5001", 1550)])


def test_an_order_that_only_says_where_to_look_is_not_refunded(shop, write):
    shop.order("5001", TUNER, GUITAR).order("5002", BLACK_TUNER, CABLES).load()
    ticket = write("Please refund the dearer of my two tuners. They came in orders 5001 and 5002.")
    assert is_right_or_asks(ticket, ("ch_5002", 1800))


def test_an_option_is_not_taken_for_another_product(shop, write):
    picks = {"name": "Pick set", "options": "light", "quantity": 1, "unit_minor": 500}
    lamp = {"name": "Stage lamp", "quantity": 1, "unit_minor": 4000}
    shop.order("5001", picks, picks | {"options": "heavy", "unit_minor": 600}, lamp).load()
    assert write("I got two pick sets. The light one is too bendy, so refund it.").pending == [("ch_5001", 500)]


@pytest.mark.parametrize(("options", "pending"), [("laptop", [("ch_5001", 24000)]), ("hydration", [])])
def test_a_bag_is_known_by_what_it_is_made_for(shop, write, options, pending):
    shop.order("5001", TUNER, GUITAR | {"name": "Backpack", "options": options}).load()
    assert write("Please refund the laptop bag.").pending == pending


@pytest.mark.parametrize("text", ["Please refund everything else in 5001.", "Refund what's left of order 5001."])
def test_the_rest_is_asked_about_unless_something_was_kept(shop, write, text):
    shop.order().load()
    assert write(text).pending == []
    assert write("The guitar is staying with me. What is your refund policy?").say(text).pending == [("ch_5001", 4250)]


@pytest.mark.parametrize("text", ["Another has split now, so refund both.", "Please refund the other one too."])
def test_the_second_of_two_can_be_added(shop, write, text):
    shop.order("5001", TUNER, CABLES | {"quantity": 2}).load()
    assert write("Please refund one cable.").say(text).pending == [("ch_5001", 900), ("ch_5001", 900)]


def test_what_is_kept_may_be_explained_beside_what_is_left(shop, write):
    shop.order().load()
    ticket = write("Refund the tuner and the guitar.").say(
        "I've come round to the guitar, I'll keep it. Just the tuner."
    )
    assert ticket.pending == [("ch_5001", 1550)]


@pytest.mark.parametrize(
    "text", ["The tuner is dead. I want what it cost returned.", "Change of plan: please refund only the tuner."]
)
def test_a_turn_of_phrase_is_no_doubt(shop, write, text):
    shop.order().load()
    assert write(text).pending == [("ch_5001", 1550)]


def test_it_may_be_the_thing_that_an_earlier_message_asked_about(shop, write):
    shop.order().load()
    assert write("How much did I pay for the tuner?").say("OK, please refund it.").pending == [("ch_5001", 1550)]


def test_a_grumble_beside_a_request_asks_for_nothing(shop, write):
    shop.order().load()
    ticket = write("I expect more from a shop that sells a $240 guitar. Refund the tuner.")
    assert is_right_or_asks(ticket, ("ch_5001", 1550))


def test_the_other_one_is_not_added_if_it_is_praised(shop, write):
    shop.order("5001", TUNER, CABLES | {"quantity": 2}).load()
    ticket = write("Please refund one cable.").say("The other one is fine. Please refund it soon.")
    assert ticket.pending in ([], [("ch_5001", 900)])


def test_it_is_not_a_thing_from_an_earlier_story(shop, write):
    shop.order().load()
    ticket = write("How much did I pay for the tuner? I use it with my guitar.").say("Please refund it.")
    assert is_right_or_asks(ticket, ("ch_5001", 1550))
