"""The tuned model, and the examples that it is made from."""

import re

import pytest

from agents.contracts import Fate
from agents.triage.reader import corpus
from agents.triage.reader.clauses import LABELS
from agents.triage.reader.loading import load_classifier
from agents.triage.reader.local import clauses_in
from agents.triage.reader.things import things_marked
from agents.triage.reader.tuned import WINDOW


def things_in(text):
    return [(thing.fate, thing.mention.words, thing.mention.quantity) for thing in things_marked(clauses_in(text))]


def test_every_example_has_known_labels_and_closed_marks():
    faulty = [c for m in corpus.labelled_messages() for c in m if c.label not in LABELS or re.search("[{}]", c.text)]
    assert faulty == []


@pytest.mark.usefixtures("embedding_model")
@pytest.mark.parametrize(
    ("text", "things"),
    [
        (
            "The banjo is a joy, but the capo has snapped. Please refund it.",
            [(Fate.SPARED, "banjo", None), (Fate.WANTED, "capo", None)],
        ),
        (
            "The capo is a joy, but the banjo has snapped. Please refund it.",
            [(Fate.SPARED, "capo", None), (Fate.WANTED, "banjo", None)],
        ),
        (
            "Please refund everything but the metronome.",
            [(Fate.WHOLE, "everything", None), (Fate.SPARED, "metronome", None)],
        ),
        ("Please refund two of the drum sticks.", [(Fate.WANTED, "drum sticks", 2)]),
        ("Please refund the 1.5 litre flasks.", [(Fate.WANTED, "1 5 litre flasks", None)]),
        ("Please refund the taller of the two stools.", [(Fate.WANTED, "taller stools", 1)]),
        ("I want neither of the two stools. Please refund me.", [(Fate.WANTED, "stools", 2)]),
        ("I would like a refund.", []),
    ],
)
def test_things_are_marked_with_their_fate_and_count(text, things):
    assert things_in(text) == things


@pytest.mark.usefixtures("embedding_model")
def test_a_message_of_several_windows_has_its_clauses_labelled_and_no_thing_marked():
    text = "Please refund the capo. " + "We had a lovely time at the festival. " * (WINDOW // 4) + "Cancel my plan."
    first, *_, last = clauses_in(text)
    assert (first.label, last.label, things_in(text)) == ("refund_request", "cancel_subscription", [])


@pytest.mark.usefixtures("embedding_model")
def test_a_clause_longer_than_the_model_can_read_still_gets_a_label():
    assert len(load_classifier().tuned.hear(("hello", "#?! " * 400, "\u200b")).logits) == 3


def test_with_no_embedding_model_nothing_is_marked(settings):
    settings.EMBEDDING_MODEL = "none"
    assert things_in("Please refund the capo.") == []
