"""Billing between grammar's reading and the tuned model's. Both are given here, so that no model is needed."""

import pytest

from agents.billing.answers import Enquiry, resolve
from agents.billing.contracts import Gap, Unsure
from agents.contracts import CustomerConstraint, Fate, Intent, Limit, Mention, References, Role, Target, Thing
from ledger.items import price_of
from ledger.queries import read_account
from tests.shop import CABLES, GUITAR, TUNER

pytestmark = pytest.mark.django_db
BLACK_TUNER = TUNER | {"options": "black", "unit_minor": 1800}
ASKS = "asks"


def said(words, role=Role.ASKED, **fields):
    return Mention(words=words, role=role, definite=True, plural=words.endswith("s"), **fields)


def marked(fate, words, confidence=0.99, numbers=(), refers_back=False, **fields):
    mention = said(words, **fields)
    return Thing(fate=fate, confidence=confidence, numbers=numbers, refers_back=refers_back, mention=mention)


def wanted(words, confidence=0.99, **fields):
    return marked(Fate.WANTED, words, confidence, **fields)


def outcome(*things, kept=(), **references):
    """The amount for each charge, or that it asks."""
    account = read_account("alice")
    constraints = (CustomerConstraint(id="c", limit=Limit.KEEP_ITEMS, mentions=kept),) if kept else ()
    found = resolve(Intent.REFUND_REQUEST, Enquiry(account, References(things=things, **references), constraints))
    if isinstance(found, Unsure):
        return ASKS
    return {t.charge: price_of(t.items) or account.charges[t.charge].amount_minor for t in found.targets}


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([], {"ch_5001": 1550}),
        ([wanted("tuner")], {"ch_5001": 1550}),
        ([wanted("tuner"), marked(Fate.SPARED, "guitar")], {"ch_5001": 1550}),
        ([wanted("tuner"), marked(Fate.SPARED, "tuner", 0.6)], {"ch_5001": 1550}),
        ([wanted("tuner"), wanted("hinge")], {"ch_5001": 1550}),
        ([wanted("tuner"), wanted("guitar", 0.3)], {"ch_5001": 1550}),
        ([wanted("tuner"), wanted("guitar", 0.6), marked(Fate.SPARED, "guitar")], {"ch_5001": 1550}),
        ([wanted("guitar")], ASKS),
        ([wanted("tuner"), wanted("guitar", 0.6)], ASKS),
        ([wanted("tuner"), wanted("axe")], ASKS),
        ([marked(Fate.SPARED, "tuner")], ASKS),
        ([marked(Fate.WHOLE, "order"), marked(Fate.LANDMARK, "tuner")], ASKS),
        ([wanted("tuner"), marked(Fate.PLAN_CHARGE, "studio fee")], ASKS),
    ],
)
def test_grammars_answer_stands_unless_the_model_objects(shop, things, expected):
    shop.plan().order().load()
    assert outcome(*things, mentions=(said("tuner"),)) == expected


def test_where_they_differ_the_customer_can_pick_either(shop):
    shop.order().load()
    references = References(mentions=(said("tuner"),), things=(wanted("guitar"),))
    doubt = resolve(Intent.REFUND_REQUEST, Enquiry(read_account("alice"), references, ()))
    names = [[item.name for item in candidate.items] for candidate in doubt.candidates]
    assert (doubt.gap, names) == (Gap.SEVERAL_ITEMS, [[TUNER["name"]], [GUITAR["name"]]])


@pytest.mark.parametrize(
    ("role", "confidence", "expected"),
    [
        (Role.FAULTY, 0.95, {"ch_5001": 1550}),
        (Role.FAULTY, 0.7, ASKS),
        (Role.MENTIONED, 0.95, ASKS),
        (Role.MENTIONED, 0.99, {"ch_5001": 1550}),
    ],
)
def test_the_less_grammar_supports_it_the_surer_the_model_must_be(shop, role, confidence, expected):
    shop.order().load()
    references = {"mentions": (said("tuner", role),), "tangled": True}
    assert outcome(**references) == ASKS
    assert outcome(wanted("tuner", confidence), **references) == expected


@pytest.mark.parametrize(
    "references",
    [
        {"mentions": (said("tuner"), said("guitar", Role.MENTIONED))},
        {"mentions": (said("tuner"),), "count": 2, "tangled": True},
        {"mentions": (said("tuner"),), "numbers": ("4040",)},
        {"mentions": (said("tuner"),), "tangled": True, "kept": (said("tuner"),)},
        {"mentions": (said("tuner"),), "tangled": True, "things_missing": True},
    ],
    ids=["an item it overlooked", "a count", "an unknown order", "a constraint", "an earlier message"],
)
def test_the_model_cannot_pass_over(shop, references):
    shop.order().load()
    assert outcome(wanted("tuner"), **references) == ASKS


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([marked(Fate.BATCH, "tuners", quantity=2), wanted("black one")], {"ch_5001": 1800}),
        ([marked(Fate.SPARED, "red tuner"), wanted("other one")], {"ch_5001": 1800}),
        ([marked(Fate.BATCH, "cables", quantity=3), wanted("", quantity=2)], {"ch_5001": 1800}),
        ([wanted("cable", quantity=1), wanted("other cable")], {"ch_5001": 1800}),
        ([wanted("cable", quantity=1), wanted("cable", quantity=1, refers_back=True)], {"ch_5001": 900}),
        ([wanted("other cable"), wanted("other cable", refers_back=True)], {"ch_5001": 900}),
        ([wanted("red tuner"), wanted("second red tuner")], {"ch_5001": 1550}),
        ([wanted("cable", quantity=1), wanted("cable", quantity=1)], ASKS),
        ([wanted("tuner")], ASKS),
        ([wanted("cable")], ASKS),
        ([wanted("cables", quantity=4)], ASKS),
        ([marked(Fate.BATCH, "cables", quantity=3), wanted("frayed cables")], ASKS),
    ],
)
def test_like_things_are_told_apart_and_counted(shop, things, expected):
    shop.order("5001", TUNER, BLACK_TUNER, CABLES).load()
    assert outcome(*things, some_items=True) == expected


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([marked(Fate.WHOLE, "everything"), marked(Fate.LANDMARK, "guitar")], {"ch_5001": 25550}),
        ([marked(Fate.WHOLE, "rest"), marked(Fate.SPARED, "guitar")], {"ch_5001": 1550}),
        ([marked(Fate.WHOLE, "other order"), marked(Fate.SPARED, "guitar")], {"ch_5002": 2700}),
        ([marked(Fate.WHOLE, "all", numbers=("5002",)), wanted("tuner")], {"ch_5001": 1550, "ch_5002": 2700}),
        ([marked(Fate.WHOLE, "other items", quantity=2), marked(Fate.SPARED, "guitar")], ASKS),
        ([marked(Fate.WHOLE, "rest"), marked(Fate.SPARED, "guitar"), marked(Fate.SPARED, "gizmo")], ASKS),
        ([marked(Fate.WHOLE, "everything")], ASKS),
    ],
)
def test_a_whole_order_is_found_by_what_is_said_of_it(shop, things, expected):
    shop.order("5001", GUITAR, TUNER).order("5002", CABLES).load()
    assert outcome(*things, whole_order=True) == expected


@pytest.mark.parametrize(
    ("references", "expected"),
    [({}, {"ch_5001": 28250}), ({"some_items": True}, ASKS), ({"may_spare": True}, ASKS)],
)
def test_a_word_that_is_no_thing_does_not_stop_a_whole_order(shop, references, expected):
    shop.order().load()
    references |= {"mentions": (said("puddle", Role.FAULTY),)}
    assert outcome(**references) == ASKS
    assert outcome(marked(Fate.WHOLE, "parcel"), **references) == expected


def test_what_was_asked_for_before_is_not_left_out_of_a_later_whole(shop):
    shop.order().load()
    references = {"mentions": (said("tuner", Role.MENTIONED),), "whole_order": True, "may_spare": True}
    things = marked(Fate.SPARED, "tuner"), marked(Fate.WHOLE, "entire order")
    assert outcome(*things, **references) == {"ch_5001": 26700}
    assert outcome(*things, **references, last_discussed=(Target(order="5001"),)) == ASKS


def test_the_dearest_is_that_of_the_order_given(shop):
    shop.order("5001", TUNER, CABLES).order("5002", GUITAR).load()
    thing = wanted("dearest item", by_price="dearest")
    assert outcome(thing, numbers=("5001",), by_price="dearest", some_items=True) == {"ch_5001": 1550}


def test_the_rest_of_nothing_is_not_the_whole_order(shop):
    shop.order().load()
    assert outcome(marked(Fate.WHOLE, "remainder"), whole_order=True) == ASKS
    assert outcome(marked(Fate.WHOLE, "remainder"), whole_order=True, kept=(said("guitar"),)) == {"ch_5001": 4250}


@pytest.mark.parametrize("kept", ["tuner", "gizmo"])
def test_the_model_cannot_settle_an_unclear_constraint_that_it_did_not_read(shop, kept):
    shop.order("5001", GUITAR, TUNER, BLACK_TUNER).load()
    assert outcome(marked(Fate.WHOLE, "everything"), whole_order=True, kept=(said(kept),)) == ASKS


def test_an_order_is_not_dropped_beside_a_plans_charge(shop):
    shop.plan().order("5001").order("5002", CABLES).load()
    things = marked(Fate.WHOLE, "order"), marked(Fate.PLAN_CHARGE, "renewal")
    assert list(outcome(things[1], topic="subscription").values()) != []
    assert outcome(*things, topic="subscription") == ASKS


def test_a_wish_is_not_dropped_because_grammar_keeps_everything(shop):
    shop.order("5001", TUNER).load()
    assert outcome(kept=(said("tuner"),)) == {}
    assert outcome(wanted("tuner"), kept=(said("tuner"),)) == ASKS


def test_what_is_kept_does_not_shift_which_order_is_the_latest(shop):
    shop.order("5001", GUITAR, CABLES, delivered=7).order("5002", TUNER).load()
    assert outcome(kept=(said("tuner"),), topic="order") == {"ch_5001": 26700}
    assert outcome(kept=(said("tuner"),), topic="order", position="latest") == {}


def test_an_exception_does_not_point_away_from_the_order_that_is_dated(shop):
    shop.order("5001", GUITAR, TUNER, delivered=7).order("5002", CABLES).load()
    things = marked(Fate.WHOLE, "everything"), marked(Fate.SPARED, "guitar")
    assert outcome(*things, kept=(said("guitar"),), whole_order=True, position="latest") == {"ch_5002": 2700}


def test_a_like_item_does_not_rule_out_another_order(shop):
    shop.order("5001", TUNER).order("5002", BLACK_TUNER).load()
    assert outcome(kept=(said("red tuner"),)) == {"ch_5002": 1800}


def test_picking_an_order_does_not_silence_the_model(shop):
    shop.order("5001", GUITAR, TUNER).order("5002", CABLES).load()
    assert outcome(chosen=(Target(order="5001"),)) == {"ch_5001": 25550}
    assert outcome(marked(Fate.SPARED, "guitar"), chosen=(Target(order="5001"),)) == ASKS


def test_what_is_contested_is_shown_even_after_an_order_is_picked(shop):
    shop.order("5001", GUITAR, TUNER).load()
    assert outcome(contested=True, chosen=(Target(order="5001"),)) == ASKS
    assert outcome(contested=True, chosen=(Target(order="5001", charge="ch_5001"),)) == {"ch_5001": 25550}


@pytest.mark.parametrize(
    "references",
    [{"mentions": (said("tuner"), said("toaster"))}, {"mentions": (said("tuner"),), "topic": "subscription"}],
)
def test_the_model_cannot_drop_half_of_a_request(shop, references):
    shop.plan().order().load()
    assert outcome(wanted("tuner"), **references) == ASKS


def test_keeping_one_of_three_leaves_a_choice(shop):
    shop.order("5001", TUNER, CABLES).load()
    assert outcome(kept=(said("cable", quantity=1),), some_items=True) == ASKS


def test_an_item_of_an_order_that_was_charged_twice_is_not_taken_for_the_duplicate(shop):
    shop.order("5001", GUITAR, TUNER).charge("ch_again", 25550, 5.99, order="5001").load()
    assert outcome(numbers=("5001",)) == {"ch_again": 25550}
    assert outcome(mentions=(said("tuner"),)) == ASKS
    assert outcome(wanted("tuner"), numbers=("5001",)) == ASKS
    assert outcome(mentions=(said("tuner"),), about_goods=True) == {"ch_5001": 1550, "ch_again": 25550}


@pytest.mark.parametrize(
    ("thing", "expected"),
    [
        (wanted("shiny black one", quantity=1), {"ch_5001": 1800}),
        (wanted("one", details="black", quantity=1), {"ch_5001": 1800}),
        (wanted("one", details="should have been black", quantity=1), ASKS),
        (wanted("one", details="is not black", quantity=1), ASKS),
        (wanted("black red one", quantity=1), ASKS),
    ],
)
def test_one_option_tells_like_things_apart(shop, thing, expected):
    shop.order("5001", TUNER, BLACK_TUNER, GUITAR).load()
    assert outcome(marked(Fate.BATCH, "tuners", quantity=2), thing, some_items=True) == expected


def test_a_things_own_order_number_places_it(shop):
    shop.order("5001", TUNER, GUITAR).order("5002", BLACK_TUNER, CABLES).load()
    thing = wanted("tuner", details="5002", numbers=("5002",))
    assert outcome(thing, some_items=True) == {"ch_5002": 1800}


def test_a_piece_stands_for_its_product(shop):
    shop.order("5001", TUNER, GUITAR | {"name": "Bicycle"}).load()
    assert outcome(wanted("bike frame"), some_items=True) == {"ch_5001": 24000}
    assert outcome(wanted("bike pump"), some_items=True) == ASKS
    assert outcome(wanted("tuner"), wanted("hinge"), some_items=True) == {"ch_5001": 1550}
    assert outcome(wanted("tuner"), wanted("fan"), mentions=(said("tuner"), said("fan"))) == ASKS


def test_the_model_need_not_know_which_of_two_to_object_to_a_whole_order(shop):
    shop.order("5001", TUNER, BLACK_TUNER, GUITAR).load()
    assert outcome(numbers=("5001",)) == {"ch_5001": 27350}
    assert outcome(wanted("tuner"), numbers=("5001",)) == ASKS


def test_the_model_must_say_what_a_request_keeps(shop):
    shop.order().load()
    references = {"mentions": (said("tuner"),), "tangled": True, "may_spare": True}
    assert outcome(wanted("tuner"), **references) == ASKS
    assert outcome(wanted("tuner"), marked(Fate.SPARED, "guitar"), **references) == {"ch_5001": 1550}


def test_an_item_that_is_marked_twice_is_as_sure_as_its_surer_mark(shop):
    shop.order().load()
    references = {"mentions": (said("tuner"),), "tangled": True}
    assert outcome(wanted("tuner", 0.75), **references) == ASKS
    assert outcome(wanted("tuner", 0.75), wanted("tuner"), **references) == {"ch_5001": 1550}


def test_another_order_may_be_all_that_is_spared(shop):
    shop.order().order("5002", CABLES).load()
    whole, references = marked(Fate.WHOLE, "order", numbers=("5001",)), {"numbers": ("5001",), "may_spare": True}
    assert outcome(whole, **references) == ASKS
    assert outcome(whole, marked(Fate.SPARED, "order", numbers=("5002",)), **references) == {"ch_5001": 28250}


def test_a_plan_that_is_only_in_the_story_is_not_half_of_a_request(shop):
    shop.plan().order().load()
    mentions = said("tuner"), said("subscription", Role.BOUGHT)
    assert outcome(wanted("tuner"), mentions=mentions, topic="subscription") == {"ch_5001": 1550}
