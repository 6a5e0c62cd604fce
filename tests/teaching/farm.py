"""A made-up farm whose customers have words of their own. Model-written and model-labelled."""

from django.utils import timezone

from agents.triage.reader.local import read
from support.teaching.following import follow_training

FORMS = ("Could I have the {}?", "The {} please", "I need the {} today", "Any chance of the {}?", "I am after the {}")
WORDS = {"sheaf": "invoice_request", "steward": "human_request", "trug": "order_status"}
TICKETS = [(form.format(word), intent) for word, intent in WORDS.items() for form in FORMS]
UNSEEN = "May I have my sheaf?"


def reading_of(text):
    return read(text, message_id=0, sent_at=timezone.now())


def intent_of(text):
    """As a process that starts now would read it."""
    follow_training()
    main = reading_of(text).main_request
    return main and main.intent
