"""Taking card numbers and secrets out of a customer's text, before it is stored or read."""

import re

from support.tickets.masking.cards import without_cards
from support.tickets.masking.secrets import without_secrets

# A customer's reply may quote our sign-in link, wrapped or not. Staff who saw it could sign in as them.
OUR_LINK = re.compile(r"/link/(?:[\w-]{43}|[\w-]{0,42}\n[> ]{0,8}[\w-]{1,43}(?=/))")


def masked(text: str) -> str:
    return without_secrets(without_cards(OUR_LINK.sub("/link/[hidden]", text)))
