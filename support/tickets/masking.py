"""Taking card numbers and secrets out of a customer's text, before it is stored or read."""

import re
from collections.abc import Iterator

HIDDEN = "[hidden]"
_GAP = r"[\s.\-\u2010-\u2015\u200b]{1,3}"
_DIGIT_GROUPS = re.compile(rf"(?<!\d)\d+(?:{_GAP}\d+)*")
# Each network's first digits and lengths: Visa, Mastercard and Mir, Amex, Diners, JCB, then Discover and the like.
_CARD = re.compile(
    r"4\d{15}(\d{3})?|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3(0[0-5]|[689]\d)\d{11}(\d\d)?|35\d{14}|6\d{15,18}|8[12]\d{14}"
)
_SAID_TO_BE_A_CARD = re.compile(
    r"\b(card|cc|visa|mastercard|amex|maestro)\b(\W{1,4}(number|num|no|nr|is|was)){0,3}\W*$", re.I
)
_SECRETS = re.compile(
    r"""-----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END\ [A-Z ]{0,50}-----|\Z)
    | (?<![\w-])(?:
        [sr]k_(?:live|test)_\w{10,} | whsec_\w{10,} | shp(?:at|ss|ca|pa)_\w{20,}  # Stripe, Shopify
        | sd_[\w-]{40,} | sk-[\w-]{20,} | hf_\w{30,}                              # Seamdesk, model providers
        | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35}                               # AWS, Google
        | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | xox[a-z]-[\w-]{10,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}                                      # A JSON web token
    )""",
    re.VERBOSE,
)
_NAMED = r"pass(?:word|wd|phrase|code)|pwd?|secret(?:[ _-]access)?(?:[ _-]key)?|(?:api|access|private)[ _-]?key|token"
_CODES = r"cv[vc]2?|csc|(?:security|verification|one[ -]time|2fa|login)\ code|code\ on\ the\ back|pin|otp"
_LINK = r"(?:\ (?:number|code))?(?:\ (?:for|on|to)(?:\ \w{1,20}){1,3}?)?\ ?(?:is|was|are)?"
# In each, the part before `secret` stays, since it shows the reader and staff what was there.
_LABELLED = [
    re.compile(pattern, re.IGNORECASE | re.VERBOSE)
    for pattern in (
        rf"(?<![a-z])(?:{_CODES}){_LINK}[\ :=\#(-]{{0,4}}(?P<secret>\d{{3}}[\ -]\d{{3}}|\d{{3,8}})(?!\d)",
        rf"""(?<![a-z])(?:{_NAMED})["']?{_LINK}[\ :=]{{0,4}}["“'](?P<secret>[^"”'\n]{{3,200}})["”']""",
        # A plain word after "password is" is seldom one: "my password is wrong".
        rf"""(?<![a-z])(?:{_NAMED}){_LINK}[\s:=-]{{1,4}}(?=[^\s\d$€£]*\d|\S*[a-z][@\#$%&*_+!]+[a-z]|\S*(?-i:[a-z][A-Z]))
            (?![$€£])(?P<secret>\S{{4,}}?)(?=[.,;)]?(?:\s|$))""",
        rf"(?<![a-z])(?:{_NAMED})\ ?[:=]\ ?(?P<secret>[^\s\"“']{{3,}})(?=[\ \t]*(?:\n|$))",
        r"\bbearer\ (?=[\w.~+/=-]{0,200}\d)(?P<secret>[\w.~+/=-]{16,})",
        r"://[^\s:/@]{1,200}:(?P<secret>[^\s/@]{1,200})@",
    )
]


def masked(text: str) -> str:
    text = _DIGIT_GROUPS.sub(_without_cards, _SECRETS.sub(HIDDEN, text))
    for pattern in _LABELLED:
        text = pattern.sub(_without_secret, text)
    return text


def _without_secret(match: re.Match[str]) -> str:
    start, end = (place - match.start() for place in match.span("secret"))
    return match[0][:start] + HIDDEN + match[0][end:]


def _without_cards(run: re.Match[str]) -> str:
    """A card may stand beside other numbers, such as its expiry date. Its last four digits are kept."""
    kept, position = "", 0
    said_to_be_one = _SAID_TO_BE_A_CARD.search(run.string[max(run.start() - 40, 0) : run.start()])
    for start, end, digits in _cards(list(re.finditer(r"\d+", run[0])), bool(said_to_be_one)):
        kept, position = f"{kept}{run[0][position:start]}[card ending {digits[-4:]}]", end
    return kept + run[0][position:]


def _cards(groups: list[re.Match[str]], said_to_be_one: bool) -> Iterator[tuple[int, int, str]]:
    lengths = [len(group[0]) for group in groups]
    if groups[0][0].startswith("9") and lengths in ([4] * 5 + [2], [4] * 6 + [2]):
        return  # A postal tracking number, which is printed in fours too.
    first = 0
    while first < len(groups):
        spans, digits = [], ""
        for last in range(first, min(first + 19, len(groups))):
            digits += "".join(str(int(digit)) for digit in groups[last][0][:20])
            if 12 <= len(digits) <= 19 and _is_grouped_like_a_card(lengths[first : last + 1]):
                spans.append((last, digits))
        found = [span for span in spans if _CARD.fullmatch(span[1]) and _passes_luhn(span[1])]
        if not found and first == 0 and said_to_be_one:  # Mistyped, it still gives most of the card away.
            found = sorted(spans, key=lambda span: abs(len(span[1]) - 16))
        for last, digits in found[:1]:
            yield groups[first].start(), groups[last].end(), digits
            first = last
        first += 1


def _is_grouped_like_a_card(lengths: list[int]) -> bool:
    """Not as 3-7-7 order numbers, dates or lists of prices are."""
    return len(set(lengths)) == 1 or (lengths[0] in (4, 6, 8) and min(lengths[:-1]) >= 4)


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0
