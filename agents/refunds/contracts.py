"""What refunds is told, and what it answers."""

from datetime import datetime
from enum import StrEnum, auto

from agents.contracts import CustomerBrief, Intent, Target
from handoffs.contracts import Contract, Entry, Finding, Request
from ledger.items import Item


class Ceiling(Contract):
    """A refund that would bring those of its charge above this goes to a person."""

    currency: str
    amount_minor: int


class Policy(Contract):
    """The settings of the refund policy. Each change is a new version."""

    version: int
    goods_days: int
    subscription_days: int
    mistake_days: int  # For duplicates, and renewals after a cancellation.
    ceilings: tuple[Ceiling, ...] = ()


DEFAULT_POLICY = Policy(version=1, goods_days=30, subscription_days=14, mistake_days=120)


class RefundsRequest(Request):
    intent: Intent
    asked_at: datetime
    targets: tuple[Target, ...]
    asked_minor: int | None = None  # An amount that the customer named and that matches no record.
    part_only: bool = False
    further: bool = False
    stops_order: bool = False


class RefundsBrief(CustomerBrief):
    requests: tuple[RefundsRequest, ...]
    policy: Policy


class Rule(StrEnum):
    # These propose.
    DUPLICATE = auto()
    AFTER_CANCELLING = auto()
    RECENT_SUBSCRIPTION_CHARGE = auto()
    RETURN = auto()
    CANCELLATION = auto()
    # These explain or decline.
    NEVER_SUCCEEDED = auto()
    ALREADY_REFUNDED = auto()
    NOT_ASKED = auto()
    NOT_WANTED = auto()
    SUBSCRIPTION_WINDOW_PASSED = auto()
    GOODS_WINDOW_PASSED = auto()
    ALREADY_CANCELLED = auto()
    # These need a person.
    DISPUTED = auto()
    OLD_MISTAKE = auto()
    NOT_DELIVERED = auto()
    UNITEMISED_REFUND = auto()
    PART_PAYMENT = auto()
    OTHER_AMOUNT = auto()
    OVER_THE_CEILING = auto()
    NO_RULE = auto()


NEEDS_A_PERSON = frozenset(
    {
        Rule.DISPUTED,
        Rule.OLD_MISTAKE,
        Rule.NOT_DELIVERED,
        Rule.UNITEMISED_REFUND,
        Rule.PART_PAYMENT,
        Rule.OTHER_AMOUNT,
        Rule.OVER_THE_CEILING,
        Rule.NO_RULE,
    }
)


class RefundProposal(Contract):
    charge: str
    charge_version: int
    amount_minor: int
    currency: str
    items: tuple[Item, ...] = ()


class CancellationProposal(Contract):
    subscription: str


class Ruling(Entry):
    """The policy's result for one target. `working` shows the approver the rule's arithmetic."""

    target: Target
    rule: Rule
    working: str
    proposal: RefundProposal | CancellationProposal | None = None


class RefundsFinding(Finding):
    determined: tuple[Ruling, ...] = ()
