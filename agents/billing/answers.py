"""How billing answers each kind of request."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from agents.billing.agreement import agreed_targets
from agents.billing.contracts import BillingBrief, Conclusion, Gap, Unsure
from agents.billing.purchases import (
    Purchase,
    among,
    described,
    named,
    named_in_passing,
    purchases_of,
    speaks_of_a_plan,
    target_of,
    the_one,
    with_amounts,
    with_plans_recognised,
)
from agents.billing.refundable import charges_meant, refund_targets, unexplained_amount
from agents.billing.selection import holding
from agents.billing.wishes import Wishes
from agents.contracts import CustomerConstraint, CustomerRequest, Intent, References, Role, Target
from agents.irregularities import is_after_cancelling, original_of
from ledger.records import Account, ChargeRecord

MAX_LISTED = 3
MAX_INVOICES = 12


class Found(NamedTuple):
    conclusion: Conclusion
    targets: list[Target]
    asked_minor: int | None = None


NOTHING = Found(Conclusion.NO_RECORD, [])


@dataclass(frozen=True)
class Enquiry:
    """One request, against the account of the customer who made it."""

    account: Account
    references: References
    constraints: tuple[CustomerConstraint, ...]
    only: tuple[Target, ...] = ()  # The purchases to look among, if not all.

    @classmethod
    def into(cls, request: CustomerRequest, brief: BillingBrief, account: Account) -> "Enquiry":
        constraints = tuple(c for c in brief.constraints if c.request_id in (None, request.id))
        return cls(account, with_plans_recognised(request.references, account), constraints)

    @cached_property
    def purchases(self) -> list[Purchase]:
        return [purchase for purchase in purchases_of(self.account) if not self.only or purchase.target in self.only]

    @property
    def _asks_only_of_goods(self) -> bool:
        """Then a plan that the message speaks of is only in its story."""
        asked = [mention for mention in self.references.mentions if mention.role == Role.ASKED]
        goods = holding(self.purchases, [mention for mention in asked if mention.definite])
        return bool(goods) and not any(speaks_of_a_plan(mention, self.purchases) for mention in asked)

    def candidates(self, suits: Callable[[Purchase], object], *, must_fit: bool) -> list[Purchase]:
        """The purchases that the references leave, preferring those that suit the request."""
        if given := named(self.purchases, self.references):
            return given
        pool = among(self.purchases, self.references.offered) or self.purchases
        orders = holding(pool, [mention for mention in self.references.mentions if mention.role != Role.PRAISED])
        amounts = self.references.amounts
        paid_elsewhere = with_amounts(pool, amounts) and not with_amounts(orders, amounts)
        if orders and (self.references.topic != "subscription" or self._asks_only_of_goods) and not paid_elsewhere:
            pool, must_fit = orders, False
        pool = described(pool, self.references, must_fit=must_fit and not self.references.offered)
        return [purchase for purchase in pool if suits(purchase)] or pool

    def meant(self, suits: Callable[[Purchase], object]) -> list[Purchase]:
        return named(self.purchases, self.references) or the_one(self.candidates(suits, must_fit=True), self.references)

    def all_charges(self, purchases: list[Purchase]) -> list[ChargeRecord]:
        """Every charge of these purchases, however the references narrowed them."""
        charges = (
            self.account.charges_for(order=p.target.order, subscription=p.target.subscription) or p.charges
            for p in purchases
        )
        return sorted(chain.from_iterable(charges), key=lambda charge: charge.created_at)


def refund(enquiry: Enquiry) -> Found:
    if not enquiry.account.charges:
        return NOTHING
    if _speaks_of_a_late_renewal(enquiry):
        enquiry = replace(enquiry, references=enquiry.references.but(last_discussed=()))
    under_way = [p for p in enquiry.purchases if p.order and p.order.status in ("pending", "shipped")]
    is_vague = enquiry.references.stops_order and not enquiry.references.point_at_something
    purchases = under_way if is_vague and under_way and not enquiry.references.chosen else enquiry.purchases
    by_grammar = partial(_refund_by_grammar, enquiry, purchases)
    wishes = Wishes(enquiry.account, purchases, enquiry.references, enquiry.constraints)
    if not (targets := agreed_targets(by_grammar, wishes)):
        return Found(Conclusion.ALL_KEPT, [])
    charges = [enquiry.account.charges.get(target.charge or "") for target in targets]
    said = enquiry.references
    is_in_doubt = said.unconfirmed or (said.contested and not said.picked_exactly)
    # A share goes to a person, and an offer would show the whole.
    if is_in_doubt and not said.part_only and any(charge and charge.remaining_minor for charge in charges):
        raise Unsure(Gap.UNCONFIRMED, targets)
    return Found(Conclusion.FOUND, targets, unexplained_amount(enquiry.account, targets, enquiry.references))


def duplicate(enquiry: Enquiry) -> Found:
    def duplicates(purchase: Purchase) -> list[ChargeRecord]:
        found = [charge for charge in enquiry.all_charges([purchase]) if original_of(charge, enquiry.account)]
        return [charge for charge in found if charge.remaining_minor] or found[-1:]

    pool = enquiry.candidates(duplicates, must_fit=False)
    if any(duplicates(purchase) for purchase in pool):
        pool = named(enquiry.purchases, enquiry.references) or the_one(pool, enquiry.references)
        return Found(Conclusion.IRREGULAR, [target_of(charge) for purchase in pool for charge in duplicates(purchase)])
    charges = enquiry.all_charges(pool)
    if charges and _is_irregular(charges[-1], enquiry.account):
        # "Twice" may count the renewals since a cancellation, and each of them is owed.
        late = [c for c in charges if c.remaining_minor and is_after_cancelling(c, enquiry.account)]
        return Found(Conclusion.IRREGULAR, [target_of(c) for c in (late if charges[-1] in late else charges[-1:])])
    return Found(Conclusion.NOT_BORNE_OUT, _targets(charges)) if charges else NOTHING


def charge(enquiry: Enquiry) -> Found:
    if not enquiry.account.charges:
        return NOTHING
    charges = []
    for purchase in enquiry.meant(lambda purchase: purchase.charges):
        charges += list(purchase.charges) if purchase.order else charges_meant(purchase, enquiry.account)
    if irregular := [charge for charge in charges if _is_irregular(charge, enquiry.account)]:
        return Found(Conclusion.IRREGULAR, [target_of(charge) for charge in irregular])
    if duplicates := [charge for charge in charges if charge.remaining_minor and original_of(charge, enquiry.account)]:
        raise Unsure(Gap.UNCONFIRMED, _targets(duplicates))  # A question alone proposes nothing.
    twins = [original for charge in charges if (original := original_of(charge, enquiry.account))]
    return Found(Conclusion.FOUND, _targets(list(dict.fromkeys(twins + charges)))) if charges else NOTHING


def invoice(enquiry: Enquiry) -> Found:
    if not enquiry.account.charges:
        return NOTHING
    if enquiry.references.several_invoices:
        enquiry = replace(enquiry, references=enquiry.references.but(every_order=True))
    references = enquiry.references
    given = [] if references.chosen else named(enquiry.purchases, references)
    if given and references.position and (references.position == "previous" or len(given) > 1):
        # The numbers may be those of invoices that the customer already has.
        raise Unsure(Gap.SEVERAL_RECORDS, _targets(list(dict.fromkeys(enquiry.all_charges(given)))))
    several = references.every_order or len(references.periods) > 1
    charges = []
    for purchase in enquiry.meant(lambda purchase: any(charge.invoice_url for charge in purchase.charges)):
        paid = [charge for charge in purchase.charges if charge.succeeded] or list(purchase.charges)
        charges += paid[-MAX_INVOICES:] if several else paid[-1:]
    if several:
        charges = [charge for charge in charges if charge.invoice_url] or charges
    if not charges or not all(charge.invoice_url for charge in charges):
        raise Unsure(Gap.NO_INVOICE, [target_of(charge) for charge in charges])
    return Found(Conclusion.FOUND, [target_of(charge) for charge in charges])


def failed_payment(enquiry: Enquiry) -> Found:
    pool = enquiry.candidates(lambda purchase: any(c.status == "failed" for c in purchase.charges), must_fit=False)
    charges = enquiry.all_charges(pool)
    failures = [charge for charge in charges if charge.status == "failed"]
    if not failures:
        return Found(Conclusion.NOT_BORNE_OUT, _targets(charges[-1:])) if charges else NOTHING
    last = failures[-1]
    same_purchase = enquiry.account.charges_for(order=last.order, subscription=last.subscription)
    retries = [charge for charge in same_purchase if charge.succeeded and charge.created_at > last.created_at]
    return Found(Conclusion.FOUND, _targets([last, *retries[:1]]))


def refund_status(enquiry: Enquiry) -> Found:
    def refunded(charges: list[ChargeRecord] | tuple[ChargeRecord, ...]) -> list[ChargeRecord]:
        return [charge for charge in charges if charge.givebacks or charge.failed_refunds_minor]

    pool = enquiry.candidates(lambda purchase: refunded(purchase.charges), must_fit=False)
    # Amounts and dates here are those of the refund, so they may have narrowed to the wrong charge.
    anywhere = [] if named(enquiry.purchases, enquiry.references) else list(enquiry.account.charges.values())
    charges = refunded(enquiry.all_charges(pool)) or refunded(anywhere)
    return Found(Conclusion.FOUND, _targets(charges)) if charges else NOTHING


def parcel(enquiry: Enquiry) -> Found:
    pool = enquiry.candidates(lambda p: p.order and p.order.status in ("pending", "shipped"), must_fit=False)
    orders = [purchase.target for purchase in pool if purchase.order]
    return Found(Conclusion.FOUND, orders[-MAX_LISTED:]) if orders else NOTHING


def subscription_details(enquiry: Enquiry) -> Found:
    plans = _subscriptions(enquiry)
    return Found(Conclusion.FOUND, [purchase.target for purchase in plans[-MAX_LISTED:]]) if plans else NOTHING


def cancellation(enquiry: Enquiry) -> Found:
    plans = _subscriptions(enquiry)
    if not enquiry.references.chosen:
        plans = the_one(plans, enquiry.references)
    return Found(Conclusion.FOUND, [purchase.target for purchase in plans]) if plans else NOTHING


ANSWERS: dict[Intent, Callable[[Enquiry], Found]] = {
    Intent.REFUND_REQUEST: refund,
    Intent.DUPLICATE_CHARGE: duplicate,
    Intent.CHARGE_QUESTION: charge,
    Intent.INVOICE_REQUEST: invoice,
    Intent.PAYMENT_FAILED: failed_payment,
    Intent.REFUND_STATUS: refund_status,
    Intent.ORDER_STATUS: parcel,
    Intent.SUBSCRIPTION_QUESTION: subscription_details,
    Intent.CANCEL_SUBSCRIPTION: cancellation,
}


def resolve(intent: Intent, enquiry: Enquiry) -> Found | Unsure:
    if intent not in ANSWERS:
        return Unsure(Gap.NOT_MINE, [])
    try:
        return ANSWERS[intent](enquiry)
    except Unsure as doubt:
        return doubt


def _speaks_of_a_late_renewal(enquiry: Enquiry) -> bool:
    """Then "refund that" is the renewal, and not whichever payment was discussed last."""
    is_owed = any(
        c.remaining_minor and is_after_cancelling(c, enquiry.account) for c in enquiry.account.charges.values()
    )
    return is_owed and any("cancel" in mention.words for mention in enquiry.references.mentions)


def _refund_by_grammar(enquiry: Enquiry, purchases: list[Purchase], references: References) -> list[Target]:
    targets = refund_targets(enquiry.account, purchases, references, enquiry.constraints)
    if targets and (others := _also_pointed_at(purchases, targets, references) or _also_owed(enquiry, targets)):
        raise Unsure(Gap.SEVERAL_RECORDS, [*targets, *others])
    return targets


def _also_pointed_at(purchases: list[Purchase], targets: list[Target], references: References) -> list[Target]:
    """Purchases that a number or an amount names beside the targets: "the $74 for the lamp, and this month's $49"."""
    plans = [purchase.target for purchase in purchases if purchase.subscription]
    if references.topic == "subscription" and not references.chosen and all(target.order for target in targets):
        return plans  # An order's number must not hide the plan that is asked for beside it.
    in_passing = [] if references.chosen else named_in_passing(purchases, references)
    if others := [purchase.target for purchase in in_passing if not among([purchase], targets)]:
        return others
    if references.chosen or not (len(references.amounts) > 1 or references.names_the_order):
        return []
    meant = [purchase.target for purchase in among(purchases, targets)]
    priced = (with_amounts(purchases, (amount,)) for amount in references.amounts)
    return list(dict.fromkeys(found[-1].target for found in priced if found and not among(found, meant)))


def _also_owed(enquiry: Enquiry, targets: list[Target]) -> list[Target]:
    """Other renewals since a cancellation, where the customer speaks of several and a date has left one."""
    said = enquiry.references
    if said.chosen or not (said.plural or said.every_order or (said.position and said.periods)):
        return []
    charges = enquiry.all_charges(among(enquiry.purchases, targets))
    late = [target_of(c) for c in charges if c.remaining_minor and is_after_cancelling(c, enquiry.account)]
    return [target for target in late if target not in targets]


def _subscriptions(enquiry: Enquiry) -> list[Purchase]:
    """Those that the customer names; of several, those still running."""
    plans = [purchase for purchase in enquiry.purchases if purchase.subscription]
    references = enquiry.references
    plans = among(plans, references.chosen) or described(plans, references, must_fit=False)
    return [p for p in plans if p.subscription and p.subscription.status != "cancelled"] or plans[-1:]


def _is_irregular(charge: ChargeRecord, account: Account) -> bool:
    return charge.disputed or is_after_cancelling(charge, account)


def _targets(charges: list[ChargeRecord]) -> list[Target]:
    return [target_of(charge) for charge in charges[-MAX_LISTED:]]
