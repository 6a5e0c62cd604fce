"""What billing's findings are held to, whether code or a model wrote them."""

from collections.abc import Iterator
from contextlib import suppress

from agents.billing.answers import ANSWERS, Enquiry
from agents.billing.contracts import Answer, BillingBrief, BillingFinding, Conclusion, Gap, Unresolved, Unsure
from agents.billing.purchases import Purchase, among, named
from agents.claims import cites_only_this_customer, claims_match_the_ledger, records_named_by
from agents.contracts import CustomerRequest, Intent, Limit, Target
from agents.tools import read_records
from handoffs.checks import Mismatches, check
from ledger.items import units

LEAD_TO_PROPOSALS = (Intent.REFUND_REQUEST, Intent.DUPLICATE_CHARGE, Intent.CHARGE_QUESTION, Intent.CANCEL_SUBSCRIPTION)
ABOUT_PLANS = (Intent.CANCEL_SUBSCRIPTION, Intent.SUBSCRIPTION_QUESTION)
SEVERAL = (Gap.SEVERAL_RECORDS, Gap.SEVERAL_ITEMS)


@check("3.2")
def cites_every_target(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    entries: tuple[Answer | Unresolved, ...] = (*finding.determined, *finding.unresolved)
    for entry in entries:
        cited = {(claim.origin.table, claim.origin.record) for claim in entry.claims if claim.origin.kind == "record"}
        for table, record_id in (record for target in entry.targets for record in records_named_by(target)):
            if (table, record_id) not in cited:
                yield f"a claim about {table} {record_id}", "none"
    for answer in finding.determined:
        if bool(answer.targets) == (answer.conclusion in (Conclusion.NO_RECORD, Conclusion.ALL_KEPT)):
            yield f"records that bear out the conclusion {answer.conclusion}", f"{len(answer.targets)} record(s)"


@check("3.3")
def targets_hang_together(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    account = read_records(brief.customer_id).account
    for target in (target for answer in finding.determined for target in answer.targets):
        charge = account.charges[target.charge] if target.charge else None
        if charge and (
            target.order not in (None, charge.order) or target.subscription not in (None, charge.subscription)
        ):
            yield f"charge {charge.id} with what it paid for", _named(target)
        if not units(target.items) <= units(account.orders[target.order].items if target.order else ()):
            yield f"items of order {target.order}", _named(target)


@check("2.2")
def asks_when_several_fit(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    """Where money may follow, the references are resolved again, by code."""
    for request, answer, enquiry in _answers(brief, finding):
        try:
            if request.intent in LEAD_TO_PROPOSALS:
                ANSWERS[request.intent](enquiry)
        except Unsure as doubt:
            if doubt.gap in SEVERAL:
                yield f"a question, as these all fit: {_named(*doubt.candidates)}", _named(*answer.targets)


@check("1.1")
def keeps_within_item_limits(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    for request, answer, enquiry in _answers(brief, finding):
        limits = {constraint.limit for constraint in enquiry.constraints} & {Limit.ONLY_ITEMS, Limit.KEEP_ITEMS}
        if request.intent != Intent.REFUND_REQUEST or not limits:
            continue
        with suppress(Unsure):
            allowed = ANSWERS[request.intent](enquiry).targets
            for target in answer.targets:
                if not any(_within(target, most) for most in allowed):
                    yield f"no more than {_named(*allowed)}", _named(target)


@check("2.5")
def follows_the_customers_pointers(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    """An order's number, or a pick from a list, leaves no room for judgement."""
    for request, answer, enquiry in _answers(brief, finding):
        references = request.references
        try:
            plans = among([purchase for purchase in enquiry.purchases if purchase.subscription], references.chosen)
            pointed_at = plans if request.intent in ABOUT_PLANS else named(enquiry.purchases, references)
        except Unsure:
            if answer.targets:
                yield f"a question, as no single record is {' or '.join(references.numbers)}", _named(*answer.targets)
            continue
        for target in answer.targets if pointed_at else ():
            if not any(_belongs(target, purchase) for purchase in pointed_at):
                yield _named(*(purchase.target for purchase in pointed_at)), _named(target)


@check("2.1")
def does_not_ask_what_was_picked(brief: BillingBrief, finding: BillingFinding) -> Mismatches:
    picked = {request.id: set(request.references.chosen) for request in brief.requests}
    for doubt in finding.unresolved:
        if doubt.gap in SEVERAL and set() < picked[doubt.request_id] < set(doubt.targets):
            yield f"an answer about {_named(*picked[doubt.request_id])}, which was picked", "the same question again"


BILLING_CHECKS = (
    cites_only_this_customer,
    cites_every_target,
    claims_match_the_ledger,
    targets_hang_together,
    asks_when_several_fit,
    follows_the_customers_pointers,
    keeps_within_item_limits,
    does_not_ask_what_was_picked,
)


def _answers(brief: BillingBrief, finding: BillingFinding) -> Iterator[tuple[CustomerRequest, Answer, Enquiry]]:
    account, requests = read_records(brief.customer_id).account, {request.id: request for request in brief.requests}
    for answer in finding.determined:
        yield requests[answer.request_id], answer, Enquiry.into(requests[answer.request_id], brief, account)


def _within(target: Target, most: Target) -> bool:
    fewer_items = not most.items or (bool(target.items) and units(target.items) <= units(most.items))
    return target.charge == most.charge and fewer_items


def _belongs(target: Target, purchase: Purchase) -> bool:
    return bool({*records_named_by(target)} & {*records_named_by(purchase.target)})


def _named(*targets: Target) -> str:
    def one(target: Target) -> str:
        items = [f"{item.quantity} × {item.name}" for item in target.items]
        return ", ".join([*(f"{table} {record_id}" for table, record_id in records_named_by(target)), *items])

    return "; ".join(sorted(map(one, targets))) or "nothing"
