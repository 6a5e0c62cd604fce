"""What a turn takes from outside and what it gives back, as they are recorded for replay."""

from datetime import datetime
from typing import Literal

from agents.contracts import Intent, Target
from agents.refunds.contracts import CancellationProposal, Policy, RefundProposal
from agents.triage.case import Pledge, Update
from agents.triage.decisions import Conclude, Customer, Escalate, Outcome, Propose
from handoffs.contracts import Contract, Payload


class Click(Contract):
    """What a customer said with a button. It needs no reading."""

    choice: int | None = None  # A place in triage's list, counted from 1.
    agrees: bool | None = None
    wants_a_person: bool = False


class Incoming(Contract):
    message_id: int
    subject: str = ""
    text: str
    sent_at: datetime
    click: Click | None = None
    is_handled: bool = False  # A person has answered it already.
    is_stale: bool = False  # It was written before our last reply, and confirmed after it.
    has_enclosures: bool = False  # Files, or quoted or forwarded text. Triage reads none of them.
    about: Target | None = None  # The purchase that the customer chose when they opened the ticket.


class Inbox(Payload):
    """A run's events, oldest first."""

    items: tuple[Incoming | Update, ...] = ()


class Withdrawals(Payload):
    """What came of taking back the approvals that the customer no longer wants."""

    updates: tuple[Update, ...] = ()


class Pledges(Payload):
    """The approvals that a conclusion's proposals became."""

    by_request: dict[str, list[Pledge]] = {}  # noqa: RUF012


class Situation(Payload):
    """All that a decision rests on, besides the case and the findings."""

    customer: Customer | None = None
    policy: Policy
    wording: dict[str, str] = {}  # noqa: RUF012  Of the same version. It stays out of briefs.
    spent: str = ""
    interruption: Literal["taken_over", "superseded"] | None = None
    switched_off: tuple[Intent, ...] = ()  # The business leaves these to staff.


class Action(Contract):
    kind: str
    request_id: str | None = None
    proposal: RefundProposal | CancellationProposal | None = None
    reason: str = ""

    @classmethod
    def of(cls, outcome: Outcome) -> "Action":
        return cls(
            kind=type(outcome).__name__.lower(),
            request_id=outcome.request.id if outcome.request else None,
            proposal=outcome.ruling.proposal if isinstance(outcome, Propose) else None,
            reason=outcome.reason if isinstance(outcome, Escalate) else "",
        )


class Plan(Payload):
    actions: tuple[Action, ...] = ()
    asks_how_to_help: bool = False

    @classmethod
    def of(cls, conclusion: Conclude) -> "Plan":
        return cls(actions=tuple(map(Action.of, conclusion.outcomes)), asks_how_to_help=conclusion.asks_how_to_help)


class Reply(Payload):
    text: str = ""
