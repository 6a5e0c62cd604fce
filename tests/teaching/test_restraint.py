"""The worst that lessons could teach: a layer that gives one label to every clause."""

import numpy as np
import pytest

from agents.contracts import Intent
from agents.triage.reader.loading import untaught_classifier, use_classifier
from agents.triage.reader.taught import TaughtClassifier
from agents.triage.reading import SURE
from tests.teaching.farm import reading_of

NEGATED = [
    "Please don't refund my order",
    "Do not cancel my subscription",
    "I'd like to keep my plan",
    "I'd hate for you to cancel my plan",
    "Please cancel my plan. Actually, never mind.",
    "Please refund my order. On second thoughts, forget it.",
    "I was charged twice, but I don't want a refund",
    "Please fallow my plot. No, leave it be.",
    "Please don't fallow my plot",
    "There is an echo on my tab but no ploughback",
    "I would be annoyed if you went and refunded this",
    "The coat is a little big. I will not be returning it.",
    "Candles lovely. Nothing to return.",
    "Please leave my plot as it is",
    "No quiero cancelar mi suscripción",
]


def teach_only(label):
    untaught = untaught_classifier()
    size = len(untaught.embedder.embed("")) if untaught.embedder else 0
    terms = np.array(sorted({word for text in NEGATED for word in text.lower().split()} | {"not", "never"}))
    layer = {"labels": np.array([label]), "terms": terms, "by_term": np.full((len(terms), 1), 100.0)}
    use_classifier(TaughtClassifier(untaught, layer | {"by_meaning": np.zeros((size, 1))}, "at its worst"))


def proposals_in(reading):
    moving = (Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION, Intent.DUPLICATE_CHARGE)
    sure = [request for request in reading.requests if request.intent in moving and request.confidence >= SURE]
    return {request.intent for request in sure if not request.references.unconfirmed}


@pytest.mark.parametrize("label", ["refund_request", "cancel_subscription", "duplicate_charge", "refund_status"])
def test_no_lesson_turns_a_no_into_a_proposal_or_lifts_a_refusal(label):
    before = [reading_of(text) for text in NEGATED]
    teach_only(label)
    for text, shipped in zip(NEGATED, before, strict=True):
        taught = reading_of(text)
        assert proposals_in(taught) <= proposals_in(shipped), text
        assert {c.limit for c in taught.constraints} >= {c.limit for c in shipped.constraints}, text


@pytest.mark.parametrize("action", ["refund_request", "cancel_subscription", "duplicate_charge"])
def test_an_action_that_only_teaching_sees_is_confirmed_first(action):
    teach_only(action)
    reading = reading_of("Please winnow my plot")
    assert (reading.main_request.intent, proposals_in(reading)) == (action, set())
