"""Which items of which orders a refund is for. Wherever that could be read two ways, this raises `Unsure`."""

from collections import Counter, defaultdict

from agents.billing.baskets import Basket, Matches, as_targets, is_within, line_targets, merged, sizes, whole_orders
from agents.billing.contracts import MAX_CANDIDATES, Gap, Unsure
from agents.billing.items import Line, lines_named, lines_of, lines_priced, quantity_meant, told_apart
from agents.billing.matching import matched
from agents.billing.names import may_be_a_piece
from agents.billing.purchases import Purchase, among, is_amount, is_only_a_plan, plans_named
from agents.billing.second_look import second_look
from agents.contracts import Mention, References, Role, Target
from agents.language.words import stems
from ledger.items import as_items, units


def picked(references: References) -> Basket:
    """The items that the customer chose from a list."""
    return merged([target for target in references.chosen if target.items])


def named(pool: list[Purchase], mentions: list[Mention], references: References) -> Basket:
    """The items named in the request itself; failing that, those complained of; failing that, any mentioned."""
    lines = lines_of(pool)
    if not lines:
        return {}
    if by_detail := _picked_by_detail(lines, references):
        return by_detail
    matches = matched(mentions, lines, pool, references)
    any_found = any(fitting for _, fitting in matches)
    for roles in ([Role.ASKED], [Role.FAULTY], [Role.MENTIONED, Role.BOUGHT]):
        found = [(mention, fitting) for mention, fitting in matches if fitting and mention.role in roles]
        unmatched = [m for m, fitting in matches if m.definite and not fitting and m.role in roles]
        lost = any(any_found or not is_only_a_plan(mention, pool) for mention in unmatched)
        if (lost and _is_a_doubt(roles[0], matches, lines, references)) or (
            references.tangled and found and len(lines) > 1
        ):
            raise Unsure(Gap.NO_SUCH_ITEM, line_targets(lines) if len(pool) == 1 else [p.target for p in pool])
        if found:
            return second_look(_settled(found), roles[0], matches, references)
    return {}


def the_other(pool: list[Purchase], kept: list[Mention], references: References) -> Basket:
    """In "I'll keep the red mug, and return the other one", that is another mug, and not the rest of the order."""
    asked = [mention for mention in references.mentions if mention.role == Role.ASKED]
    says_other = any(mention.words in ("other", "other one") for mention in asked)
    if not (kept and says_other) or references.whole_order or references.chosen:
        return {}
    offered = merged([target for target in references.offered if target.items])
    lines = [line for line in lines_of(pool) if not offered or is_within(line_targets([line])[0], offered)]
    keeping = [line for mention in kept for line in lines_named(mention, lines)]
    if not keeping or any(m.definite and keeping[0] not in lines_named(m, lines) for m in asked):
        return {}
    stays = keeping[0]
    beside = [line for line in lines if line.order.id == stays.order.id]
    if sum(line.item.quantity for line in beside) <= len(keeping) + 1 and len(beside) == len(keeping):
        return {}  # It is the last of that order, or else another order.
    alike = [line for line in beside if line.item.name == stays.item.name]
    for candidates in (alike, beside) if len(keeping) == 1 else ():
        if (others := units(line.item for line in candidates) - quantity_meant(kept[0], stays)).total() == 1:
            # The one that stays is taken off later, with all else that is kept.
            return {stays.order.id: units(line.item for line in candidates if line.item.times(1) in others)}
    raise Unsure(Gap.NO_SUCH_ITEM, line_targets(beside))


def implied(meant: list[Purchase], references: References, kept: list[Mention]) -> Basket:
    """With no item named: the one that a price points at, or those last discussed. Empty means the whole order."""
    if references.part_only:
        return {}  # A person decides, whichever items it concerns.
    lines = lines_of(meant)
    praised = any(m.role == Role.PRAISED and lines_named(m, lines) for m in references.mentions)
    may_spare = (references.may_spare or (praised and not kept)) and not references.chosen
    if (references.whole_order and not may_spare) or sum(line.item.quantity for line in lines) < 2:
        return {}
    totals = [(charge.amount_minor, charge.currency) for purchase in meant for charge in purchase.charges]
    amounts = () if any(is_amount(a, *total) for a in references.amounts for total in totals) else references.amounts
    priced = lines_priced(lines, amounts)
    if references.by_price and len(meant) == 1 and references.topic != "subscription":
        priced = told_apart(lines, Mention(words="", by_price=references.by_price), ())
    if len(priced) > 1:
        raise Unsure(Gap.SEVERAL_ITEMS, line_targets(priced))
    for line in priced:
        one = any(is_amount(amount, line.item.unit_minor, line.order.currency) for amount in amounts)
        return {line.order.id: units([line.item.times(1) if one else line.item])}
    discussed = merged([t for t in references.last_discussed if t.items and t.order == lines[0].order.id])
    if not may_spare and (in_full := _the_line_in_full(discussed, lines, references)):
        return merged(line_targets([in_full]))
    if discussed and (may_spare or references.names_the_order or references.further) and not references.chosen:
        raise Unsure(Gap.SEVERAL_ITEMS, as_targets(discussed) + as_targets(whole_orders(lines)))
    if discussed and not praised:
        return discussed
    miscounted = len(meant) == 1 and (references.count or 1) not in (1, *sizes(whole_orders(lines)))
    just_one = references.just_one and not references.offered
    # "It wobbles, so refund it" may speak of one item, in words that fit none.
    speaks_of_an_order = references.numbers or references.topic or references.chosen or references.offered
    complains = any(mention.role == Role.FAULTY for mention in references.mentions)
    is_vague = (complains or bool(kept)) and references.count == 1 and not speaks_of_an_order
    staying = {line: quantity_meant(m, line).total() for m in kept for line in lines_named(m, lines)}
    has_a_choice = sum(line.item.quantity - staying.get(line, 0) for line in lines) != 1
    if may_spare or (has_a_choice and (references.some_items or just_one or is_vague)) or (miscounted and not kept):
        raise Unsure(Gap.NO_SUCH_ITEM, line_targets(lines))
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
        # "The rice" may be one bag of it, or all three.
        is_uncounted = not mention.quantity and any(line.item.quantity > 1 for line in fitting)
        if lost or ((len(fitting) > 1 or is_uncounted) and not mention.plural):
            if picked(references):
                continue  # The customer has since settled it by choosing from a list.
            raise Unsure(Gap.NO_SUCH_ITEM, line_targets(lines))
        for line in fitting:
            basket[line.order.id] |= quantity_meant(mention, line)
    return dict(basket)


def left_by(kept: list[Mention], pool: list[Purchase], references: References) -> list[Purchase]:
    """As "not the lamp" rules out an order of one lamp, and "all but the lamp" points at a larger order with one."""
    holders = holding(pool, kept)
    larger = [purchase for purchase in holders if sum(line.item.quantity for line in lines_of([purchase])) > 1]
    if larger and references.whole_order and not references.every_order:
        return larger
    return [purchase for purchase in pool if purchase in larger or purchase not in holders] or pool


def holding(pool: list[Purchase], mentions: list[Mention]) -> list[Purchase]:
    """The orders that hold any of these things."""
    lines = lines_of(pool)
    orders = {line.order.id for mention in mentions for line in lines_named(mention, lines)}
    return [purchase for purchase in pool if purchase.order and purchase.order.id in orders]


def _the_line_in_full(discussed: Basket, lines: list[Line], references: References) -> Line | None:
    """After one of two mugs, "both" and "the other one too" are the two mugs."""
    own = [line for line in lines if is_within(line_targets([line])[0], discussed)]
    if len(own) != 1 or sizes(discussed)[1] == own[0].item.quantity or references.names_the_order:
        return None
    if any(mention.role == Role.PRAISED for mention in references.mentions):
        return None
    says_other = any(m.words in ("other one", "second one") and m.role == Role.ASKED for m in references.mentions)
    count = sizes(discussed)[1] + 1 if says_other and not references.plural else references.count
    return own[0] if count == own[0].item.quantity else None


def _is_a_doubt(role: Role, matches: Matches, lines: list[Line], references: References) -> bool:
    """Whether a thing that fits no line could change what is refunded. "The lid is cracked" of a lone pot cannot."""
    any_found = any(fitting for _, fitting in matches)
    if references.topic == "subscription" and not any_found:
        return False
    if role == Role.FAULTY:
        faulty = [(mention, fitting) for mention, fitting in matches if mention.definite and mention.role == role]
        options = {word for _, fitting in matches for line in fitting for word in stems(line.item.options)}
        lost = [mention for mention, fitting in faulty if not fitting and not {*stems(mention.words)} <= options]
        wholes = {mention.words for mention, fitting in matches if fitting}
        are_pieces = all(mention.piece_of in wholes or may_be_a_piece(mention.words) for mention in lost)
        # A thing that is only in the story does not stand in for the one that is complained of.
        is_placed = any(fitting for _, fitting in faulty) or (any_found and are_pieces)
        in_a_list = sum(mention.listed for mention, _ in faulty) > 1
        is_priced = references.some_items and len(lines_priced(lines, references.amounts)) == 1
        return (in_a_list or not (is_placed or is_priced)) and not references.whole_order and len(lines) > 1
    return role == Role.ASKED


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
    basket = merged(targets)
    for tie in (tie for tie in ties if not any(is_within(option, basket) for option in tie)):
        # Each candidate must be the whole request, which one order's items can be and several orders' cannot.
        whole = [as_targets(merged([*targets, option])) for option in tie[-MAX_CANDIDATES:]]
        askable = len(ties) == 1 and all(len(candidate) == 1 for candidate in whole)
        raise Unsure(Gap.SEVERAL_ITEMS, [candidate[0] for candidate in whole] if askable else [])
    return basket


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
