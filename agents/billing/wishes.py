"""What the marked things add up to: the tuned model's opinion on what a refund is for."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from agents.billing.contracts import Unsure
from agents.billing.items import lines_named, lines_of, may_be_counted
from agents.billing.placing import AN_ORDER, Placed, Stock, placed, stock_of
from agents.billing.purchases import Purchase, among, described, named, plans_named, target_of, the_one
from agents.billing.refundable import charges_meant
from agents.contracts import CustomerConstraint, Fate, Limit, Mention, References, Target, Thing
from ledger.items import as_items
from ledger.records import Account

_ANOTHER = re.compile(r"\b(other|another|second)\b")
_WHAT_IS_LEFT = re.compile(r"\b(others?|rest|remainder|remaining|left|else|whatever)\b")
ALL_OF_IT = re.compile(r"\b(whole|entire|full|complete|everything|lot)\b")


class Unsettled(Exception):
    """The things can be read in more than one way, or in none."""


@dataclass(frozen=True)
class Wishes:
    account: Account
    purchases: list[Purchase]
    references: References
    constraints: tuple[CustomerConstraint, ...]

    @cached_property
    def things(self) -> list[Placed]:
        """Each with the lines that it may be, in the light of the rest of the message."""
        things = placed(self.references.things, lines_of(self.purchases), self._given)
        things = [one.preferring(self._numbered(one.thing)) for one in things]
        for orders in (self._given, _ids(self._pool)):
            things = [one.preferring(orders) for one in things]
        return [self._singled_out(one, things) if one.fate == Fate.WANTED else one for one in things]

    def of(self, *fates: Fate) -> list[Placed]:
        return [one for one in self.things if one.fate in fates]

    @cached_property
    def targets(self) -> list[Target]:
        """Empty if it has no opinion."""
        try:
            goods = self._goods()
            self._require_it_allowed(goods)
            charges = [target for one in self.of(Fate.PLAN_CHARGE) for target in self._charges(one.thing)]
            holders = among(self.purchases, [Target(order=unit.order) for unit in goods])
            if holders and not charges:
                described(holders, References(periods=self.references.periods), must_fit=True)
        except (Unsettled, Unsure):
            return []
        baskets = {
            p.target: Counter({u.item: n for u, n in goods.items() if u.order == p.target.order}) for p in holders
        }
        return [*(order.but(items=as_items(items)) for order, items in baskets.items()), *dict.fromkeys(charges)]

    @cached_property
    def _pool(self) -> list[Purchase]:
        return among(self.purchases, self.references.offered) or self.purchases

    @cached_property
    def _given(self) -> set[str]:
        """The orders whose numbers the request holds, less any that it rules out."""
        spared = (x for x in self.references.things if x.fate == Fate.SPARED and not is_the_rest(x.mention))
        return _ids(named(self.purchases, self.references)).difference(*map(self._numbered, spared))

    def _numbered(self, thing: Thing) -> set[str]:
        return _ids(named(self.purchases, References(possible_numbers=thing.numbers)))

    def _singled_out(self, one: Placed, things: list[Placed]) -> Placed:
        for other in things:
            if other.fate == Fate.LANDMARK:
                one = one.preferring(other.orders)
            elif other.fate == Fate.SPARED and other.stock.total() == 1:
                one = one.without(other.lines)
        if self.references.about_goods:
            one = one.preferring({line.order.id for line in one.lines if line.order.status == "delivered"})
        holders = [purchase for purchase in self.purchases if purchase.target.order in one.orders]
        return one.preferring(self._of_the_time(holders))

    def _of_the_time(self, purchases: list[Purchase]) -> set[str]:
        when = References(periods=self.references.periods, position=self.references.position)
        return _ids(described(purchases, when, must_fit=False))

    def _goods(self) -> Stock:
        wanted, wholes = self._wanted(), [one.thing for one in self.of(Fate.WHOLE)]
        orders = {order for thing in wholes for order in self._orders_of(thing)}
        whole = stock_of([line for line in lines_of(self.purchases) if line.order.id in orders])
        for one in self.of(Fate.SPARED) if orders else ():
            whole -= _spared(one.preferring(orders), orders)
        for thing in wholes:
            self._require_it_whole(thing.mention, whole, wanted)
        goods = wanted | whole
        if not self._given <= {unit.order for unit in goods}:
            raise Unsettled
        return goods

    def _require_it_allowed(self, goods: Stock) -> None:
        """A constraint may come from a message that the model did not read with this one."""
        lines, spared = lines_of(self.purchases), self.of(Fate.SPARED)
        for constraint in self.constraints:
            stocks = [stock_of(lines_named(mention, lines)) for mention in constraint.mentions]
            if constraint.limit == Limit.ONLY_ITEMS and all(stocks) and goods.keys() - set().union(*stocks):
                raise Unsettled
            for stock in stocks if constraint.limit == Limit.KEEP_ITEMS else ():
                may_go = stock & goods if stock else self.of(Fate.WHOLE)
                if may_go and not any(one.stock & stock if stock else one.lines for one in spared):
                    raise Unsettled

    def _wanted(self) -> Stock:
        """Two phrases for one line are the same thing again, unless the second says "the other"."""
        total: Stock = Counter()
        others: Stock = Counter()
        for one in self.of(Fate.WANTED):
            own, is_another = self._how_many(one), _ANOTHER.search(one.mention.words)
            may_add = own & total and own + total <= one.stock
            if may_add and is_another and not own & others:
                total += own
            elif (may_add and not one.thing.refers_back) or any(total[u] not in (0, n) for u, n in own.items()):
                raise Unsettled
            else:
                total |= own
            others |= own if is_another else Counter()
        for one in self.of(Fate.SPARED):
            if one.stock & total and (one.stock - total).total() < (one.mention.quantity or 1):
                raise Unsettled
        return total

    def _how_many(self, one: Placed) -> Stock:
        stock, count = one.stock, one.mention.quantity
        if stock.total() == (count or 1):
            return stock
        is_a_share = any(other.stock and other.stock <= stock for other in self.of(Fate.SPARED, Fate.BATCH))
        if one.mention.plural and not count:
            has_a_figure = any(may_be_counted(one.mention, line) for line in one.lines)
            if len(one.orders) != 1 or is_a_share or has_a_figure or self.references.just_one:
                raise Unsettled
            return stock
        # "The rice" may be one bag of it, or all three.
        is_counted = count or is_a_share or self.references.count == 1 or _ANOTHER.search(one.mention.words)
        if len(stock) != 1 or not is_counted or (count or 1) > stock.total():
            raise Unsettled
        return Counter(dict.fromkeys(stock, count or 1))

    def _orders_of(self, whole: Thing) -> set[str]:
        """By its number, by a thing that is in it, or as the only one that the message can mean."""
        references = self.references
        if own := self._numbered(whole):
            return own
        if _ANOTHER.search(whole.mention.words) and AN_ORDER.search(whole.mention.words):
            ruled_out = [one.orders | self._numbered(one.thing) for one in self.of(Fate.SPARED)]
            return _the_only(_ids(self.purchases).difference(*ruled_out) if any(ruled_out) else set())
        if landmarks := [one.orders for one in self.of(Fate.LANDMARK)]:
            shared = set.intersection(*landmarks)
            return _the_only(shared) if shared else set().union(*map(_the_only, landmarks))
        if self._given:
            return self._given if references.every_order or references.plural else _the_only(self._given)
        holders = [one.orders for one in self.of(Fate.WANTED) or self.of(Fate.SPARED) if one.lines]
        if holders and not references.every_order:
            return _the_only(set.intersection(*holders, self._of_the_time([p for p in self._pool if p.order])))
        meant = the_one(described(self._pool, references, must_fit=True), references)
        if not all(purchase.order for purchase in meant):
            raise Unsettled
        return _ids(meant)

    def _require_it_whole(self, mention: Mention, whole: Stock, wanted: Stock) -> None:
        is_a_rest, is_an_order = is_the_rest(mention), AN_ORDER.search(mention.words)
        # "The lamp is broken, so refund the order" may mean the lamp.
        may_be_less = wanted & whole and wanted != whole and not (is_a_rest or ALL_OF_IT.search(mention.words))
        spares_unknown = (self.references.may_spare or is_a_rest) and not self.of(Fate.SPARED, Fate.WANTED)
        if not whole or may_be_less or spares_unknown:
            raise Unsettled
        rest = whole - wanted if is_a_rest else whole
        counts = (len({unit.order for unit in whole}),) if is_an_order else (rest.total(), len(rest))
        is_one = mention.words in ("other", "other one", "other thing", "other item")
        if (1 if is_one else mention.quantity) not in (None, *counts):
            raise Unsettled

    def _charges(self, thing: Thing) -> list[Target]:
        said = self.references
        if said.numbers or said.every_order or thing.mention.plural or (said.amounts and not thing.amounts):
            raise Unsettled
        if not (said.topic == "subscription" or thing.amounts or plans_named(self.purchases, [thing.mention])):
            raise Unsettled  # "My payment" may be for goods.
        said = said.but(topic="subscription", mentions=(thing.mention,), amounts=thing.amounts)
        charges = self._plan_charges(said)
        if self.of(Fate.WANTED, Fate.WHOLE) and charges != self._plan_charges(said.but(periods=(), position=None)):
            raise Unsettled  # The date may be that of the goods.
        return charges

    def _plan_charges(self, said: References) -> list[Target]:
        plans = the_one(described([p for p in self.purchases if p.subscription], said, must_fit=True), said)
        return [target_of(charge) for plan in plans for charge in charges_meant(plan, self.account)]


def is_the_rest(mention: Mention) -> bool:
    """As "the other two" is, and "my other order" is not."""
    is_another_order = _ANOTHER.search(mention.words) and AN_ORDER.search(mention.words)
    return bool(_WHAT_IS_LEFT.search(f"{mention.words} {mention.details}")) and not is_another_order


def _spared(one: Placed, orders: set[str]) -> Stock:
    count = one.mention.quantity
    if not (one.lines or one.thing.numbers or AN_ORDER.search(one.mention.words)):
        raise Unsettled  # It may be another name for something in the order.
    if not one.orders & orders or one.stock.total() in (1, count) or (one.mention.plural and not count):
        return one.stock
    if len(one.stock) > 1 or not count:
        raise Unsettled
    return Counter(dict.fromkeys(one.stock, count))


def _ids(purchases: list[Purchase]) -> set[str]:
    return {purchase.order.id for purchase in purchases if purchase.order}


def _the_only(orders: set[str]) -> set[str]:
    if len(orders) != 1:
        raise Unsettled
    return orders
