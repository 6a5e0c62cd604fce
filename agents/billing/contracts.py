"""What billing is told, and what it answers."""

from enum import StrEnum, auto

from agents.contracts import CustomerBrief, CustomerRequest, Target
from handoffs.contracts import Entry, Finding

MAX_CANDIDATES = 6


class BillingBrief(CustomerBrief):
    requests: tuple[CustomerRequest, ...]


class Conclusion(StrEnum):
    FOUND = auto()
    IRREGULAR = auto()  # Duplicated, disputed or charged after cancelling: a matter for the policy.
    NOT_BORNE_OUT = auto()  # The targets are what the ledger shows in place of what the customer believes.
    NO_RECORD = auto()
    ALL_KEPT = auto()  # The customer's exceptions leave no item.


class Answer(Entry):
    conclusion: Conclusion
    targets: tuple[Target, ...] = ()
    asked_minor: int | None = None  # An amount that the customer named and that matches no record.


class Gap(StrEnum):
    SEVERAL_RECORDS = auto()
    SEVERAL_ITEMS = auto()
    NO_SUCH_RECORD = auto()
    NO_SUCH_ITEM = auto()
    UNCONFIRMED = auto()  # The candidates are what the refund would be for, if the customer does want one.
    NO_INVOICE = auto()
    NOT_MINE = auto()  # No work for billing. It cannot say whose it is: triage decides.


class Unresolved(Entry):
    """Why a request has no answer. With candidates, the customer can settle it."""

    gap: Gap
    targets: tuple[Target, ...] = ()


class BillingFinding(Finding):
    determined: tuple[Answer, ...] = ()
    unresolved: tuple[Unresolved, ...] = ()


class Unsure(Exception):
    """Raised inside billing in place of a guess."""

    def __init__(self, gap: Gap, candidates: list[Target]) -> None:
        super().__init__(gap)
        self.gap, self.candidates = gap, tuple(candidates[-MAX_CANDIDATES:])
