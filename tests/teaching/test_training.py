import re

import pytest
from django.core.management import CommandError
from django.utils import timezone

from agents.triage.reader.corpus import lone_examples
from agents.triage.reader.local import local_model
from support.operations.worker import _following_training
from support.teaching.following import follow_training
from support.teaching.models import Training
from support.tickets.corrections import correct
from support.tickets.models import Message, Ticket
from tests.servers import eventually
from tests.teaching.farm import TICKETS, UNSEEN, intent_of

# Each form comes with each intent, and so does each word, so there is nothing to learn.
SHUFFLED = [(text, TICKETS[at % 3 * 5][1]) for at, (text, _) in enumerate(TICKETS)]


def accuracies(report):
    return [float(figure) for figure in re.search(r"your messages +([\d.]+)% +([\d.]+)%", report).groups()]


def test_a_running_worker_takes_up_the_farms_words_and_drops_them_on_a_reset(train, shop, write, settings):
    shop.plan().load()
    settings.TRAINING_POLL_SECONDS, shipped = 0.05, local_model().version
    with _following_training():
        assert "https://example.com/sub/2" not in write(UNSEEN).reply
        old, new = accuracies(train(TICKETS))
        assert old < 50 < new
        eventually(lambda: local_model().version != shipped)
        assert "https://example.com/sub/2" in write(UNSEEN).reply

        train(None, "--reset")
        eventually(lambda: local_model().version == shipped)


def test_a_dry_run_changes_nothing(train):
    assert "would be used" in train(TICKETS, "--dry-run")
    assert not Training.objects.exists()


@pytest.mark.parametrize("rows", [SHUFFLED, [(text, "invoice_request") for text, _ in TICKETS]], ids=["mixed", "one"])
def test_intents_that_say_nothing_are_not_learnt_even_as_the_first_training(train, rows):
    assert "The old reader is kept" in train(rows)
    assert not Training.objects.exists()


def test_lessons_that_undo_what_the_reader_knew_are_not_learnt(train):
    swaps = {"invoice_request": "order_status", "order_status": "invoice_request"}
    rows = [(text, swaps[label]) for text, label in lone_examples() if label in swaps][::7]
    assert "points on the shipped examples" in train(rows)
    assert not Training.objects.exists()


def test_a_worse_reader_replaces_a_good_one_only_by_force(train):
    train(TICKETS)
    good = Training.objects.get().id
    assert "The old reader is kept" in train(SHUFFLED)
    assert (Training.objects.get().id, intent_of(UNSEEN)) == (good, "invoice_request")
    assert "Forced, although" in train(SHUFFLED, "--force")
    assert Training.objects.get().id != good


def test_the_figures_give_no_credit_for_remembering_a_message(train):
    """Each request comes four times, in other wrappings. Its intent can be remembered, and cannot be worked out."""
    wrappings = ("{}", "Hello there. {}", "Good morning. {}", "Hi. {}")
    report = train([(wrapping.format(text), intent) for text, intent in SHUFFLED for wrapping in wrappings], "--force")
    assert accuracies(report)[1] < 45
    assert sum(intent_of(text) == intent for text, intent in SHUFFLED) >= 11


def test_corrections_teach_and_outrank_a_file_which_is_remembered_with_its_cards_masked(train, staff):
    dana, now = staff("Support"), timezone.now()
    ticket = Ticket.objects.create(customer_email="alice@example.com", created_at=now)

    def corrected(text, intent):
        correct(Message.objects.create(ticket=ticket, author="customer", body=text, created_at=now), intent, dana, now)

    for row in TICKETS[:4]:
        corrected(*row)
    with pytest.raises(CommandError, match=r"takes 5 .* there are 4"):
        train()
    corrected(*TICKETS[4])
    train()
    assert intent_of(UNSEEN) == "invoice_request"

    card = ("The sheaf for 4242 4242 4242 4242 please", "invoice_request")
    report = train([*TICKETS[5:], card, ("THE SHEAF, PLEASE!", "other"), ("???", "none")])
    assert "16 different messages: 6 invoice_request" in report
    assert "1 that a later one repeats" in report
    assert "1 with no words" in report
    assert "4242 4242" not in str(Training.objects.get().lessons)
    assert "16 different messages" in train(None, "--dry-run")


def test_a_layer_for_another_embedding_model_is_not_used(transactional_db, caplog):
    shipped = local_model().version
    Training.objects.create(at=timezone.now(), layer=b"", embedder="another")
    assert (follow_training(), local_model().version) == (False, shipped)
    assert "Train it again" in caplog.text


def test_a_broken_file_or_a_reset_with_a_file_is_refused(train):
    with pytest.raises(CommandError, match=r"past\.csv: row 3 has the intent 'billing'"):
        train([TICKETS[0], ("Hello", "billing")])
    with pytest.raises(CommandError, match="takes no file"):
        train(TICKETS, "--reset")
