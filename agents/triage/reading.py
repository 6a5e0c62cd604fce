"""What a reader makes of one message. It is read on its own; `memory` relates it to the ticket."""

from typing import Literal

from agents.contracts import CustomerConstraint, CustomerRequest, Limit, Mention, References
from handoffs.contracts import Payload

# The confidence at which triage acts on a request. Below it, triage asks.
SURE = 0.7


class Reading(Payload):
    requests: tuple[CustomerRequest, ...] = ()
    constraints: tuple[CustomerConstraint, ...] = ()
    # For when the message answers a question or corrects a request.
    references: References = References()
    choice: int | Literal["all"] | None = None  # A place in a list, counted from 1.
    agrees: bool | None = None
    asks_back: bool = False  # A question, in place of an answer.
    corrects: bool = False
    adds: bool = False  # "Also", "as well".
    continues: bool = False  # Names one more thing and nothing else: "and the lamp too".
    withdraws: bool = False
    means_all: bool = False  # "Forget both", as against "forget it".
    wavers: bool = False  # May take back or change something that waits, though it does not plainly say so.
    only_praises: bool = False  # It wavers only by praising things that it names, which may not be those that wait.
    only_points: bool = False  # It names a thing or a record, and says nothing of it: "the blue one".
    recount: Mention | None = None  # Another number of what waits: "make it three".
    called_off: tuple[Mention, ...] = ()  # What it takes back by name: "never mind about the lamp".
    spares_a_plan: bool = False  # It wants no refund of a plan's charge, whatever it wants for goods.
    has_substance: bool = False  # More than a greeting or thanks, whether or not a request was found in it.
    thanks: bool = False

    def has(self, *limits: Limit) -> bool:
        return any(constraint.limit in limits for constraint in self.constraints)

    @property
    def main_request(self) -> CustomerRequest | None:
        """The weightiest of those that triage would act on, or else its best guess."""
        return min(self.requests, key=lambda request: request.confidence < SURE, default=None)

    @property
    def real_requests(self) -> list[CustomerRequest]:
        """Without guesses, and without a bare answer such as "#1042" that only looks like a request."""
        bare = self.references.point_at_something or self.choice is not None or self.agrees is not None
        return [r for r in self.requests if r.confidence >= (0.9 if bare and len(r.words.split()) <= 6 else SURE)]
