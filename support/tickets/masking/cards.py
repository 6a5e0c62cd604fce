"""Card numbers, however they are spaced, and the expiry date and code that often follow one."""

import re
from collections.abc import Iterator
from itertools import accumulate

from agents.language.masks import CARD, HIDDEN, card_mask

_DIGIT_GROUPS = re.compile(r"(?<!\d)\d+(?:[\s.\-\u2010-\u2015\u200b]{1,3}\d+)*")
_LISTED_FOURS = re.compile(r"(?<![\d/])\d{4}(?:(?:/|, ?)\d{4}){3}(?![\d/])")
# Each network's first digits and lengths: Visa, Mastercard and Mir, Amex, Diners, JCB, then Discover and the like.
_ISSUED = re.compile(
    r"4\d{15}(\d{3})?|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3(0[0-5]|[689]\d)\d{11}(\d\d)?|35\d{14}|6\d{15,18}|8[12]\d{14}"
)
_NAME = r"\b(?:(?<!gift )card|cc|visa|mastercard|amex|maestro)\b"
_CARD_BEFORE = re.compile(rf"{_NAME}(?:\W{{1,4}}(?:number|num|no|nr|is|was)){{0,3}}[\s:#=-]*$", re.IGNORECASE)
_CARD_AFTER = re.compile(rf" (?:is|was) (?:my|the|our) (?:\w+ )?{_NAME}", re.IGNORECASE)
_ORDERS_BEFORE = re.compile(r"\b(?:orders|invoices)\W{0,3}$", re.IGNORECASE)
_EXPIRY = r"(?:exp\w{0,7}[:. ]{0,2})?(?:0?[1-9]|1[0-2])[/|\s-]{1,3}(?:20)?\d\d"
_NOT_AN_AMOUNT = r"(?![\w/-]|[.,]\d| ?(?:[$€£]|usd|eur|gbp|dollars|euros))"
_CODE_AFTER_A_CARD = re.compile(rf"({CARD}[\s|,;]{{1,4}})(?:{_EXPIRY}[\s|,;]{{1,4}})?\d{{3,4}}{_NOT_AN_AMOUNT}", re.I)


def without_cards(text: str) -> str:
    """Each keeps its last four digits."""
    # With commas, four numbers are more often four orders.
    text = _LISTED_FOURS.sub(lambda run: _masked(run) if "/" in run[0] or _is_called_a_card(run) else run[0], text)
    return _CODE_AFTER_A_CARD.sub(rf"\1{HIDDEN}", _DIGIT_GROUPS.sub(_masked, text))


def _masked(run: re.Match[str]) -> str:
    """A card may stand beside other numbers."""
    groups = list(re.finditer(r"\d+", run[0]))
    lengths = [len(group[0]) for group in groups]
    is_postal_tracking = run[0].startswith("9") and lengths in ([4] * 5 + [2], [4] * 6 + [2])
    if is_postal_tracking or (len(groups) > 1 and _ORDERS_BEFORE.search(_before(run))):
        return run[0]
    kept, position = [], 0
    for start, end, digits in _cards(groups, _is_called_a_card(run)):
        kept += [run[0][position:start], card_mask(digits[-4:])]
        position = end
    return "".join([*kept, run[0][position:]])


def _cards(groups: list[re.Match[str]], is_called_one: bool) -> Iterator[tuple[int, int, str]]:
    numbers = ["".join(str(int(digit)) for digit in group[0][:20]) for group in groups]
    first = 0
    while first < len(groups):
        following = numbers[first : first + 19]
        runs = (following[:count] for count, size in enumerate(accumulate(map(len, following)), 1) if 12 <= size <= 19)
        candidates = [run for run in runs if _is_grouped_like_a_card(run)]
        found = [run for run in candidates if _is_valid("".join(run))]
        if not found and first == 0 and is_called_one:  # Mistyped, it still gives most of the card away.
            found = sorted((run for run in candidates if len(run[0]) >= 4), key=lambda run: abs(len("".join(run)) - 16))
        for run in found[:1]:
            yield groups[first].start(), groups[first + len(run) - 1].end(), "".join(run)
        first += len(found[0]) if found else 1


def _before(run: re.Match[str]) -> str:
    return run.string[max(run.start() - 40, 0) : run.start()]


def _is_called_a_card(run: re.Match[str]) -> bool:
    return bool(_CARD_BEFORE.search(_before(run)) or _CARD_AFTER.match(run.string, run.end()))


def _is_grouped_like_a_card(run: list[str]) -> bool:
    """Not as 3-7-7 order numbers, dates or lists of prices are."""
    lengths = [len(group) for group in run]
    return {*lengths} == {1} or (len(run) == 1 or (lengths[0] in (4, 6, 8) and min(lengths[:-1]) >= 4))


def _is_valid(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return bool(_ISSUED.fullmatch(digits)) and sum(doubled) % 10 == 0  # Luhn's check digit.
