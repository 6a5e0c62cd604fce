"""What the supervisor can decide. The desk carries it out."""

from dataclasses import dataclass
from enum import StrEnum, auto

from agents.billing.contracts import Answer, Unresolved
from agents.contracts import CustomerRequest, Target
from agents.refunds.contracts import Policy, Ruling
from handoffs.contracts import Brief, Claim, Entry


@dataclass(frozen=True)
class Customer:
    id: str
    plan_tier: str = ""


@dataclass(frozen=True)
class Propose:
    request: CustomerRequest
    ruling: Ruling


@dataclass(frozen=True)
class Tell:
    """Answer from a specialist's facts, from a ruling, or from the policy itself."""

    request: CustomerRequest
    source: Entry | Policy


@dataclass(frozen=True)
class Ask:
    """Ask which record is meant or, with no doubt from billing, whether the request was understood."""

    request: CustomerRequest
    doubt: Unresolved | None = None


class Cause(StrEnum):
    """The kinds of reason for an escalation."""

    NO_ACCOUNT = auto()
    DISPUTE = auto()
    ASKED_FOR_A_PERSON = auto()
    EXCHANGE = auto()
    OUT_OF_SCOPE = auto()
    SWITCHED_OFF = auto()
    POLICY_NEEDS_A_PERSON = auto()
    UNCLEAR = auto()
    NO_ANSWER = auto()
    APPROVAL_MISHAP = auto()
    BUDGET_SPENT = auto()
    AGENT_FAILED = auto()
    FINDING_REJECTED = auto()
    BREAKER_OPEN = auto()
    TRIAGE_STOPPED = auto()


BREAKDOWNS = (Cause.BUDGET_SPENT, Cause.AGENT_FAILED, Cause.FINDING_REJECTED, Cause.BREAKER_OPEN)


@dataclass(frozen=True)
class Escalate:
    request: CustomerRequest | None
    reason: str
    ruling: Ruling | None = None
    claims: tuple[Claim, ...] = ()
    cause: Cause = Cause.NO_ANSWER


Outcome = Propose | Tell | Ask | Escalate


def targets_of(outcome: Outcome) -> tuple[Target, ...]:
    source = outcome.source if isinstance(outcome, Tell) else None if isinstance(outcome, Ask) else outcome.ruling
    return (source.target,) if isinstance(source, Ruling) else source.targets if isinstance(source, Answer) else ()


@dataclass(frozen=True)
class Delegate:
    agent: str
    brief: Brief


@dataclass(frozen=True)
class Conclude:
    """End the run. Every open request has at least one outcome."""

    outcomes: tuple[Outcome, ...]
    asks_how_to_help: bool = False

    @property
    def question(self) -> Ask | None:
        """One question goes out at a time. The others wait their turn."""
        return next((outcome for outcome in self.outcomes if isinstance(outcome, Ask)), None)
