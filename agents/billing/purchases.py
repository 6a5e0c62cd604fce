"""Which order, subscription or charge the customer means."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from django.utils import timezone

from agents.billing.contracts import Gap, Unsure
from agents.contracts import Mention, Period, References, Role, Target
from agents.language.words import stems
from ledger.items import price_of
from ledger.money import to_major
from ledger.records import Account, ChargeRecord, OrderRecord, SubscriptionRecord

# A bank statement dates a charge up to a few days late.
STATEMENT_LAG = timedelta(days=3)
A_MONTH = timedelta(days=28)
_OF_AN_ORDER = {*stems("order purchase parcel package delivery item goods")}
_A_PLAN = {*stems("plan subscription membership renewal")}
_OF_ANY_PLAN = _A_PLAN | {*stems("payment charge fee bill delivery")}


@dataclass(frozen=True, eq=False)
class Purchase:
    """An order or a subscription with those of its charges that may be meant, or a charge that has neither."""

    charges: tuple[ChargeRecord, ...]
    order: OrderRecord | None = None
    subscription: SubscriptionRecord | None = None
    narrowed: bool = False  # The customer pointed at these charges, and not just at what they paid for.

    @cached_property
    def target(self) -> Target:
        if self.order:
            return Target(order=self.order.id)
        return Target(subscription=self.subscription.id) if self.subscription else target_of(self.charges[0])

    @property
    def last_active(self) -> float:
        times = [charge.created_at for charge in self.charges] or ([self.order.placed_at] if self.order else [])
        return max((time.timestamp() for time in times), default=0)


def target_of(charge: ChargeRecord) -> Target:
    return Target(charge=charge.id, order=charge.order, subscription=charge.subscription)


def purchases_of(account: Account) -> list[Purchase]:
    """Oldest first."""
    purchases = [Purchase(tuple(account.charges_for(order=o.id)), order=o) for o in account.orders.values()]
    purchases += [
        Purchase(tuple(account.charges_for(subscription=s.id)), subscription=s) for s in account.subscriptions.values()
    ]
    purchases += [Purchase((c,)) for c in account.charges.values() if not c.order and not c.subscription]
    return sorted(purchases, key=lambda purchase: purchase.last_active)


def named(purchases: list[Purchase], references: References) -> list[Purchase]:
    """The purchases that the customer picked from a list or gave by number."""
    if references.chosen:
        return among(purchases, references.chosen)
    found: dict[tuple[Target, tuple[ChargeRecord, ...]], Purchase] = {}
    for number in references.numbers + references.possible_numbers:
        matches = [match for purchase in purchases if (match := _with_number(purchase, number))]
        if not matches and number in references.numbers:
            raise Unsure(Gap.NO_SUCH_RECORD, [purchase.target for purchase in purchases])
        matches = [match for match in matches if match.order and match.order.id.lower() == number] or matches
        if len(matches) > 1:
            raise Unsure(Gap.SEVERAL_RECORDS, [purchase.target for purchase in matches])
        found |= {(match.target, match.charges if match.subscription else ()): match for match in matches}
    return list(found.values())


def named_in_passing(purchases: list[Purchase], references: References) -> list[Purchase]:
    """Those whose number is in the message, and not in the request itself."""
    numbers = [mention.words[1:] for mention in references.mentions if mention.words.startswith("#")]
    return [purchase for purchase in purchases if any(_with_number(purchase, number) for number in numbers)]


def among(purchases: list[Purchase], targets: Iterable[Target]) -> list[Purchase]:
    targets = tuple(targets)
    charges = {target.charge for target in targets}
    owners = {
        Target(order=t.order) if t.order else Target(subscription=t.subscription) for t in targets if not t.charge
    }
    by_charge = _with_charges([p for p in purchases if p.target not in owners], lambda charge: charge.id in charges)
    return [purchase for purchase in purchases if purchase.target in owners] + by_charge


def described(purchases: list[Purchase], references: References, *, must_fit: bool) -> list[Purchase]:
    """Narrow by topic, plan, amount, date and position. With `must_fit`, a detail that fits nothing is a doubt."""
    pool = purchases
    by_topic = [p for p in pool if (p.order if references.topic == "order" else p.subscription)]
    if references.topic == "subscription" and not by_topic and must_fit:
        raise Unsure(Gap.NO_SUCH_RECORD, [purchase.target for purchase in pool])
    if references.topic:
        pool = by_topic or pool
    # Beside "both my plans", a word of the story that is also in one's name does not single it out.
    roles = {Role.ASKED} if references.every_order else {*Role} - {Role.PRAISED}
    pool = _plans_meant(pool, [mention for mention in references.mentions if mention.role in roles]) or pool
    if len(references.amounts) > 1 and with_amounts(pool, references.amounts):
        # "The 20 is my plan, but what is the 45?" The plan explains one amount, and must not hide the other.
        unexplained = tuple(amount for amount in references.amounts if not with_amounts(pool, (amount,)))
        elsewhere = with_amounts(purchases, unexplained)
        pool = pool + [purchase for purchase in elsewhere if purchase.target not in {p.target for p in pool}]

    if references.amounts:
        pool = _if_any(with_amounts(pool, references.amounts), pool, required=must_fit)
    if references.periods:
        exact = any(not period.rough for period in references.periods)
        pool = _if_any(_within(pool, references.periods), pool, required=must_fit and exact)
    return _at_position(pool, references) if references.position else pool


def with_plans_recognised(references: References, account: Account) -> References:
    """The reader has no catalogue, so it takes "the Delivery Pass" to speak of an order."""
    if references.topic != "order":
        return references
    plans = [stems(subscription.plan) for subscription in account.subscriptions.values()]
    of_orders = [said for mention in references.mentions if _OF_AN_ORDER & {*(said := stems(mention.words))}]
    names = {pair for plan in plans for pair in pairwise(plan) if _OF_AN_ORDER & {*pair}}
    are_all_names = of_orders and all(names & {*pairwise(said)} for said in of_orders)
    return references.but(topic="subscription") if are_all_names else references


def plans_named(pool: list[Purchase], mentions: list[Mention]) -> list[Purchase]:
    """By its first word, as "Pro" names Pro monthly, or by another before a word for a plan: "the wine renewal"."""

    def names(said: list[str], name: list[str]) -> bool:
        by_another = any(word in name and after in _OF_ANY_PLAN for word, after in pairwise(said))
        return by_another or bool({*said} & {*name[:1]})

    said = [stems(mention.words) for mention in mentions]
    return [p for p in pool if p.subscription and any(names(words, stems(p.subscription.plan)) for words in said)]


def speaks_of_a_plan(mention: Mention, pool: list[Purchase]) -> bool:
    return bool(_A_PLAN & {*stems(mention.words)} or plans_named(pool, [mention]))


def _plans_meant(pool: list[Purchase], mentions: list[Mention]) -> list[Purchase]:
    """Each mention means the plans with the most of its words in their names. One that fits them all says nothing."""
    plans = plans_named(pool, mentions)
    meant: set[Purchase] = set()
    for mention in mentions:
        said = {*stems(mention.words)}
        words = {p: said & {*stems(p.subscription.plan)} for p in plans_named(plans, [mention]) if p.subscription}
        best = {plan for plan in words if not any(words[plan] < others for others in words.values())}
        meant |= best if len(best) < len(plans) else set()
    return [plan for plan in plans if plan in meant] or plans


def is_only_a_plan(mention: Mention, pool: list[Purchase]) -> bool:
    """By its full name, or with a period: "this month's Garden". Alone, that word could be a product."""
    said = {*stems(mention.words)}
    plans = [{*stems(p.subscription.plan)} for p in plans_named(pool, [mention]) if p.subscription]
    return len(said) > 1 and any(said <= plan | {"month", "year"} for plan in plans)


def the_one(pool: list[Purchase], references: References) -> list[Purchase]:
    """Several candidates become a question, unless the conversation is already about one of them."""
    if len(pool) > 1 and not references.every_order:
        is_another = references.further and references.topic == "order"
        discussed = [] if is_another else among(pool, references.last_discussed)
        if not discussed:
            raise Unsure(Gap.SEVERAL_RECORDS, [purchase.target for purchase in pool])
        return discussed
    if not any(purchase.narrowed for purchase in pool) and not references.every_order:
        return among(pool, references.last_discussed) or pool
    return pool


def is_amount(amount: Decimal, amount_minor: int, currency: str) -> bool:
    """People drop the cents: 128 stands for 128.50."""
    actual = to_major(amount_minor, currency)
    return amount == actual or (amount == amount.to_integral_value() and abs(amount - actual) < 1)


def _with_number(purchase: Purchase, number: str) -> Purchase | None:
    def is_it(record_id: str) -> bool:
        digits = re.sub(r"\D", "", record_id)
        return _plain(record_id) == _plain(number) or (len(digits) > 2 and _plain(digits) == _plain(number))

    order, subscription = purchase.order, purchase.subscription
    if (order and (is_it(order.id) or is_it(order.tracking))) or (subscription and subscription.id.lower() == number):
        return purchase
    matches = _with_charges(
        [purchase], lambda charge: _plain(charge.id) == _plain(number) or is_it(charge.invoice_number)
    )
    return matches[0] if matches else None


def _plain(number: str) -> str:
    """Without its punctuation, or the zeros that pad it."""
    return re.sub(r"^([a-z]*)0+(?=\d)", r"\1", re.sub(r"^ord(er)?|[\W_]", "", number.lower()))


def _with_charges(purchases: list[Purchase], fits: Callable[[ChargeRecord], bool]) -> list[Purchase]:
    narrowed = ((purchase, tuple(filter(fits, purchase.charges))) for purchase in purchases)
    return [
        replace(purchase, charges=charges, narrowed=purchase.narrowed or charges != purchase.charges)
        for purchase, charges in narrowed
        if charges
    ]


def with_amounts(pool: list[Purchase], amounts: tuple[Decimal, ...]) -> list[Purchase]:
    def fits(currency: str, *prices: int) -> bool:
        return any(is_amount(amount, price, currency) for amount in amounts for price in prices)

    return _with_charges(pool, lambda c: fits(c.currency, c.amount_minor, c.remaining_minor)) or [
        purchase
        for purchase in pool
        if (order := purchase.order) and any(fits(order.currency, i.unit_minor, price_of([i])) for i in order.items)
    ]


def _within(pool: list[Purchase], periods: tuple[Period, ...]) -> list[Purchase]:
    for lag in (timedelta(), STATEMENT_LAG):

        def fits(time: datetime | None, lag: timedelta = lag) -> bool:
            day = timezone.localdate(time) if time else None
            return day is not None and any(period.first - lag <= day <= period.last + lag / 3 for period in periods)

        orders = {p: None for p in pool if p.order and (fits(p.order.placed_at) or fits(p.order.delivered_at))}
        if found := [*orders, *_with_charges([p for p in pool if p not in orders], lambda c: fits(c.created_at))]:
            return sorted(found, key=lambda purchase: purchase.last_active)
    return []


def _at_position(pool: list[Purchase], references: References) -> list[Purchase]:
    """Each order counts once, and a subscription once for each charge."""
    steps: list[Purchase] = []
    position = str(references.position)
    if position == "current":  # "This month" is true of all that was paid for in it.
        newest = max((purchase.last_active for purchase in pool), default=0)
        return [purchase for purchase in pool if newest - purchase.last_active < A_MONTH.total_seconds()]
    running = [p for p in pool if p.subscription and p.subscription.status != "cancelled"]
    # Each plan has a first and a previous charge of its own.
    if (position != "latest" or references.every_order) and len(running) > 1:
        return [step for plan in running for step in _at_position([plan], references)]
    for purchase in pool:
        if purchase.subscription and position != "latest":
            steps += [
                replace(purchase, charges=(charge,), narrowed=True) for charge in purchase.charges if charge.succeeded
            ]
        else:
            steps.append(purchase)
    steps.sort(key=lambda purchase: purchase.last_active)
    if position == "previous" and len(discussed := among(steps, references.last_discussed)) == 1:
        steps = [step for step in steps if step.last_active <= discussed[0].last_active]
    return {"first": steps[:1], "previous": steps[-2:-1], "latest": steps[-1:]}[position] or pool


def _if_any(fitting: list[Purchase], pool: list[Purchase], *, required: bool) -> list[Purchase]:
    if required and not fitting:
        recent = ([target_of(c) for c in p.charges[-3:]] if p.subscription else [p.target] for p in pool)
        raise Unsure(Gap.NO_SUCH_RECORD, [target for targets in recent for target in targets])
    return fitting or pool
