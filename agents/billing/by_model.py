"""Billing as a language model plays it. The model says which purchase is meant, and code works out what follows."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import Field

from agents.billing.answers import Enquiry, Found, resolve
from agents.billing.contracts import BillingBrief, Gap, Unsure
from agents.billing.lookups import LOOKUPS, purchase_called
from agents.billing.purchases import Purchase
from agents.contracts import CustomerRequest, Intent, Role, Target
from agents.llm.agent import ModelAgent, Unusable, one_each
from handoffs.contracts import Contract
from ledger.items import Item, as_items
from ledger.records import Account

INSTRUCTIONS = """\
You are the billing specialist of a support desk. For each numbered request, find which of this customer's purchases \
it is about. Call list_purchases first, and show_purchase if you need more, then call answer.

- Give only ids that a tool returned.
- For a refund of some of an order's items, list those lines, and leave out what the customer keeps. For a whole \
order, or any other request, list no lines.
- A subscription's charge or invoice is found by the subscription's id.
- If several purchases fit equally, or none does, the verdict is unknown. That is a good answer. Never guess.
- If rejected_before is not empty, your last answer broke that check."""


class LinePick(Contract):
    order: str
    line: int = Field(ge=1)
    quantity: int = Field(ge=1)


class Pick(Contract):
    request: int
    verdict: Literal["found", "unknown"]
    purchases: list[str]
    lines: list[LinePick]


class Picks(Contract):
    picks: list[Pick]


AGENT = ModelAgent("billing", INSTRUCTIONS, Picks, LOOKUPS)
Outcomes = dict[str, Found | Unsure | None]  # By request id. None is "unknown".


def ask(requests: list[CustomerRequest], brief: BillingBrief, account: Account) -> Outcomes:
    """Raises `NoAnswer`."""
    enquiries = [Enquiry.into(request, brief, account) for request in requests]
    task = {
        "requests": [_told(number, *pair) for number, pair in enumerate(zip(requests, enquiries, strict=True), 1)],
        "rejected_before": [violation.model_dump(include={"expected", "received"}) for violation in brief.violations],
    }
    return AGENT.consult(task, account, partial(_outcomes, requests, enquiries))


def _told(number: int, request: CustomerRequest, enquiry: Enquiry) -> dict[str, object]:
    references = request.references
    details = references.model_dump(
        mode="json", exclude_defaults=True, exclude={"mentions", "things", "things_missing"}
    )
    return {
        "request": number,
        "kind": request.intent,
        "asked_on": request.asked_at.date(),
        "words": request.words,
        "things": {role: words for role in Role if (words := [m.words for m in references.mentions if m.role == role])},
        "details": details,
        "constraints": {c.limit: [mention.words for mention in c.mentions] for c in enquiry.constraints},
    }


def _outcomes(requests: list[CustomerRequest], enquiries: list[Enquiry], answer: Picks) -> Outcomes:
    picks = one_each(answer.picks, lambda pick: pick.request, len(requests), "request")
    return {
        r.id: _outcome(r.intent, enquiry, pick) for r, enquiry, pick in zip(requests, enquiries, picks, strict=True)
    }


def _outcome(intent: Intent, enquiry: Enquiry, pick: Pick) -> Found | Unsure | None:
    by_code = resolve(intent, enquiry)
    if pick.verdict == "unknown":
        # Where code has a question for the customer, or sees that there is nothing to find, that is the answer.
        return None if isinstance(by_code, Found) and by_code.targets else by_code
    ids = dict.fromkeys([*pick.purchases, *(line.order for line in pick.lines)])
    purchases = list(dict.fromkeys(purchase_called(name, enquiry.purchases) for name in ids))
    if not purchases:
        raise Unusable(f"request {pick.request} is found, and names no purchase")
    items = items_picked(pick.lines, enquiry.purchases) if intent == Intent.REFUND_REQUEST else ()
    if isinstance(by_code, Unsure) and by_code.gap == Gap.NO_SUCH_ITEM:
        # No check could tell a wrong pick from a right one here, so the customer confirms it.
        return Unsure(Gap.NO_SUCH_ITEM, [*items] or [purchases[0].target]) if len(purchases) == 1 else by_code
    references = enquiry.references.but(chosen=items or enquiry.references.chosen)
    outcome = resolve(intent, replace(enquiry, references=references, only=tuple(p.target for p in purchases)))
    if isinstance(outcome, Found):
        return by_code if isinstance(by_code, Found) and _gist(by_code) == _gist(outcome) else outcome
    # The pick does not fit the references. A list that held only the pick would mislead the customer.
    return by_code if isinstance(by_code, Unsure) else None


def _gist(found: Found) -> object:
    """The same whatever order the model listed things in."""
    return found.conclusion, {(target.but(items=()), frozenset(target.items)) for target in found.targets}


def items_picked(lines: list[LinePick], purchases: list[Purchase]) -> tuple[Target, ...]:
    basket: dict[str, Counter[Item]] = defaultdict(Counter)
    for line in lines:
        order = purchase_called(line.order, purchases).order
        if order is None or line.line > len(order.items) or line.quantity > order.items[line.line - 1].quantity:
            raise Unusable(f"{line.order} has no line {line.line} with a quantity of {line.quantity}")
        basket[order.id] |= Counter({order.items[line.line - 1].times(1): line.quantity})
    return tuple(Target(order=order_id, items=as_items(items)) for order_id, items in basket.items())
