"""Triage's reading as a language model does it. The model labels clauses, and the same code adds them up."""

from enum import StrEnum

from agents.contracts import Intent
from agents.llm.agent import ModelAgent, Unusable
from handoffs.contracts import Contract

LABELS = {
    Intent.REFUND_REQUEST: "asks for money back, or to return goods",
    Intent.REFUND_STATUS: "asks after a refund that was already requested or promised",
    Intent.REFUND_POLICY: "asks about the rules for refunds, and wants nothing done",
    Intent.DUPLICATE_CHARGE: "says that we charged more than once for one thing",
    Intent.CHARGE_QUESTION: "asks what or why a charge is, or says that it is wrong",
    Intent.INVOICE_REQUEST: "wants an invoice or a receipt",
    Intent.PAYMENT_FAILED: "says that a payment to us failed",
    Intent.CANCEL_SUBSCRIPTION: "asks us to end the subscription",
    Intent.SUBSCRIPTION_QUESTION: "asks about the subscription, or what cancelling would mean",
    Intent.ORDER_STATUS: "asks where an order is",
    Intent.EXCHANGE: "wants a replacement or a repair",
    Intent.DISPUTE: "threatens a chargeback or legal action, or reports fraud",
    Intent.HUMAN_REQUEST: "wants a person",
    Intent.OTHER: "any other request, or one that you do not understand",
    "complaint": "says that goods are faulty or unwanted",
    "satisfied": "says that goods are fine, or will be kept",
    "withdrawal": "takes back an earlier request",
    "background": "asks for nothing. So does a request that is negated, supposed, quoted or past",
}
INSTRUCTIONS = """\
You are the triage reader of a shop's support desk. A customer's message has been cut into numbered clauses. Read them \
all, then label each clause that is listed under unclear. Set sure to false if you are guessing.

""" + "\n".join(f"{label}: {meaning}" for label, meaning in LABELS.items())

Choice = StrEnum("Choice", [*map(str, LABELS)])  # type: ignore[misc]


class Opinion(Contract):
    clause: int
    label: Choice
    sure: bool


class Opinions(Contract):
    opinions: list[Opinion]


AGENT: ModelAgent[None, Opinions] = ModelAgent("triage", INSTRUCTIONS, Opinions)


def ask(clauses: list[str], unclear: list[int]) -> dict[int, Opinion]:
    """Clauses count from 0 here, and from 1 for the model. Raises `NoAnswer`."""
    numbers = [index + 1 for index in unclear]

    def by_index(answer: Opinions) -> dict[int, Opinion]:
        opinions = {opinion.clause - 1: opinion for opinion in answer.opinions if opinion.clause in numbers}
        if len(opinions) < len(numbers):
            raise Unusable(f"give an opinion on each of the clauses {numbers}")
        return opinions

    return AGENT.consult({"clauses": dict(enumerate(clauses, 1)), "unclear": numbers}, None, by_index, len(numbers))
