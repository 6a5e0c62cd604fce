"""A clause, and the labels that it can have."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from agents.contracts import Intent
from agents.triage.reader.classifier import Scores
from agents.triage.reading import SURE

# A guess stays just under the confidence at which triage acts, so it is confirmed first.
UNSPOKEN = SURE - 0.01
LIKELY = 0.5
# The chance at which a request that has grammar on its side is asked about.
NOT_RULED_OUT = 0.03
ACTIONS = (Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION)


class Aside(StrEnum):
    """What a clause does when it is none of the intents."""

    BACKGROUND = auto()
    COMPLAINT = auto()
    SATISFIED = auto()
    EXCEPTION = auto()
    REFUSAL = auto()
    WITHDRAWAL = auto()
    CORRECTION = auto()
    ADDITION = auto()
    REFERENCE = auto()
    YES = auto()
    NO = auto()
    THANKS = auto()
    FOREIGN = auto()
    ORDER_CANCELLATION = auto()  # Worked as a refund, which a person decides on.


Label = Intent | Aside
LABELS: dict[str, Label] = {label.value: label for label in (*Intent, *Aside)}


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: int
    label: Label
    confidence: float
    refuses: tuple[Intent, ...] = ()
    asks: tuple[Intent, ...] = ()  # By grammar alone.
    is_spelt_out: bool = False  # Grammar and classifier agree that it asks for the action that is its label.
    scores: Scores = field(default_factory=dict, compare=False, repr=False)

    @property
    def intent(self) -> Intent | None:
        if self.label == Aside.ORDER_CANCELLATION:
            return Intent.REFUND_REQUEST
        return self.label if isinstance(self.label, Intent) else None

    @property
    def is_sure(self) -> bool:
        """Whether this is a request that triage would act on."""
        return self.intent is not None and self.confidence >= SURE

    def chance_of(self, *labels: Label) -> float:
        return max(sum(self.scores.get(label, 0) for label in labels), self.confidence * (self.label in labels))
