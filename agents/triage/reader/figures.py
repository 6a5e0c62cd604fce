"""Order numbers and amounts, as people type them."""

import re
from decimal import Decimal

from agents.language.words import FUNCTION_WORDS, NUMBER_WORDS
from agents.triage.reader.periods import without_dates

_FIGURE = r"\d{1,3}(?:[.,]\d{3}){1,4}(?:[.,]\d{1,2})?|\d{1,12}(?:[.,]\d{1,2})?"
_CURRENCY = r"[$€£¥₹]|\b(?:usd|eur|gbp|jpy|cad|aud|chf|inr)\b"
_CURRENCY_NAME = r"(?:usd|eur|dollars?|bucks|euros?|pounds?|quid|yen|rupees)\b"
_AMOUNT = re.compile(
    rf"(?:{_CURRENCY}) ?({_FIGURE})(?!\d)"
    rf"|(?<![\w.,#])({_FIGURE}) ?(?:(?:{_CURRENCY})(?! ?\d)|{_CURRENCY_NAME})"
    r"|(?<![\w.,#])(\d{1,9}(?:[.,]\d{3})*[.,]\d\d)(?![\w]|[.,]\d)"
    r"|\b(?:charged|billed|paid|took|refund|charge of|payment of)(?: me| my| the)? (\d{2,3})\b"
    rf"(?!-| ?%| (?!(?:{'|'.join(sorted(FUNCTION_WORDS))}|twice|last|yesterday|today)\b)[a-z])"
)
A_BOUND = r"\b(under|over|below|above|(less|more) than) [$€£¥] ?[\d.,]+"
_SPELT_AMOUNT = re.compile(rf"\b(?:(?:{'|'.join(NUMBER_WORDS)})(?: and |[ -])){{1,4}}(?={_CURRENCY_NAME})")
_ID = r"(?=[\w-]{0,40}\d)[a-z0-9][\w-]{1,40}"
_GIVEN_NUMBER = re.compile(rf"(?:\b(?:orders?|invoice|inv)\b(?: (?:number|no|nr|id|ref|is|was)\b\.?)*[ :#]+|#)({_ID})")
_NOT_A_NUMBER = re.compile(
    r"https?://\S+|\S{1,64}@\S+|\b(ending( in| with)?|ends (in|with)|card|phone|call me on|tel|zip|postcode)\W+[\d +-]+"
)


def numbers_in(text: str) -> tuple[list[str], list[str]]:
    """Those that must be a record of this customer, and those that only might be."""
    text = without_dates(_NOT_A_NUMBER.sub(" ", text))
    given = [n for n in _GIVEN_NUMBER.findall(text) if not re.fullmatch(r"\d{1,2}(st|nd|rd|th|x)?|20\d\d", n)]
    others = [n for n in re.findall(rf"(?<![\w-]){_ID}", _AMOUNT.sub(" ", text)) if len(n) > 2 and n not in given]
    long_ones = [n for n in others if re.fullmatch(r"([a-z]{1,3}-?)?\d{5,}", n)]
    return list(dict.fromkeys(given + long_ones)), [n for n in dict.fromkeys(others) if n not in long_ones]


def _with_figures(text: str) -> str:
    """As in "thirty-nine dollars"."""

    def figure(spelt: re.Match[str]) -> str:
        total = 0
        for word in re.findall(r"[a-z]+", spelt[0]):
            total = max(total, 1) * 100 if word == "hundred" else total + NUMBER_WORDS.get(word, 0)
        return f"{total} "

    return _SPELT_AMOUNT.sub(figure, text)


def amounts_in(text: str) -> list[Decimal]:
    amounts = []
    for groups in _AMOUNT.findall(re.sub(A_BOUND, " ", without_dates(_with_figures(text)))):
        # A separator before one or two final digits is the decimal point. Any other groups thousands.
        whole, cents = re.fullmatch(r"(.*?)(?:[.,](\d{1,2}))?", "".join(groups)).groups("0")  # type: ignore[union-attr]
        amounts.append(Decimal(f"{re.sub('[.,]', '', whole)}.{cents}"))
    return list(dict.fromkeys(amounts))
