"""What a refund is asked for: which charges, and which items of an order."""

from collections import Counter
from collections.abc import Sequence

from agents.billing import selection
from agents.billing.baskets import as_targets
from agents.billing.contracts import Gap, Unsure
from agents.billing.items import lines_named, lines_of
from agents.billing.purchases import Purchase, among, described, is_amount, named, plans_named, target_of, the_one
from agents.contracts import CustomerConstraint, Limit, Mention, References, Role, Target
from agents.irregularities import is_after_cancelling, original_of
from agents.language.words import stems
from ledger.items import Item, as_items, price_of, units
from ledger.money import to_minor
from ledger.records import Account, ChargeRecord, OrderRecord


def refund_targets(
    account: Account, purchases: list[Purchase], references: References, constraints: Sequence[CustomerConstraint]
) -> list[Target]:
    """Empty when the customer keeps every item."""
    only = [m for c in constraints if c.limit == Limit.ONLY_ITEMS for m in c.mentions]
    kept = [m for c in constraints if c.limit == Limit.KEEP_ITEMS for m in c.mentions]
    asks_for_a_whole = references.whole_order
    references = references.but(whole_order=False) if only else references
    given = named(purchases, references)
    pool = given or among(purchases, references.offered) or purchases
    mentions = only or [_in_the_light_of_refunds(mention, pool) for mention in references.mentions]
    basket = selection.picked(references) or selection.the_other(pool, kept, references)
    basket = basket or selection.named(pool, mentions, references)

    if basket:
        is_listed = any(m.listed and m.role == Role.ASKED and not m.definite for m in references.mentions)
        roles = (Role.ASKED, Role.MENTIONED) if is_listed else (Role.ASKED,)
        plans = plans_named(pool, [m for m in references.mentions if m.role in roles or _is_a_payment(m)])
        plans = plans or [p for p in pool if p.subscription and references.topic == "subscription"]
        if plans and not given and (len(plans) > 1 or not is_listed):  # Goods and a plan: both, or one of them?
            raise Unsure(Gap.SEVERAL_RECORDS, as_targets(basket) + [plan.target for plan in plans])
        meant = given or [purchase for purchase in pool if purchase.order and purchase.order.id in basket]
        bare = [purchase for purchase in meant if purchase.order and purchase.order.id not in basket]
        if bare and (references.may_spare or references.by_price) and not (asks_for_a_whole or references.chosen):
            # Its number may only say where to look for the item.
            raise Unsure(Gap.SEVERAL_RECORDS, as_targets(basket) + [purchase.target for purchase in bare])
        if not given and (plans or references.topic == "subscription"):
            meant = meant + described(plans, references.but(amounts=()), must_fit=True)
        elif not given:
            described(meant, References(periods=references.periods), must_fit=True)  # A date must fit the goods.
    else:
        is_counted = references.count == len(selection.left_by(kept, pool, references)) > 1
        if is_counted and references.topic == "order" and not references.may_spare:
            references = references.but(every_order=True)
        fitting = given or described(pool, references, must_fit=not references.offered)
        meant = given or the_one(selection.left_by(kept, fitting, references), references)
        if len(meant) > 1 and references.tangled and not references.chosen:
            raise Unsure(Gap.SEVERAL_RECORDS, [purchase.target for purchase in meant])
        if not given and not any(purchase.order for purchase in meant):
            _require_no_goods_meant(meant, purchases, references)
        elif not given and not references.offered:
            _require_no_plan_meant(meant, purchases, references)
        basket = selection.implied(meant, references, kept)

    keeping = selection.kept(meant, purchases, kept, references)
    targets = []
    for purchase in meant:
        if purchase.order is None:
            charges = charges_meant(purchase, account)
            if references.every_order and len(meant) == 1 and len(charges) == 1 < len(purchase.charges):
                raise Unsure(Gap.SEVERAL_RECORDS, [target_of(charge) for charge in purchase.charges])  # "The last two."
            targets += [target_of(charge) for charge in charges] or [purchase.target]
        else:
            wanted = basket.get(purchase.order.id) or units(purchase.order.items)
            items = wanted - keeping.get(purchase.order.id, Counter())
            if items or not wanted:
                targets += _order_targets(purchase, purchase.order, items, account, references)
    return targets


def _in_the_light_of_refunds(mention: Mention, pool: list[Purchase]) -> Mention:
    """An item that has been refunded is only part of the story: "you refunded the lamp, and now the rest"."""
    if mention.role != Role.MENTIONED:
        return mention
    givebacks = [giveback for purchase in pool for charge in purchase.charges for giveback in charge.givebacks]
    refunded = units(item for giveback in givebacks if giveback.status != "reserved" for item in giveback.items)
    lines = lines_named(mention, lines_of(pool)) if refunded else []
    return mention.but(role=Role.BOUGHT) if lines and units(line.item for line in lines) <= refunded else mention


def _is_a_payment(mention: Mention) -> bool:
    return mention.role == Role.MENTIONED and bool({*stems(mention.words)} & {"charge", "payment", "fee", "renewal"})


def _require_no_goods_meant(plans: list[Purchase], purchases: list[Purchase], references: References) -> None:
    """A plan may be all that the references leave only because it was discussed last, or is all that there is."""
    orders = [purchase for purchase in purchases if purchase.order]
    mentions = [mention for mention in references.mentions if mention.role != Role.PRAISED]
    goods = selection.holding(orders, mentions) or (orders if references.about_goods else [])
    if references.topic == "subscription" or references.amounts:
        return
    if goods:
        raise Unsure(Gap.SEVERAL_RECORDS, [purchase.target for purchase in (*goods, *plans)])
    things = [mention for mention in mentions if mention.definite and mention.role in (Role.ASKED, Role.FAULTY)]
    if (things or references.topic == "order") and not references.offered and not plans_named(plans, mentions):
        raise Unsure(Gap.NO_SUCH_RECORD, [purchase.target for purchase in plans])


def _require_no_plan_meant(meant: list[Purchase], purchases: list[Purchase], references: References) -> None:
    """A plan's name may hold a word for an order, as "Parcel Club" does."""
    asked = [mention for mention in references.mentions if mention.role == Role.ASKED]
    if not any(purchase.subscription for purchase in meant) and (plans := plans_named(purchases, asked)):
        raise Unsure(Gap.SEVERAL_RECORDS, [purchase.target for purchase in (*meant, *plans)])


def charges_meant(purchase: Purchase, account: Account) -> list[ChargeRecord]:
    """The latest charge, or all that came after a cancellation."""
    charges = list(purchase.charges)
    late = [charge for charge in charges if is_after_cancelling(charge, account)]
    return [charge for charge in late if charge.remaining_minor] or late[-1:] or charges[-1:]


def unexplained_amount(account: Account, targets: list[Target], references: References) -> int | None:
    """An amount that the customer named and that none of the targets accounts for, in minor units."""
    charges = [account.charges[target.charge] for target in targets if target.charge]
    if not charges or not references.amounts:
        return None
    items = [item for target in targets for item in target.items]
    prices = [sum(charge.remaining_minor for charge in charges), price_of(items), *(i.unit_minor for i in items)]
    prices += [price for charge in charges for price in (charge.amount_minor, charge.remaining_minor)]
    prices += [giveback.amount_minor for charge in charges for giveback in charge.givebacks if charge.remaining_minor]
    currency = charges[0].currency
    if any(is_amount(amount, price, currency) for amount in references.amounts for price in prices):
        return None
    return to_minor(max(references.amounts), currency)


def _order_targets(
    purchase: Purchase, order: OrderRecord, items: Counter[Item], account: Account, references: References
) -> list[Target]:
    succeeded = [charge for charge in purchase.charges if charge.succeeded]
    duplicates = [charge for charge in succeeded if original_of(charge, account)]
    payments = [charge for charge in succeeded if charge not in duplicates] or list(purchase.charges[-1:])
    if not payments:
        return [purchase.target]
    part = () if items == units(order.items) else as_items(items)
    goods = Target(charge=payments[0].id, order=order.id, items=part)
    owed = [target_of(charge) for charge in duplicates if charge.remaining_minor and charge.id != goods.charge]
    if references.about_goods or selection.picked(references) or not owed:
        return [goods, *owed]
    if part:  # The item may be wanted, or may only say which order was charged twice.
        raise Unsure(Gap.SEVERAL_RECORDS, [goods, *owed])
    return owed  # "Refund this order" may mean the duplicate alone.
