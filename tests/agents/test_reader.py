"""The local reader, on model-written sentences that are not among its examples."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.contracts import Intent, Limit
from agents.language.words import normalise, words_of
from agents.triage.reader.classifier import Classifier
from agents.triage.reader.corpus import labelled_messages, lone_examples
from agents.triage.reader.fitting import fit
from agents.triage.reader.loading import SHIPPED, tuning_for, version_for
from agents.triage.reader.local import read
from agents.triage.reading import SURE
from support.evaluation.case_files import SUITE, read_cases

pytestmark = pytest.mark.usefixtures("embedding_model")
SENT_AT = datetime(2026, 3, 20, 12, tzinfo=UTC)


def reading(text, **options):
    return read(text, message_id=1, sent_at=SENT_AT, **options)


def acted_on(text, **options):
    """Without a refund that is shown to the customer first, or that a person decides on."""
    sure = [request for request in reading(text, **options).requests if request.confidence >= SURE]
    return {r.intent for r in sure if not (r.references.unconfirmed or r.references.stops_order)}


@pytest.mark.parametrize(
    ("text", "intents"),
    [
        ("The tuner is dead, I'd like my money back", {"refund_request"}),
        ("plz refnud the guitar", {"refund_request"}),
        ("Would it be possible to return the cables?", {"refund_request"}),
        ("I was wondering if you could reimburse me for the tuner.", {"refund_request"}),
        ("You took the payment for my guitar twice, refund one of them", {"duplicate_charge"}),
        ("I see two payments of $29 from you", {"duplicate_charge"}),
        ("I stopped my membership in January yet you billed me again", {"charge_question"}),
        ("Still no refund, and it's been ten days", {"refund_status"}),
        ("Still waiting for the money from my return", {"refund_status"}),
        ("I don't want to renew my plan", {"cancel_subscription"}),
        ("The editor is too slow, so cancel my membership", {"cancel_subscription"}),
        ("End my plan and refund this month", {"cancel_subscription", "refund_request"}),
        ("Send me March's receipt. Also the export button is broken on your site.", {"invoice_request", "other"}),
        ("I need last month's receipt. Could you send it?", {"invoice_request"}),
        ("I sent the tuner back. When will the refund reach me?", {"refund_status"}),
        ("I don't want a replacement, I want a refund", {"refund_request"}),
        ("No need for a manager, just refund the tuner", {"refund_request"}),
        ("I don't want to talk to a bot, get me a human", {"human_request"}),
        ("Dear team,\n\nMy card was declined today.\n\nKind regards,\nA. Example\nHead of Refunds", {"payment_failed"}),
    ],
)
def test_it_finds_each_request(text, intents):
    assert acted_on(text) == intents


@pytest.mark.parametrize(
    "text",
    [
        "Do not cancel my membership",
        "dont refund anything",
        "I'm not asking for a refund",
        "A refund isn't necessary",
        "If I cancel now, do I lose my recordings?",
        "I might return the guitar",
        "Fix this or I'll cancel my plan",
        "I forgot to cancel my plan",
        "I was promised a refund",
        "Do refunds go back to my card?",
        "How do I cancel my plan?",
        "If you can't mend it, refund me",
        "Cancel order 5001",
        "Please cancel my order",
        "Refund the tuner or replace it",
        "I ordered the wrong strings. Cancel it.",
        "I'd like to cancel a payment",
        "The guitar arrived cracked",
        "Bitte erstatten Sie die Gitarre",
    ],
)
def test_speaking_of_a_refund_or_a_cancellation_is_not_asking_for_one(text):
    assert not acted_on(text) & {Intent.REFUND_REQUEST, Intent.CANCEL_SUBSCRIPTION}


@pytest.mark.parametrize(
    ("text", "limit", "things"),
    [
        ("Refund March but keep my subscription running", Limit.NO_CANCELLATION, []),
        ("I don't want my money back, only an explanation", Limit.NO_REFUND, []),
        ("Don't refund anything yet", Limit.NO_REFUND, []),
        ("Refund only the tuner", Limit.ONLY_ITEMS, ["tuner"]),
        ("Refund all of it apart from the guitar and the cables", Limit.KEEP_ITEMS, ["guitar", "cables"]),
        ("I want a refund, but not for the tuner", Limit.KEEP_ITEMS, ["tuner"]),
        ("Refund me or my lawyer will be in touch", Limit.PERSON_DECIDES, []),
    ],
)
def test_it_finds_constraints(text, limit, things):
    [constraint] = reading(text).constraints
    assert (constraint.limit, [mention.words for mention in constraint.mentions]) == (limit, things)


@pytest.mark.parametrize(
    ("typed", "amount"),
    [
        ("$29", "29"),
        ("29,50 €", "29.5"),
        ("€1.234,56", "1234.56"),
        ("1,234.56", "1234.56"),
        ("¥5,200", "5200"),
        ("29 bucks", "29"),
    ],
)
def test_it_reads_amounts_as_people_type_them(typed, amount):
    references = reading(f"What is the {typed} charge?").requests[0].references
    assert (references.amounts, references.numbers) == ((Decimal(amount),), ())


@pytest.mark.parametrize(
    ("typed", "firsts"),
    [
        ("on 3 March", [date(2026, 3, 3)]),
        ("on Dec 24th", [date(2025, 12, 24)]),
        ("in February", [date(2026, 2, 1)]),
        ("on 2026-01-15", [date(2026, 1, 15)]),
        ("on 02/03/2026", [date(2026, 2, 3), date(2026, 3, 2)]),
        ("yesterday", [date(2026, 3, 19)]),
        ("that you may have made", []),
    ],
)
def test_it_reads_dates_as_people_type_them(typed, firsts):
    references = reading(f"What is the charge {typed}?").requests[0].references
    assert ([period.first for period in references.periods], references.numbers) == (firsts, ())


def test_a_card_or_phone_number_is_no_order_number():
    [request] = reading("Refund order no. A-5001 to my card ending in 42424, phone 5550100200").requests
    assert request.references.numbers == ("a-5001",)


def test_the_subject_makes_the_request_only_when_the_body_makes_none():
    assert acted_on("It arrived in pieces.", subject="Refund for order 5001") == {"refund_request"}
    assert acted_on("What's your returns policy?", subject="Refund") == {"refund_policy"}


def test_a_message_too_long_to_read_whole_goes_to_a_person():
    assert acted_on("Refund the guitar. " + "I mean it. " * 150) == {"other"}


@pytest.mark.parametrize(
    "text", ["Je voudrais être remboursé", "返金してください", "Refund it. Nie, jednak nie zwracajcie mi pieniędzy"]
)
def test_a_language_that_it_cannot_read_is_for_a_person(text):
    assert [request.intent for request in reading(text).requests] == ["other"]


def test_the_shipped_weights_were_fitted_on_todays_examples(embedding_model):
    """If this fails, run `make reader`."""
    assert {*SHIPPED.iterdir()} == {SHIPPED / f"{version_for(None)}.npz", tuning_for(embedding_model)}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_fitting_learns_boundaries_and_labels_from_examples():
    classifier = Classifier(fit(lone_examples()[::30], labelled_messages()[::12], None), None, "small")
    clauses = classifier.cut("the tuner arrived broken and i would like a refund.")
    assert [max(scores, key=scores.get) for scores in classifier.score(clauses)] == ["complaint", "refund_request"]


def test_no_benchmark_message_is_among_the_examples():
    examples = {tuple(words_of(" ".join(text for text, _ in message))) for message in labelled_messages()}
    examples |= {tuple(words_of(example.text)) for example in lone_examples()}
    turns = [turn for case in read_cases([SUITE], datetime.now(UTC)) for turn in case.turns]
    measured = {tuple(words_of(normalise(turn.text))) for turn in turns}
    assert not {words for words in measured & examples if len(words) > 4}


PIECES = "refund cancel not the order 12 $5 , . and but only if one of both except back \n # ٣ 31/02 may ’ İ"
words = st.sampled_from(PIECES.split(" "))


@given(st.one_of(st.text(max_size=200), st.lists(words, max_size=30).map(" ".join)))
def test_any_text_can_be_read(text):
    result = reading(text)
    assert len({request.id for request in result.requests}) == len(result.requests)


@pytest.mark.parametrize(
    ("text", "is_asked_about"),
    [
        ("I never got round to cancelling. Could you see to it, and refund the last payment?", True),
        ("I had been meaning to quit. Please sort that out and refund this month.", True),
        ("I cancelled in January and was still billed. Please sort that out and refund me.", False),
    ],
)
def test_a_plea_that_points_back_at_a_cancellation_is_not_dropped(text, is_asked_about):
    doubts = {request.intent for request in reading(text).requests if request.confidence < SURE}
    assert (Intent.CANCEL_SUBSCRIPTION in doubts) == is_asked_about


def test_a_parcel_is_asked_after_beside_a_refund_of_something_else():
    assert acted_on("Please refund the tuner, and where is my guitar?") == {"refund_request", "order_status"}


@pytest.mark.parametrize(("text", "quantity"), [("Refund the 2 m cable", None), ("Refund 2 M shirts", 2)])
def test_a_measure_is_not_a_count(text, quantity):
    assert [mention.quantity for mention in reading(text).requests[0].references.mentions] == [quantity]
