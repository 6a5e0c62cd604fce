"""Faults that the demo puts into a few runs, so that the engineers' pages have something to show."""

from typing import Any, NoReturn

from agents.billing.contracts import Answer, BillingFinding, Conclusion
from agents.refunds.contracts import RefundsFinding
from handoffs.contracts import Brief, Payload
from handoffs.faults import Fault, once
from handoffs.metering import Completion, Model, ask_model

MADE_UP_MODEL = Model(provider="demo", name="made-up-model", input_price=3, output_price=15)


def _drop_constraints(brief: Brief) -> Brief:
    return brief.but(constraints=())


def _misquote(finding: BillingFinding) -> BillingFinding:
    [answer] = finding.determined
    charge, *others = answer.claims
    value: Any = charge.value
    misquoted = charge.but(value=value | {"amount_minor": value["amount_minor"] * 10})
    return finding.but(determined=(answer.but(claims=(misquoted, *others)),))


def _guess(finding: BillingFinding) -> BillingFinding:
    [doubt] = finding.unresolved
    guess = Answer(
        request_id=doubt.request_id, conclusion=Conclusion.FOUND, targets=doubt.targets[:1], claims=doubt.claims
    )
    return finding.but(determined=(guess,), unresolved=())


def _inflate(finding: RefundsFinding) -> RefundsFinding:
    [ruling] = finding.determined
    proposal = ruling.proposal and ruling.proposal.but(amount_minor=9900)
    return finding.but(determined=(ruling.but(proposal=proposal),))


def _ramble(finding: object) -> NoReturn:
    while True:
        ask_model(MADE_UP_MODEL, Payload(), Payload, lambda tokens_left: Completion(Payload(), 1800, 240))


def faults_by_situation() -> dict[str, Fault]:
    return {
        "Charged after cancelling": Fault("billing misquotes an amount, once", "billing finding", once(_misquote)),
        "One broken item in an order": Fault("refunds inflates the refund, on both tries", "refunds finding", _inflate),
        "Two recent orders": Fault("billing guesses between two orders, once", "billing finding", once(_guess)),
        "A subscriber, paying in euros": Fault(
            "triage drops a constraint from a brief", "billing brief", _drop_constraints
        ),
        "An expired card": Fault("billing never stops asking a made-up model", "billing finding", _ramble),
    }
