"""All that triage remembers of a ticket between runs."""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import Any, Literal

from agents.contracts import CustomerConstraint, CustomerRequest, Limit, Target
from handoffs.contracts import Contract, Payload

MAX_QUESTIONS_IN_A_ROW = 2
ITEM_LIMITS = (Limit.ONLY_ITEMS, Limit.KEEP_ITEMS)


class Standing(StrEnum):
    OPEN = auto()
    ASKED = auto()  # Waits for the customer.
    PROPOSED = auto()  # Has approvals under way.
    WITH_STAFF = auto()
    ANSWERED = auto()
    WITHDRAWN = auto()


LIVE = (Standing.OPEN, Standing.ASKED, Standing.PROPOSED)


class Pledge(Contract):
    """An approval that is under way, and what it is for."""

    approval: str
    target: Target


class Matter(Contract):
    """A request, and how far it has got."""

    request: CustomerRequest
    standing: Standing = Standing.OPEN
    targets: tuple[Target, ...] = ()
    pledges: tuple[Pledge, ...] = ()
    was_told: bool = False  # It ended with an explanation or a refusal.
    after_lapse: bool = False

    @property
    def order_numbers(self) -> set[str]:
        """As the reader gives them: in lower case."""
        return {target.order.lower() for target in self.targets if target.order}


class Question(Contract):
    """What triage last asked. With no request, it asked how it could help."""

    request_id: str | None = None
    candidates: tuple[Target, ...] = ()  # Empty when it asked for a yes or a no.
    is_an_offer: bool = False  # A yes takes all the candidates, and a no drops the request.


class Update(Contract):
    """News of an approval that the customer has yet to hear."""

    approval: str
    state: Literal[
        "approved",
        "processing",
        "needs_action",
        "paid",
        "rejected",
        "withdrawn",
        "lapsed",
        "failed",
        "reversed",
        "unknown",
        "stopped",
        "stopping",
        "unstoppable",
        "elsewhere",
    ]
    amount_minor: int | None = None  # None for a cancellation.
    currency: str = ""
    plan: str = ""
    note: str = ""  # Why it was rejected, or why less was approved.
    proposed_minor: int | None = None  # Set if less was approved.


class Remark(StrEnum):
    """What the customer's last message called for, besides any request."""

    THANKS = auto()
    DROPPED = auto()
    NOTED = auto()


class Case(Payload):
    matters: tuple[Matter, ...] = ()
    constraints: tuple[CustomerConstraint, ...] = ()
    question: Question | None = None
    questions_in_a_row: int = 0
    abandoned: bool = False  # Nobody waits for an answer to the question any longer.
    offered_a_person: bool = False
    after_staff: Literal["answer", "question"] | None = None  # What a person wrote, if triage has not spoken since.
    to_withdraw: tuple[str, ...] = ()  # Approvals that the customer no longer wants.
    second_thoughts: tuple[Limit, ...] = ()  # Refusals that may be meant for another ticket's approvals.
    updates: tuple[Update, ...] = ()
    remark: Remark | None = None
    carried_over: tuple[str, ...] = ()  # During a run, the requests and constraints that earlier turns left.

    @property
    def asked_about(self) -> Matter | None:
        request_id = self.question and self.question.request_id
        return next((matter for matter in self.matters if matter.request.id == request_id), None)

    @property
    def candidates(self) -> tuple[Target, ...]:
        return self.question.candidates if self.question else ()

    @property
    def awaits_a_yes(self) -> bool:
        return self.question is not None and (self.question.is_an_offer or not self.question.candidates)

    def with_matter(self, matter: Matter, **changes: Any) -> "Case":
        changed = matter.but(**changes)
        return self.but(matters=tuple(changed if m.request.id == matter.request.id else m for m in self.matters))

    def recalling(self, matter: Matter, standing: Standing) -> "Case":
        """Move a matter on, and mark its approvals for withdrawal."""
        unwanted = (*self.to_withdraw, *(pledge.approval for pledge in matter.pledges))
        return self.with_matter(matter, standing=standing).but(to_withdraw=unwanted)

    def standing(self, *standings: Standing) -> list[Matter]:
        return [matter for matter in self.matters if matter.standing in standings]

    def has(self, limit: Limit) -> bool:
        return any(constraint.limit == limit for constraint in self.constraints)

    def without(self, limits: Iterable[Limit], request_id: str | None = None) -> "Case":
        lifted = {(limit, request_id) for limit in limits}
        return self.but(constraints=tuple(c for c in self.constraints if (c.limit, c.request_id) not in lifted))
