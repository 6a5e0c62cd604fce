"""What a refund is asked for: which charges, and which items of an order."""

from collections import Counter
from collections.abc import Sequence

from agents.billing import baskets
from agents.billing.contracts import Gap, Unsure
from agents.billing.purchases import Purchase, among, described, is_amount, named, plans_named, target_of, the_one
from agents.contracts import CustomerConstraint, Limit, References, Role, Target
from agents.irregularities import is_after_cancelling, original_of
from ledger.items import Item, as_items, price_of, units
from ledger.money import to_minor
from ledger.records import Account, ChargeRecord, OrderRecord


def refund_targets(
    account: Account, purchases: list[Purchase], references: References, constraints: Sequence[CustomerConstraint]
) -> list[Target]:
    """Empty when the customer keeps every item."""
    only = [m for c in constraints if c.limit == Limit.ONLY_ITEMS for m in c.mentions]
    kept = [m for c in constraints if c.limit == Limit.KEEP_ITEMS for m in c.mentions]
    given = named(purchases, references)
    pool = given or among(purchases, references.offered) or purchases
    basket = baskets.picked(references) or baskets.named(pool, only or list(references.mentions), references)

    if basket:
        plans = plans_named(pool, [mention for mention in references.mentions if mention.role == Role.ASKED])
        plans = plans or [p for p in pool if p.subscription and references.topic == "subscription"]
        if plans and not given:  # Goods and a plan in one breath: both, or one of them?
            raise Unsure(Gap.SEVERAL_RECORDS, baskets.as_targets(basket) + [plan.target for plan in plans])
        meant = given or [purchase for purchase in pool if purchase.order and purchase.order.id in basket]
    else:
        if references.whole_order and not references.every_order:
            pool = baskets.holding(pool, kept) or pool
        meant = given or the_one(described(pool, references, must_fit=not references.offered), references)
        if not given and not any(purchase.order for purchase in meant):
            _require_no_goods_meant(meant, purchases, references)
        basket = baskets.implied(meant, references, has_exceptions=bool(kept))

    keeping = baskets.kept(meant, purchases, kept, references)
    targets = []
    for purchase in meant:
        if purchase.order is None:
            targets += [target_of(charge) for charge in charges_meant(purchase, account)] or [purchase.target]
        else:
            wanted = basket.get(purchase.order.id) or units(purchase.order.items)
            items = wanted - keeping.get(purchase.order.id, Counter())
            if items or not wanted:
                targets += _order_targets(purchase, purchase.order, items, account, references)
    return targets


def _require_no_goods_meant(plans: list[Purchase], purchases: list[Purchase], references: References) -> None:
    """A plan may be all that the references leave only because it was discussed last."""
    orders = [purchase for purchase in purchases if purchase.order]
    mentions = [mention for mention in references.mentions if mention.role != Role.PRAISED]
    goods = baskets.holding(orders, mentions) or (orders if references.about_goods else [])
    if goods and references.topic != "subscription" and not references.amounts:
        raise Unsure(Gap.SEVERAL_RECORDS, [purchase.target for purchase in (*goods, *plans)])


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
    # "Refund this order", of one that was charged twice, may mean the duplicate alone.
    return [goods, *owed] if references.about_goods or not owed else owed
