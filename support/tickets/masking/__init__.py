"""Taking card numbers and secrets out of a customer's text, before it is stored or read."""

from support.tickets.masking.cards import without_cards
from support.tickets.masking.secrets import without_secrets


def masked(text: str) -> str:
    return without_secrets(without_cards(text))
