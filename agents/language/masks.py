"""What stands in a message in place of a card number or a secret, and how to read past it."""

import re

from agents.language.words import FUNCTION_WORDS, word_set, words_of

HIDDEN = "[hidden]"
CARD = r"\[card ending \d{4}\]"
_MASK = re.compile(rf"{CARD}|{re.escape(HIDDEN)}")
_CLAUSE = re.compile(r"[^.!?,;\n]+[.!?,;]?")
_CREDENTIALS = word_set(
    """card cards cc credit debit visa mastercard amex number num details exp expiry expires expiration date cvv cvv2
    cvc ccv cid csc code security digits pin otp password pw pwd pass passcode passphrase login username account api
    key access secret token authorization bearer basic new old s"""
)


def card_mask(last_digits: str) -> str:
    return f"[card ending {last_digits}]"


def without_masks(text: str) -> str:
    """A clause that only gives a card or a password asks for nothing, though it reads much like a report of fraud."""
    return _CLAUSE.sub(_read_past, text) if _MASK.search(text) else text


def _read_past(clause: re.Match[str]) -> str:
    if not _MASK.search(clause[0]):
        return clause[0]
    rest = _MASK.sub("", clause[0])
    others = [word for word in words_of(rest) if word not in FUNCTION_WORDS and word not in _CREDENTIALS]
    gives_only_that = all(word.isdigit() and len(word) <= 2 for word in others)  # Those are an expiry date's.
    return "\n" if gives_only_that else rest
