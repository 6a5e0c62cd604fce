"""How far each refund or cancellation has got, in the customer's terms."""

from datetime import datetime
from typing import NamedTuple

from approvals.models import Approval, Payout, State
from support.tickets.models import Message, Ticket

ENDINGS: dict[str, str] = {
    State.REJECTED: "Not approved",
    State.WITHDRAWN: "Withdrawn",
    State.LAPSED: "Looked at again",
    State.FAILED: "Could not be completed",
}


class Step(NamedTuple):
    label: str
    at: datetime | None  # None while it is still to come.
    is_an_ending: bool = False


class Progress(NamedTuple):
    title: str
    steps: list[Step]
    remark: str


def progress_on(ticket: Ticket) -> list[Progress]:
    approvals = ticket.approvals.select_related("subscription").prefetch_related("audit_trail")
    return [_progress(approval) for approval in approvals if _is_shown(approval, ticket)]


def _is_shown(approval: Approval, ticket: Ticket) -> bool:
    """Not while the reply that would first tell of it is still a draft."""
    told = ticket.messages.filter(author=Message.Author.TRIAGE, created_at__gte=approval.created_at)
    return approval.is_known_to_the_customer and bool(approval.gateway or not ticket.draft or told.exists())


def _progress(approval: Approval) -> Progress:
    reached = {entry.state: entry.at for entry in reversed(approval.audit_trail.all())}
    plan = approval.subscription
    steps = [Step("Requested", approval.created_at), Step("Approved", reached.get(State.APPROVED))]
    if approval.state in ENDINGS:
        steps = [*(step for step in steps if step.at), Step(ENDINGS[approval.state], reached.get(approval.state), True)]
    else:
        steps.append(Step("Cancelled" if plan else "Paid", reached.get(State.PAID)))
    remarks: dict[str, str] = {
        Payout.PENDING: "Our payment provider is processing it.",
        Payout.NEEDS_ACTION: "Our payment provider needs your bank details.",
        Payout.UNKNOWN: "We are confirming it with our payment provider.",
    }
    title = f"Cancelling {plan.plan}" if plan else f"Refund of {approval.amount}"
    return Progress(title, steps, "" if approval.state in ENDINGS else remarks.get(approval.payout, ""))
