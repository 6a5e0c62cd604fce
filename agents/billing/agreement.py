"""Two opinions on what a refund is for: grammar's, and the tuned model's. Where they differ, the customer is asked."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from agents.billing.baskets import line_targets
from agents.billing.contracts import Gap, Unsure
from agents.billing.items import is_a_coincidence, lines_named, lines_of
from agents.billing.names import may_be_a_piece, products_in
from agents.billing.placing import AN_ORDER, Placed, Stock, Unit, stock_of
from agents.billing.purchases import among, named_in_passing, plans_named, speaks_of_a_plan
from agents.billing.wishes import ALL_OF_IT, Wishes, is_the_rest
from agents.contracts import ASKED_FOR, Fate, References, Role, Target
from agents.irregularities import original_of
from agents.language.words import stems
from ledger.items import units

# The confidence at which the model can object to grammar's answer, at which it can fill a gap in it where the
# clauses lean its way, and at which it can do so by itself.
HEEDED, FIRM, CERTAIN = 0.5, 0.8, 0.97


def agreed_targets(by_grammar: Callable[[References], list[Target]], wishes: Wishes) -> list[Target]:
    """Empty when the customer keeps every item."""
    references = wishes.references
    if not references.things or references.picked_exactly or references.part_only:
        return by_grammar(references)
    try:
        first = by_grammar(references)
    except Unsure as doubt:
        if doubt.gap != Gap.NO_SUCH_RECORD and not references.chosen and wishes.targets and _is_firm(wishes):
            with suppress(Unsure):
                # Constraints and duplicates count as they do when the customer picks from a list.
                second = by_grammar(references.but(chosen=tuple(wishes.targets), every_order=False))
                if _agrees_with(second, wishes):
                    return second
        raise
    is_only_offered = references.unconfirmed and bool(first)  # An offer is a question already.
    if _is_borne_out(first, wishes) or (is_only_offered and not wishes.targets):
        return first
    raise _question(first, wishes)


def _question(first: list[Target], wishes: Wishes) -> Unsure:
    """Either opinion may be the right one, so the customer can pick either."""
    if not all(target.order for target in (*first, *wishes.targets)):
        return Unsure(Gap.SEVERAL_RECORDS, list(dict.fromkeys([*first, *wishes.targets])))
    if len(first) == len(wishes.targets) == 1:
        return Unsure(Gap.SEVERAL_ITEMS, [*first, *wishes.targets])
    lines = lines_of(among(wishes.purchases, first)) + [line for one in wishes.things for line in one.lines]
    return Unsure(Gap.NO_SUCH_ITEM, line_targets(list(dict.fromkeys(reversed(lines)))[::-1]) or first)


def _is_firm(wishes: Wishes) -> bool:
    """Whether the model is sure of each thing, has overlooked none, and agrees with a count such as "both"."""
    lines, goods = lines_of(wishes.purchases), _goods_in(wishes.targets, wishes)
    roles = {
        (line.item.name, mention.role)
        for mention in wishes.references.mentions
        for line in lines_named(mention, lines)
        if not is_a_coincidence(mention, line)
    }
    overlooked = {name for name, _ in roles} - {name for one in wishes.things for name in one.products}
    if overlooked or wishes.references.things_missing or _passes_over_a_request(wishes):
        return False
    said = wishes.references
    if said.tangled and said.may_spare and not wishes.of(Fate.SPARED):
        return False  # The request itself speaks of keeping, and the model has not said what.
    if wishes.of(Fate.WHOLE):
        is_counted = _is_plainly_whole(wishes, roles)
    else:
        plans = sum(not target.order for target in wishes.targets)
        is_counted = said.count in (None, goods.total() + plans, len(goods) + plans)
    return is_counted and all(
        one.thing.confidence >= _needed_for(one, {role for name, role in roles if name in one.products}, wishes)
        for one in wishes.things
    )


def _passes_over_a_request(wishes: Wishes) -> bool:
    """Grammar saw an order, a plan or an unknown product in it, and the model marked none."""
    said, marked = wishes.references, {word for one in wishes.things for word in stems(one.mention.words)}
    asked = [mention for mention in said.mentions if mention.role == Role.ASKED]
    unmarked = [mention for mention in asked if mention.definite and marked.isdisjoint(stems(mention.words))]
    lines = lines_of(wishes.purchases)
    goods = (mention for mention in unmarked if products_in(stems(mention.words)) or may_be_a_piece(mention.words))
    is_unknown = not all(lines_named(mention, lines) for mention in goods)
    roles = {mention.role for mention in said.mentions if speaks_of_a_plan(mention, wishes.purchases)}
    is_in_the_story = bool(roles) and roles <= {Role.BOUGHT, Role.PRAISED}
    of_a_plan = (said.topic == "subscription" and not is_in_the_story) or plans_named(wishes.purchases, unmarked)
    lacks_the_plan = of_a_plan and all(target.order for target in wishes.targets)
    return bool(is_unknown or lacks_the_plan or named_in_passing(wishes.purchases, said))


def _is_plainly_whole(wishes: Wishes, roles: set[tuple[str, Role]]) -> bool:
    """A plain "refund the order" may be a loose way to ask for a part of it."""
    said, wholes = wishes.references, wishes.of(Fate.WHOLE)
    spoken_of = {name for name, role in roles if role != Role.PRAISED}
    unasked = {name for one in wishes.of(Fate.WANTED) for name in one.products if (name, Role.ASKED) not in roles}
    if unasked and any(is_the_rest(one.mention) for one in wholes) and not wishes.of(Fate.SPARED):
        return False  # "The lamp is dented, so refund the rest" may leave the lamp out.
    if said.last_discussed and any(one.products & spoken_of for one in wishes.of(Fate.SPARED)):
        return False  # It may be what was asked for before, as the lamp is in "never mind the lamp, refund it all".
    if said.whole_order or any(is_the_rest(one.mention) for one in wholes):
        return True
    spares_an_order = any(one.thing.numbers and one.thing.confidence >= CERTAIN for one in wishes.of(Fate.SPARED))
    may_spare = said.may_spare and not spares_an_order
    may_be_a_part = said.some_items or said.just_one or said.tangled or may_spare or spoken_of
    return not may_be_a_part and not wishes.of(Fate.WANTED, Fate.BATCH)


def _needed_for(one: Placed, roles: set[Role], wishes: Wishes) -> float:
    """The confidence that a thing needs, given how its clauses speak of it."""
    is_at_fault = not roles.isdisjoint((Role.ASKED, Role.FAULTY))
    if one.fate == Fate.WANTED:
        return FIRM if is_at_fault and Role.PRAISED not in roles else CERTAIN
    if one.fate in ASKED_FOR:
        return FIRM
    if not one.lines:
        return 0
    is_told_apart = any(one.products & other.products for other in wishes.of(Fate.WANTED))
    names_nothing = not wishes.references.name_items and not wishes.references.count
    if one.fate == Fate.SPARED and roles == {Role.FAULTY} and names_nothing and not is_told_apart:
        return math.inf  # Only the customer can say which of "the iron scorched the shirt" goes back.
    return HEEDED if roles == {Role.PRAISED} else CERTAIN if Role.FAULTY in roles and one.fate == Fate.SPARED else FIRM


def _is_borne_out(first: list[Target], wishes: Wishes) -> bool:
    goods = _goods_in(first, wishes)
    if not first:
        return all(one.thing.confidence < HEEDED for one in wishes.of(*ASKED_FOR))
    if not goods and all(target.order for target in first):
        return all(one.thing.confidence < FIRM for one in wishes.of(Fate.WANTED) if one.lines)  # A duplicate alone.
    if wishes.targets and all(one.thing.confidence >= HEEDED for one in wishes.of(*ASKED_FOR)):
        return _agrees_with(first, wishes)
    if len(wishes.purchases) <= 1 and len({line.item.times(1) for line in lines_of(wishes.purchases)}) <= 1:
        return True  # There is nothing else that could be meant.
    if _holds_more_than_is_marked(goods, wishes):
        return False
    return not any(_objects(one, first, goods, wishes) for one in wishes.things)


def _holds_more_than_is_marked(goods: Stock, wishes: Wishes) -> bool:
    """The model may be unsure which of two lamps is meant, and yet sure that only a lamp is."""
    wanted = wishes.of(Fate.WANTED)
    is_sure = all(one.lines and one.thing.confidence >= FIRM for one in wanted)
    if not (wanted and is_sure) or wishes.of(Fate.WHOLE) or wishes.references.things_missing:
        return False
    return not {unit.item.name for unit in goods} <= {name for one in wanted for name in one.products}


def _objects(one: Placed, first: list[Target], goods: Stock, wishes: Wishes) -> bool:
    """Whether this thing, taken alone, speaks against grammar's answer."""
    confidence, wanted = one.thing.confidence, wishes.of(Fate.WANTED)
    if confidence < HEEDED:
        return False
    if one.fate == Fate.WANTED and one.lines:
        points_back = wishes.references.last_discussed and one.is_a_stand_in
        return not one.stock & goods or (len(one.products) > 1 and not points_back)
    if one.fate == Fate.WANTED:  # It fits nothing, so it may be an item that the answer lacks.
        is_all_explained = bool(goods) and all(any(unit in other.stock for other in wanted) for unit in goods)
        return is_all_explained and confidence >= FIRM and not (one.is_a_stand_in or may_be_a_piece(one.mention.words))
    if one.fate == Fate.SPARED:
        is_outvoted = any(other.stock & one.stock and other.thing.confidence > confidence for other in wanted)
        return bool(one.lines) and one.stock <= goods and not is_outvoted
    if one.fate == Fate.WHOLE and is_the_rest(one.mention):  # Of what, if nothing is kept and nothing has gone back?
        charges = [wishes.account.charges[target.charge] for target in first if target.charge]
        is_all = not any(target.items for target in first) and not any(charge.givebacks for charge in charges)
        return bool(goods) and is_all and not wishes.of(Fate.SPARED, Fate.WANTED)
    if one.fate == Fate.WHOLE:
        if AN_ORDER.search(one.mention.words) and not any(target.order for target in first):
            return not plans_named(wishes.purchases, [one.mention])
        is_a_part = all(target.items for target in first)
        is_narrowed = wishes.of(Fate.WANTED) and not ALL_OF_IT.search(one.mention.words)
        return is_a_part and not (is_narrowed or wishes.of(Fate.SPARED) or wishes.references.last_discussed)
    return one.fate == Fate.PLAN_CHARGE and confidence >= FIRM and all(target.order for target in first)


def _agrees_with(targets: list[Target], wishes: Wishes) -> bool:
    plans, others = ({target.charge for target in own if target.subscription} for own in (targets, wishes.targets))
    refunded = _refunded(wishes)
    return plans == others and _goods_in(targets, wishes) - refunded == _goods_in(wishes.targets, wishes) - refunded


def _refunded(wishes: Wishes) -> Stock:
    """Lines that have gone back in full. To ask for the order, or for the rest of it, then comes to the same."""
    gone: Stock = Counter()
    for charge in wishes.account.charges.values():
        items = units(item for back in charge.givebacks if back.status != "reserved" for item in back.items)
        gone += Counter({Unit(str(charge.order), item): count for item, count in items.items()})
    held = stock_of(lines_of(wishes.purchases))
    return Counter({unit: count for unit, count in gone.items() if count >= held[unit]})


def _goods_in(targets: list[Target], wishes: Wishes) -> Stock:
    goods: Stock = Counter()
    for target in targets:
        charge = wishes.account.charges.get(target.charge or "")
        if target.order and not (charge and original_of(charge, wishes.account)):
            items = units(target.items or wishes.account.orders[target.order].items)
            goods |= Counter({Unit(target.order, item): count for item, count in items.items()})
    return goods
