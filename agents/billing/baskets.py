"""Which items of which orders a refund is for. Wherever that could be read two ways, this raises `Unsure`."""

from collections import Counter, defaultdict

from agents.billing.contracts import MAX_CANDIDATES, Gap, Unsure
from agents.billing.items import Line, lines_named, lines_of, lines_priced, quantity_meant, told_apart
from agents.billing.purchases import Purchase, among, described, is_amount, plans_named
from agents.contracts import Mention, References, Role, Target
from ledger.items import Item, as_items, units

Basket = dict[str, Counter[Item]]  # Items by order id.
Matches = list[tuple[Mention, list[Line]]]


def picked(references: References) -> Basket:
    """The items that the customer chose from a list."""
    return _merged([target for target in references.chosen if target.items])


def named(pool: list[Purchase], mentions: list[Mention], references: References) -> Basket:
    """The items named in the request itself; failing that, those complained of; failing that, any mentioned."""
    lines = lines_of(pool)
    if not lines:
        return {}
    if by_detail := _picked_by_detail(lines, references):
        return by_detail
    if references.just_one:
        mentions = [mention.but(quantity=1, plural=False) for mention in mentions]
    matches = [(m, _lines_meant(m, lines, pool, references)) for m in mentions if m.role != Role.PRAISED]
    if (references.count or 0) > 1 and [len(fitting) for _, fitting in matches if fitting] == [references.count]:
        matches = [(m.but(plural=True, quantity=references.count), fitting) for m, fitting in matches]  # "Refund both."
    for roles in ([Role.ASKED], [Role.FAULTY], [Role.MENTIONED, Role.BOUGHT]):
        found = [(mention, fitting) for mention, fitting in matches if fitting and mention.role in roles]
        lost = any(mention.definite and not fitting and mention.role in roles for mention, fitting in matches)
        if (lost and _is_a_doubt(roles[0], matches, lines, references)) or (
            references.tangled and found and len(lines) > 1
        ):
            raise Unsure(Gap.NO_SUCH_ITEM, _line_targets(lines) if len(pool) == 1 else [p.target for p in pool])
        if found:
            return _confirmed(_settled(found), roles[0], matches, references)
    return {}


def implied(meant: list[Purchase], references: References, *, has_exceptions: bool) -> Basket:
    """With no item named: the one that a price points at, or those last discussed. Empty means the whole order."""
    lines = lines_of(meant)
    may_spare = references.may_spare and not references.chosen
    if (references.whole_order and not may_spare) or sum(line.item.quantity for line in lines) < 2:
        return {}
    totals = [(charge.amount_minor, charge.currency) for purchase in meant for charge in purchase.charges]
    amounts = () if any(is_amount(a, *total) for a in references.amounts for total in totals) else references.amounts
    priced = lines_priced(lines, amounts)
    if references.by_price and len(meant) == 1 and references.topic != "subscription":
        priced = told_apart(lines, Mention(words="", by_price=references.by_price), ())
    if len(priced) > 1:
        raise Unsure(Gap.SEVERAL_ITEMS, _line_targets(priced))
    for line in priced:
        one = any(is_amount(amount, line.item.unit_minor, line.order.currency) for amount in amounts)
        return {line.order.id: units([line.item.times(1) if one else line.item])}
    if discussed := _merged([t for t in references.last_discussed if t.items and t.order == lines[0].order.id]):
        return discussed
    praised = any(m.role == Role.PRAISED and lines_named(m, lines) for m in references.mentions)
    miscounted = len(meant) == 1 and (references.count or 1) not in (1, *_sizes(_whole(lines)))
    just_one = references.just_one and not references.offered
    # "It wobbles, so refund it" may speak of one item, in words that fit none.
    speaks_of_an_order = references.numbers or references.topic or references.chosen or references.offered
    complains = any(mention.role == Role.FAULTY for mention in references.mentions)
    is_vague = complains and references.count == 1 and not speaks_of_an_order
    if references.some_items or may_spare or just_one or is_vague or ((praised or miscounted) and not has_exceptions):
        raise Unsure(Gap.NO_SUCH_ITEM, _line_targets(lines))
    return {}


def kept(meant: list[Purchase], purchases: list[Purchase], mentions: list[Mention], references: References) -> Basket:
    """The items ruled out. One that is nowhere in the account may be another name for an item that is wanted."""
    lines = lines_of(meant)
    basket: Basket = defaultdict(Counter)
    for mention in mentions:
        holders = holding(purchases, [mention])
        # A like item of this order is not meant if another order holds the very thing.
        fitting = lines_named(mention, lines) if not holders or among(meant, [p.target for p in holders]) else []
        lost = bool(lines) and not fitting and not holders and not plans_named(purchases, [mention])
        if lost or (len(fitting) > 1 and not mention.plural):
            if picked(references):
                continue  # The customer has since settled it by choosing from a list.
            raise Unsure(Gap.NO_SUCH_ITEM, _line_targets(lines))
        for line in fitting:
            basket[line.order.id] |= quantity_meant(mention, line)
    return dict(basket)


def holding(pool: list[Purchase], mentions: list[Mention]) -> list[Purchase]:
    """The orders that hold any of these things."""
    lines = lines_of(pool)
    orders = {line.order.id for mention in mentions for line in lines_named(mention, lines)}
    return [purchase for purchase in pool if purchase.order and purchase.order.id in orders]


def as_targets(basket: Basket) -> list[Target]:
    return [Target(order=order_id, items=as_items(items)) for order_id, items in basket.items()]


def _is_a_doubt(role: Role, matches: Matches, lines: list[Line], references: References) -> bool:
    """Whether a thing that fits no line could change what is refunded. "The lid is cracked" of a lone pot cannot."""
    any_found = any(fitting for _, fitting in matches)
    if references.topic == "subscription" and not any_found:
        return False
    if role == Role.FAULTY:
        in_a_list = sum(mention.definite and mention.role == role and mention.listed for mention, _ in matches) > 1
        return (in_a_list or not any_found) and not references.whole_order and len(lines) > 1
    return role == Role.ASKED


def _lines_meant(mention: Mention, lines: list[Line], pool: list[Purchase], references: References) -> list[Line]:
    fitting = lines_named(mention, lines, references.amounts)
    if len(order_ids := {line.order.id for line in fitting}) > 1:
        holders = [p for p in pool if p.target.order in order_ids]
        if references.about_goods:
            holders = [p for p in holders if p.order and p.order.status == "delivered"] or holders
        left = {purchase.target.order for purchase in described(holders, references, must_fit=False)}
        fitting = [line for line in fitting if line.order.id in left]
    return fitting


def _settled(found: Matches) -> Basket:
    """One basket, if each mention fits one line or means all that it fits."""
    targets: list[Target] = []
    ties: list[list[Target]] = []
    for mention, fitting in found:
        options = [Target(order=line.order.id, items=as_items(quantity_meant(mention, line))) for line in fitting]
        all_of_them = mention.plural and mention.quantity in (None, len(fitting))
        is_counted = mention.quantity == sum(line.item.quantity for line in fitting)
        if len(fitting) == 1 or (all_of_them and (is_counted or len({line.order.id for line in fitting}) == 1)):
            targets += options
        else:
            ties.append(options)
    basket = _merged(targets)
    for tie in (tie for tie in ties if not any(_within(option, basket) for option in tie)):
        # Each candidate must be the whole request, which one order's items can be and several orders' cannot.
        whole = [as_targets(_merged([*targets, option])) for option in tie[-MAX_CANDIDATES:]]
        askable = len(ties) == 1 and all(len(candidate) == 1 for candidate in whole)
        raise Unsure(Gap.SEVERAL_ITEMS, [candidate[0] for candidate in whole] if askable else [])
    return basket


def _confirmed(basket: Basket, role: Role, matches: Matches, references: References) -> Basket:
    """The basket, unless the rest of the message suggests that more is meant."""
    lines = [line for _, fitting in matches for line in fitting]
    whole, in_passing = _whole([line for line in lines if line.order.id in basket]), role == Role.MENTIONED
    if references.whole_order and basket != whole:
        # "Everything bar the lamp" and "everything in the order with the lamp" name an item and do not ask for it.
        is_context = role == Role.FAULTY or not any(m.role != Role.BOUGHT and fitting for m, fitting in matches)
        if not is_context or references.may_spare:
            raise Unsure(Gap.SEVERAL_ITEMS, as_targets(whole) + as_targets(basket))
        return whole
    miscounted = references.count not in (None, *_sizes(basket)[in_passing:]) and not references.names_the_order
    may_be_spared = role != Role.ASKED and references.may_spare and (in_passing or _sizes(basket)[1] > 1)
    # A thing that is only mentioned is what is asked for only if a pronoun points back at it.
    points_back = references.count or references.plural or references.just_one or references.by_price
    is_loose = in_passing and basket != whole and not (points_back or references.offered)
    if ((miscounted and not references.last_discussed) or may_be_spared or is_loose) and _sizes(whole)[1] > 1:
        raise Unsure(Gap.NO_SUCH_ITEM, [Target(order=o, items=(i,)) for o in whole for i in as_items(whole[o])])
    left_out = [
        Target(order=fitting[0].order.id, items=as_items(quantity_meant(mention, fitting[0])))
        for mention, fitting in matches
        if fitting and mention.role != Role.BOUGHT and not any(_within(t, basket) for t in _line_targets(fitting))
    ]
    if left_out:
        raise Unsure(Gap.NO_SUCH_ITEM, as_targets(basket) + list(dict.fromkeys(left_out)))
    if references.plural and role != Role.ASKED and basket != whole and _is_one_of_several(basket, lines):
        raise Unsure(Gap.SEVERAL_ITEMS, as_targets(basket) + _line_targets(lines[:1]))
    # "The lamp is broken, refund the order" and a list of things bought could each mean a part or the whole.
    in_passing &= _sizes(basket)[0] > 1 and not references.count
    if in_passing and len(basket) > 1:
        raise Unsure(Gap.SEVERAL_RECORDS, as_targets(basket))
    if role != Role.ASKED and basket != whole and (references.names_the_order or in_passing):
        raise Unsure(Gap.SEVERAL_ITEMS, as_targets(basket) + as_targets(whole))
    return basket


def _whole(lines: list[Line]) -> Basket:
    return {line.order.id: units(line.order.items) for line in lines}


def _sizes(basket: Basket) -> tuple[int, int]:
    """In lines, and in units."""
    return sum(map(len, basket.values())), sum(items.total() for items in basket.values())


def _is_one_of_several(basket: Basket, lines: list[Line]) -> bool:
    return sum(items.total() for items in basket.values()) == 1 and lines[0].item.quantity > 1


def _picked_by_detail(lines: list[Line], references: References) -> Basket:
    """As "the black one" or "the cheaper one" picks from a list of like items."""
    offers = [units(target.items) for target in references.offered]
    alternatives = [line for line in lines if 0 < sum(line.item.times(1) in offer for offer in offers) < len(offers)]
    if len(alternatives) < 2 or len({line.item.name for line in alternatives}) > 1:
        return {}
    for mention in (*references.mentions, Mention(words="", by_price=references.by_price)):
        if mention.role != Role.PRAISED:
            alternatives = told_apart(alternatives, mention, references.amounts)
    if len(alternatives) > 1 or references.tangled:
        raise Unsure(Gap.SEVERAL_ITEMS, list(references.offered))
    [line] = alternatives
    return {line.order.id: next(offer for offer in offers if line.item.times(1) in offer)}


def _merged(targets: list[Target]) -> Basket:
    basket: Basket = defaultdict(Counter)
    for target in targets:
        basket[str(target.order)] |= units(target.items)
    return dict(basket)


def _within(target: Target, basket: Basket) -> bool:
    return units(target.items).keys() <= basket.get(str(target.order), Counter()).keys()


def _line_targets(lines: list[Line]) -> list[Target]:
    return [Target(order=line.order.id, items=(line.item,)) for line in lines]
