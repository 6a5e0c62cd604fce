"""Each row of the default policy, on either side of its edge."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.contracts import CustomerConstraint, Intent, Limit, Target
from agents.refunds.contracts import DEFAULT_POLICY, RefundsBrief, RefundsRequest, Rule
from agents.refunds.policy import apply_policy
from ledger.items import Item, units
from ledger.queries import read_account
from tests.shop import CABLES, GUITAR, NOW, TUNER, Shop

pytestmark = pytest.mark.django_db
REFUND, DUPLICATE, QUESTION = Intent.REFUND_REQUEST, Intent.DUPLICATE_CHARGE, Intent.CHARGE_QUESTION
ONE_CABLE = CABLES | {"quantity": 1}


def request(charge, intent=REFUND, items=(), id="r", **fields):
    target = Target(charge=charge, items=tuple(Item(**item) for item in items))
    return RefundsRequest(id=id, intent=intent, asked_at=NOW, targets=(target,), **fields)


def rulings(*requests, limit=None):
    constraints = (CustomerConstraint(id="c", limit=limit),) if limit else ()
    brief = RefundsBrief(
        reason="test", customer_id="alice", requests=requests, constraints=constraints, policy=DEFAULT_POLICY
    )
    return apply_policy(brief, read_account("alice"))


def twice(shop, *, hours=1, days=6, amount=24000):
    return shop.order("5001", GUITAR, delivered=days - 2, paid=amount).charge(
        "again", amount, days - hours / 24, order="5001"
    )


CASES = {
    "disputed": (lambda s: twice(s).change("charges", "again", disputed=True), request("again"), Rule.DISPUTED, None),
    "failed": (
        lambda s: s.plan().change("charges", "sub_2", status="failed"),
        request("sub_2"),
        Rule.NEVER_SUCCEEDED,
        None,
    ),
    "refund pending": (
        lambda s: s.plan().refund("sub_2", 2900, "pending"),
        request("sub_2"),
        Rule.ALREADY_REFUNDED,
        None,
    ),
    "refund failed": (
        lambda s: s.plan().refund("sub_2", 2900, "failed"),
        request("sub_2"),
        Rule.RECENT_SUBSCRIPTION_CHARGE,
        2900,
    ),
    "duplicate at 24 hours": (lambda s: twice(s, hours=24), request("again", DUPLICATE), Rule.DUPLICATE, 24000),
    "repeat at 25 hours": (lambda s: twice(s, hours=25), request("again", DUPLICATE), Rule.NOT_ASKED, None),
    "the earlier twin": (twice, request("ch_5001", DUPLICATE), Rule.NOT_ASKED, None),
    "two halves": (lambda s: twice(s, amount=12000), request("again", DUPLICATE), Rule.NOT_ASKED, None),
    "earlier twin given back": (
        lambda s: twice(s).refund("ch_5001", 24000),
        request("again", DUPLICATE),
        Rule.NOT_ASKED,
        None,
    ),
    "goods returned, duplicate owed": (
        lambda s: twice(s).refund("ch_5001", 24000, items=[GUITAR]),
        request("again", DUPLICATE),
        Rule.DUPLICATE,
        24000,
    ),
    "third of a chain": (
        lambda s: twice(s, hours=19).charge("third", 24000, 6 - 38 / 24, order="5001").refund("again", 24000),
        request("third", DUPLICATE),
        Rule.DUPLICATE,
        24000,
    ),
    "price unknown": (
        lambda s: twice(s).change("orders", "5001", items=[]),
        request("again", DUPLICATE),
        Rule.PART_PAYMENT,
        None,
    ),
    "duplicate only asked about": (twice, request("again", QUESTION), Rule.NOT_ASKED, None),
    "duplicate at 120 days": (lambda s: twice(s, days=120), request("again", DUPLICATE), Rule.DUPLICATE, 24000),
    "duplicate at 121 days": (lambda s: twice(s, days=121), request("again", DUPLICATE), Rule.OLD_MISTAKE, None),
    "after cancelling": (
        lambda s: s.plan(charged=[100], cancelled=101),
        request("sub_1", QUESTION),
        Rule.AFTER_CANCELLING,
        2900,
    ),
    "long after cancelling": (lambda s: s.plan(charged=[121], cancelled=130), request("sub_1"), Rule.OLD_MISTAKE, None),
    "before cancelling": (lambda s: s.plan(cancelled=2), request("sub_2", QUESTION), Rule.NOT_ASKED, None),
    "plan at 14 days": (lambda s: s.plan(charged=[14]), request("sub_1"), Rule.RECENT_SUBSCRIPTION_CHARGE, 2900),
    "plan past 14 days": (lambda s: s.plan(charged=[14.01]), request("sub_1"), Rule.SUBSCRIPTION_WINDOW_PASSED, None),
    "goods at 30 days": (lambda s: s.order(delivered=30), request("ch_5001"), Rule.RETURN, 28250),
    "goods past 30 days": (lambda s: s.order(delivered=30.01), request("ch_5001"), Rule.GOODS_WINDOW_PASSED, None),
    "not delivered": (lambda s: s.order(delivered=None), request("ch_5001"), Rule.NOT_DELIVERED, None),
    "items": (Shop.order, request("ch_5001", items=[TUNER, ONE_CABLE]), Rule.RETURN, 2450),
    "item at a discount": (lambda s: s.order(paid=14125), request("ch_5001", items=[TUNER]), Rule.RETURN, 775),
    "item without postage": (lambda s: s.order(paid=29000), request("ch_5001", items=[TUNER]), Rule.RETURN, 1550),
    "order with postage": (lambda s: s.order(paid=29000), request("ch_5001"), Rule.RETURN, 29000),
    "the rest of an order": (lambda s: s.order().refund("ch_5001", 250), request("ch_5001"), Rule.RETURN, 28000),
    "item after a bare refund": (
        lambda s: s.order().refund("ch_5001", 250),
        request("ch_5001", items=[TUNER]),
        Rule.UNITEMISED_REFUND,
        None,
    ),
    "same item again": (
        lambda s: s.order().refund("ch_5001", 900, items=[ONE_CABLE]),
        request("ch_5001", items=[ONE_CABLE]),
        Rule.ALREADY_REFUNDED,
        None,
    ),
    "a further one": (
        lambda s: s.order().refund("ch_5001", 900, items=[ONE_CABLE]),
        request("ch_5001", items=[ONE_CABLE], further=True),
        Rule.RETURN,
        900,
    ),
    "asks for more": (Shop.order, request("ch_5001", items=[TUNER], asked_minor=9900), Rule.RETURN, 1550),
    "asks for less": (Shop.order, request("ch_5001", asked_minor=1000), Rule.OTHER_AMOUNT, None),
    "paid in parts": (
        lambda s: s.order(paid=20000).charge("rest", 8250, 5, order="5001"),
        request("ch_5001"),
        Rule.PART_PAYMENT,
        None,
    ),
    "a charge for nothing known": (lambda s: s.charge("ch", 500, 1), request("ch"), Rule.NO_RULE, None),
}


@pytest.mark.parametrize("name", CASES)
def test_the_policy(shop, name):
    set_up, asked, rule, amount = CASES[name]
    set_up(shop).load()
    [ruling] = rulings(asked)
    assert (ruling.rule, ruling.proposal and ruling.proposal.amount_minor) == (rule, amount)


@pytest.mark.parametrize(("limit", "rule"), [(Limit.NO_REFUND, Rule.NOT_WANTED), (Limit.PERSON_DECIDES, Rule.DISPUTED)])
def test_a_constraint_stops_a_refund_that_is_due(shop, limit, rule):
    twice(shop).load()
    [ruling] = rulings(request("again", DUPLICATE), limit=limit)
    assert (ruling.rule, ruling.proposal) == (rule, None)


baskets = st.lists(st.sampled_from([GUITAR, TUNER, CABLES, ONE_CABLE]), max_size=3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(paid=st.integers(1, 40000), asks=st.lists(st.tuples(baskets, st.booleans()), min_size=1, max_size=6))
def test_no_series_of_requests_gets_back_more_than_was_paid_or_an_item_twice(paid, asks):
    Shop().order(paid=paid).load()
    asked = [request("ch_5001", items=items, further=further, id=str(n)) for n, (items, further) in enumerate(asks)]
    proposals = [ruling.proposal for ruling in rulings(*asked) if ruling.proposal]
    assert all(proposal.amount_minor > 0 for proposal in proposals)
    assert sum(proposal.amount_minor for proposal in proposals) <= paid
    assert units(item for p in proposals for item in p.items) <= units(Item(**item) for item in (GUITAR, TUNER, CABLES))
