"""Refunds as a language model plays it. The model names the rule or declines to, and code supplies every amount."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial

from agents.contracts import Target
from agents.llm.agent import Lookup, ModelAgent, Unusable, one_each
from agents.llm.views import MAX_LISTED, charge_view, purchase_view
from agents.refunds.contracts import RefundsBrief, Rule, Ruling
from agents.refunds.policy import apply_policy
from handoffs.contracts import Contract
from ledger.records import Account

INSTRUCTIONS = """\
You are the refunds specialist of a support desk. For each numbered case, name the rule of the refund policy that \
applies. Call work_out_policy for each case, and show_records if you need more, then call answer.

- You never compute an amount or count days: work_out_policy does.
- If the records look wrong, or contradict the policy's result, the rule is unknown, and a person takes the case. \
That is a good answer.
- If rejected_before is not empty, your last answer broke that check."""

Choice = StrEnum("Choice", [*(rule.value for rule in Rule), "unknown"])  # type: ignore[misc]


class Which(Contract):
    case: int


class Verdict(Contract):
    case: int
    rule: Choice


class Verdicts(Contract):
    verdicts: list[Verdict]


@dataclass(frozen=True)
class Cases:
    """One case for each target of each request, counted from 1."""

    brief: RefundsBrief
    account: Account

    @cached_property
    def rulings(self) -> tuple[Ruling, ...]:
        return apply_policy(self.brief, self.account)

    def ruling(self, which: Which) -> Ruling:
        if not 1 <= which.case <= len(self.rulings):
            raise Unusable(f"the cases are numbered 1 to {len(self.rulings)}")
        return self.rulings[which.case - 1]


def _work_out_policy(cases: Cases, which: Which) -> object:
    return {"case": which.case, **cases.ruling(which).model_dump(include={"rule", "working"})}


def _show_records(cases: Cases, which: Which) -> object:
    target, account = cases.ruling(which).target, cases.account
    purchase = account.orders.get(target.order or "") or account.subscriptions.get(target.subscription or "")
    charges = account.charges_for(order=target.order, subscription=target.subscription)[-MAX_LISTED:]
    named = [account.charges[target.charge]] if target.charge else []
    return {
        "purchase": purchase and purchase_view(purchase),
        "charges": [charge_view(charge) for charge in dict.fromkeys(charges + named)],
    }


AGENT = ModelAgent(
    "refunds",
    INSTRUCTIONS,
    Verdicts,
    (
        Lookup("work_out_policy", "The policy's rule and arithmetic for one case.", Which, _work_out_policy),
        Lookup("show_records", "The purchase and the charges behind one case.", Which, _show_records),
    ),
)


def ask(brief: RefundsBrief, account: Account) -> tuple[Ruling, ...]:
    """No ruling for a request with a case that the model calls unknown. Raises `NoAnswer`."""
    asked = [(request, target) for request in brief.requests for target in request.targets]
    task = {
        "cases": [
            {"case": number, "kind": request.intent, "asked_on": request.asked_at.date(), **_about(target)}
            for number, (request, target) in enumerate(asked, 1)
        ],
        "constraints": [constraint.limit for constraint in brief.constraints],
        "rejected_before": [violation.model_dump(include={"expected", "received"}) for violation in brief.violations],
    }
    cases = Cases(brief, account)
    return AGENT.consult(task, cases, partial(_rulings, cases))


def _about(target: Target) -> dict[str, object]:
    items = {"items": [item.label for item in target.items]} if target.items else {}
    return target.model_dump(exclude_none=True, exclude={"items"}) | items


def _rulings(cases: Cases, answer: Verdicts) -> tuple[Ruling, ...]:
    verdicts = one_each(answer.verdicts, lambda verdict: verdict.case, len(cases.rulings), "case")
    named = [(ruling.request_id, verdict.rule.value) for ruling, verdict in zip(cases.rulings, verdicts, strict=True)]
    unknown = {request_id for request_id, rule in named if rule == "unknown"}
    # Worked out again, as a proposal that is left out no longer takes its share of a charge.
    brief = cases.brief.but(requests=tuple(request for request in cases.brief.requests if request.id not in unknown))
    rules = [Rule(rule) for request_id, rule in named if request_id not in unknown]
    return tuple(
        ruling if ruling.rule == rule else ruling.but(rule=rule, proposal=None)
        for ruling, rule in zip(apply_policy(brief, cases.account), rules, strict=True)
    )
