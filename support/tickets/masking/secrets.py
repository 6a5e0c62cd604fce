"""Keys that are known by their shape, and passwords and codes that the text says are such."""

import re
from collections.abc import Iterator

from agents.language.masks import HIDDEN
from agents.language.words import FUNCTION_WORDS

Span = tuple[int, int]
REACH = 200  # How far from its label a secret is looked for. It keeps the cost in proportion to the text.
WORDS_AFTER_A_LABEL = 7


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_BY_SHAPE = re.compile(
    r"""(?P<secret>-----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END\ [A-Z ]{0,50}-----|\Z)
    | (?<![\w-])(?:
        [sr]k_(?:live|test)_\w{10,} | whsec_\w{10,} | shp(?:at|ss|ca|pa)_\w{20,}  # Stripe, Shopify
        | sd_[\w-]{40,} | sk-[\w-]{20,} | hf_\w{30,}                              # Seamdesk, model providers
        | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35}                               # AWS, Google
        | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | xox[a-z]-[\w-]{10,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}                                      # A JSON web token
    ))""",
    re.VERBOSE,
)
_PASSWORD = r"pass?(?:word|wd|phrase|code)(?:'s)?|pwd?|pass(?=\ ?[:=])"
_KEY = r"key|token|secret"
_CODE = r"""c[vc][vc]2?|csc|cid|otp|(?:sec|security|verification|one[ -]time|2fa|login)\ code
    |(?:code|digits)\ on\ the\ back
    |(?:(?:(?<=my\ )|(?<=card\ )|(?<=the\ )|(?<!\w\ ))pin|(?-i:PIN))(?!\ code)  # Neither a lapel pin nor a postcode.
"""
_DIGITS = r"(?P<secret>\d{3}[\ -]\d{3}|\d{3,8})(?![\w/-]|[.,]\d|\ ?(?:[$€£]|usd|eur|gbp|dollars|euros|pounds|yen))"
_IN_CONTEXT = [
    _BY_SHAPE,
    _pattern(rf"(?<![a-z])(?:{_CODE})(?:\ number)?(?:[^.!?\n]{{0,25}}?(?:\ is|\ are|\ was|:))?[\ =(-]{{0,3}}{_DIGITS}"),
    _pattern(rf"(?<![\w.$€£#-]){_DIGITS}\ is\ (?:my|the)\ (?:{_CODE})\b"),
    _pattern(rf"(?<![a-z])(?:{_PASSWORD})(?:\ is|\ ?[:=])?\ ?{_DIGITS}"),
    _pattern(
        rf"""(?<![a-z])(?:{_PASSWORD}|(?:api|access|client)[ _-]?(?:{_KEY}))["']?(?:\ is)?[\ :=]{{0,4}}
        ["“'](?P<secret>[^"”'\n]{{3,{REACH}}})["”']"""
    ),
    _pattern(rf"\b(?:bearer|authorization:\ basic)\ (?=[\w.~+/-]{{0,{REACH}}}[\d=])(?P<secret>[\w.~+/=-]{{12,}})"),
    _pattern(rf"://[^\s:/@]{{1,{REACH}}}:(?P<secret>[^\s/@]{{1,{REACH}}})@"),
    _pattern(rf"\ (?:-u|--user)\ [^\s:]{{1,{REACH}}}:(?P<secret>\S+)"),
]
_LABEL = _pattern(rf"(?<![a-z])(?:(?P<password>{_PASSWORD})|{_KEY})(?![a-z])")
_WORD = re.compile(r"[^\s.,:=*\"“”(]\S*?(?=[.,;)]?(?:\s|$))")
_NOT_A_SECRET = re.compile(r"[A-Z]{2,4}-[\d-]+[!?]?|\S+@\S+\.\w+|https?\S+|[A-Za-z]+\.[A-Z]\w*|\[\S*|\d+[a-z]{1,4}")
_PLAIN_WORDS = re.compile(
    r"(?: is)?\**[ ]?[:=]\**\s{0,3}(?P<secret>[^\W\d]+(?: [^\W\d]+){0,5})(?=[.,;]?(?:\s*\n|\s*$)|[.,;] )"
)
_PREDICATE = re.compile(r"(?<!\S)(?P<secret>\S{6,64}) (?:is|was) (?:my|the|our) (?:\w+ )?$")


def without_secrets(text: str) -> str:
    """The label stays, to show staff what was there."""
    spans = [match.span("secret") for pattern in _IN_CONTEXT for match in pattern.finditer(text)]
    spans += [span for label in _LABEL.finditer(text) for span in _near(label)]
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _near(label: re.Match[str]) -> Iterator[Span]:
    text, is_password, limit = label.string, bool(label["password"]), label.end() + REACH
    plain = _PLAIN_WORDS.match(text, label.end(), limit) if is_password else None
    # "Password: sunshine", and not "Forgot password: please cancel my plan".
    if plain and FUNCTION_WORDS.isdisjoint(plain["secret"].lower().split()):
        yield plain.span("secret")
    earlier = _PREDICATE.search(text, max(label.start() - 90, 0), label.start())
    if earlier and _looks_secret(earlier["secret"], is_password):
        yield earlier.span("secret")
    if text.startswith((".", "?"), label.end()):
        return
    for place, word in enumerate(_WORD.finditer(text, label.end(), limit), 1):
        if _looks_secret(word[0], is_password):
            yield word.span()
        ends_the_sentence = word[0].endswith("?") or text.startswith(".", word.end())
        if ends_the_sentence or place == WORDS_AFTER_A_LABEL:
            return


def _looks_secret(word: str, is_password: bool) -> bool:
    """Letters with digits, or with a symbol or a capital inside, unlike words, amounts, dates and order numbers."""
    if _NOT_A_SECRET.fullmatch(word) or not re.search(r"[^\W\d_]", word):
        return False
    has_digit = bool(re.search(r"\d", word))
    if not is_password:
        return len(word) >= 16 and has_digit
    return len(word) >= 6 and (has_digit or bool(re.search(r"\w[@#$%&*_+!]+\w|[a-z][A-Z].*[A-Z]", word)))
