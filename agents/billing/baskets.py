"""A basket: the items that a refund is for, by order."""

from collections import Counter, defaultdict

from agents.billing.items import Line
from agents.contracts import Mention, Target
from ledger.items import Item, as_items, units

Basket = dict[str, Counter[Item]]  # Items by order id.
Matches = list[tuple[Mention, list[Line]]]


def as_targets(basket: Basket) -> list[Target]:
    return [Target(order=order_id, items=as_items(items)) for order_id, items in basket.items()]


def line_targets(lines: list[Line]) -> list[Target]:
    return [Target(order=line.order.id, items=(line.item,)) for line in lines]


def merged(targets: list[Target]) -> Basket:
    basket: Basket = defaultdict(Counter)
    for target in targets:
        basket[str(target.order)] |= units(target.items)
    return dict(basket)


def whole_orders(lines: list[Line]) -> Basket:
    return {line.order.id: units(line.order.items) for line in lines}


def sizes(basket: Basket) -> tuple[int, int]:
    """In lines, and in units."""
    return sum(map(len, basket.values())), sum(items.total() for items in basket.values())


def is_within(target: Target, basket: Basket) -> bool:
    return units(target.items).keys() <= basket.get(str(target.order), Counter()).keys()
