"""The vocabulary that triage and its specialists share."""

from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum, auto
from typing import Any, Literal

from pydantic import Field

from handoffs.contracts import Brief, Confidence, Constraint, Contract, Request
from ledger.items import Item

MAX_WORDS_LENGTH = 500
MAX_REFERENCES = 20


class Intent(StrEnum):
    """In order of weight: a message's main request is the first of these that it holds."""

    DISPUTE = auto()
    HUMAN_REQUEST = auto()
    DUPLICATE_CHARGE = auto()
    EXCHANGE = auto()
    REFUND_STATUS = auto()
    REFUND_REQUEST = auto()
    CANCEL_SUBSCRIPTION = auto()
    PAYMENT_FAILED = auto()
    INVOICE_REQUEST = auto()
    CHARGE_QUESTION = auto()
    ORDER_STATUS = auto()
    SUBSCRIPTION_QUESTION = auto()
    REFUND_POLICY = auto()
    OTHER = auto()


class Target(Contract):
    """The ledger records that a request is about."""

    charge: str | None = None
    order: str | None = None
    subscription: str | None = None
    items: tuple[Item, ...] = ()  # None named means the whole order.


class Role(StrEnum):
    """What the customer said of an item."""

    ASKED = auto()
    FAULTY = auto()
    MENTIONED = auto()
    BOUGHT = auto()
    PRAISED = auto()


class Mention(Contract):
    """Words that may name an item or a plan."""

    words: str = Field(max_length=MAX_WORDS_LENGTH)
    details: str = Field("", max_length=MAX_WORDS_LENGTH)  # They can only tell like items apart: "in black".
    role: Role = Role.ASKED
    quantity: int | None = None
    plural: bool = False
    listed: bool = False  # Joined to another by "and".
    piece_of: str = Field("", max_length=MAX_WORDS_LENGTH)  # The guitar of "the varnish on my guitar".
    by_price: Literal["dearest", "cheapest"] | None = None
    # Surely names a thing. If no record fits it, billing asks and does not pass over it.
    definite: bool = False


class Fate(StrEnum):
    """What a message, read as a whole, wants done with a thing."""

    WANTED = auto()
    SPARED = auto()  # Kept, excepted, or only in the story.
    BATCH = auto()  # Only some of it goes back: the mugs of "I bought three mugs, and one is cracked".
    WHOLE = auto()  # An order, or the rest of one.
    LANDMARK = auto()  # Only says which order: the tent of "the order with the tent".
    PLAN_CHARGE = auto()


ASKED_FOR = (Fate.WANTED, Fate.WHOLE, Fate.PLAN_CHARGE)


class Thing(Contract):
    """A phrase that the tuned model marked."""

    fate: Fate
    confidence: Confidence
    mention: Mention
    refers_back: bool = False  # "Those two mugs" may repeat an earlier phrase, where "two mugs" may add to it.
    numbers: tuple[str, ...] = ()
    amounts: tuple[Decimal, ...] = ()


class Period(Contract):
    first: date
    last: date
    rough: bool = False


class References(Contract):
    """How the customer pointed at records, and what the conversation has settled."""

    numbers: tuple[str, ...] = ()  # Given as an order or invoice number, so each must exist.
    possible_numbers: tuple[str, ...] = ()
    amounts: tuple[Decimal, ...] = ()
    periods: tuple[Period, ...] = ()
    mentions: tuple[Mention, ...] = ()
    things: tuple[Thing, ...] = ()  # A second opinion, which owes nothing to the grammar behind the other fields.
    things_missing: bool = False  # The request spans messages, and `things` covers only a part of it.
    just_one: bool = False  # "One of them", of the things mentioned.
    by_price: Literal["dearest", "cheapest"] | None = None
    position: Literal["first", "previous", "latest", "current"] | None = None
    topic: Literal["order", "subscription"] | None = None
    whole_order: bool = False
    some_items: bool = False  # "One of the items", without saying which.
    every_order: bool = False
    several_invoices: bool = False
    about_goods: bool = False  # The goods are faulty, unwanted or going back.
    names_the_order: bool = False  # "Refund the order", as against "refund it".
    further: bool = False  # "The other mug too": on top of an earlier refund.
    tangled: bool = False  # Some of the things named may be ruled out, and the reader cannot tell which.
    part_only: bool = False  # A share that the policy has no rule for, such as half or the postage.
    unconfirmed: bool = False  # A refund is meant, but was not plainly asked for. The customer is shown it first.
    contested: bool = False  # The two opinions differ on what stays, so the customer must see the very items.
    may_spare: bool = False  # Something may be meant to stay, so only items that are plainly asked for can go.
    plural: bool = False  # "Refund them".
    count: int | None = None  # Of the things that a pronoun stands for: "it", "both", "those three".
    stops_order: bool = False  # "Cancel my order", with no refund asked for in so many words.
    chosen: tuple[Target, ...] = ()  # Picked from a list that triage gave.
    offered: tuple[Target, ...] = ()  # That list, when the answer to it was not a plain pick.
    last_discussed: tuple[Target, ...] = ()

    @property
    def name_items(self) -> bool:
        return any(mention.definite and mention.role == Role.ASKED for mention in self.mentions)

    @property
    def picked_exactly(self) -> bool:
        """To pick only an order leaves open what of it goes back."""
        return any(target != Target(order=target.order) for target in self.chosen)

    @property
    def point_at_something(self) -> bool:
        things = any(mention.definite and mention.role != Role.PRAISED for mention in self.mentions)
        return bool(self.numbers or self.amounts or self.position or self.whole_order or things)


class CustomerRequest(Request):
    intent: Intent
    words: str = Field(max_length=MAX_WORDS_LENGTH)
    confidence: Confidence
    asked_at: datetime
    references: References = References()


class Limit(StrEnum):
    NO_REFUND = auto()
    NO_CANCELLATION = auto()
    ONLY_ITEMS = auto()
    KEEP_ITEMS = auto()
    PERSON_DECIDES = auto()  # After a threat of a chargeback or legal action, or a report of fraud.


class CustomerConstraint(Constraint):
    limit: Limit
    confidence: Confidence = 1
    mentions: tuple[Mention, ...] = ()
    request_id: str | None = None  # None binds the whole ticket.

    def terms(self) -> dict[str, Any]:
        """The mentions are the customer's words, which not every agent may see."""
        return self.model_dump(mode="json", exclude={"mentions"})


class CustomerBrief(Brief):
    customer_id: str
    plan_tier: str = ""
    constraints: tuple[CustomerConstraint, ...] = ()
