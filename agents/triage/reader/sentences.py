"""Cutting a normalised message into sentences, without its quoted lines and its signature."""

import re
from collections.abc import Iterator

from agents.language.words import VERBS, words_of

_QUOTE = re.compile(r"^ ?(on .{5,120} wrote:|-+ ?original message ?-+) ?$", re.MULTILINE)
_MAIL_PROGRAM = r"((yahoo|proton|aol) ?|g)?mail|outlook"
_SIGNATURE = re.compile(
    rf"^ ?(--+ ?|sent from my .*|(get|sent (from|via|with)) ({_MAIL_PROGRAM})( (for|on|secure) [\w ]{{1,25}})?\.? ?)$",
    re.MULTILINE,
)
_TO_THE_POINT = re.compile(r"\b(refund|cancel|never mind|except|keep(ing)?|items?|order)\b|^(only|just)\b|\bonly\W*$")
_SIGN_OFF = re.compile(
    r"^\s*((kind|best|warm|many|with|all the) )?(regards|wishes|thanks|thank you|cheers|sincerely|yours \w+|best)"
    r"( (so much|again|in advance|a lot))?[,.!]?\s*$",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"(?<!\bno\.)(?<!\bnr\.)(?<!\bref\.)(?<=[.!?])\s+|(?<=\bno\.)\s+(?=(?:i|it|the|we|that|this|just|please)\b)|[\n;]+"
    r"|(?<=[a-z][.!?])(?=[a-z]{2,} )(?!com|org|net)"
)
_QUOTATION = re.compile(r'(?<!\w)["“][^"“”\n]{1,300}["”]')
# To the classifier, the heading of "Update: it works" asks for an update.
_HEADING = re.compile(r"^(just )?(an? )?(quick |small |little )?(update|edit|fyi)( ?[:,–—]| -) ?(?=\w)", re.MULTILINE)
ASKING = VERBS | {"ps", "invoice", "receipt"}
MAX_SIGNATURE_LINE_WORDS = 6


def sentences_of(text: str) -> list[str]:
    text = re.sub(r"^\s*>.*$", "", _without_signature(text), flags=re.MULTILINE)
    text = _HEADING.sub("", text)
    # A list under a colon belongs to the sentence above it, and so does the rest of a wrapped line.
    text = re.sub(r":\s*\n\s*(?:[-*•]|\d[.)])\s+(?=[^\n]{1,40}$)", " the ", text, flags=re.MULTILINE)
    text = re.sub(r"\n\s*[-*•]\s+(?=[^\n]{1,40}$)", ", the ", text, flags=re.MULTILINE)
    text = re.sub(r"^(.{55,80}[^.!?:\s]) ?\n(?=\w)", r"\1 ", text, flags=re.MULTILINE)
    text = re.sub(r"(^|(?<=[:.?] ))\(?\d[.)]\s+(?=\w)|(?<=\s)\(?[1-9]\)\s+(?=[a-z])", "\n", text, flags=re.MULTILINE)
    return [sentence.strip() for sentence in _split(text) if words_of(sentence)]


def _split(text: str) -> Iterator[str]:
    """A quotation stays in one sentence, or its second part would read as the customer's own words."""
    quoted = {at for quotation in _QUOTATION.finditer(text) for at in range(*quotation.span())}
    start = 0
    for end in (end for end in _SENTENCE_END.finditer(text) if end.start() not in quoted):
        yield text[start : end.start()]
        start = end.end()
    yield text[start:]


def _without_signature(text: str) -> str:
    if (quote := _QUOTE.search(text)) and words_of(text[: quote.start()]):
        text = text[: quote.start()]
    if (marker := _SIGNATURE.search(text)) and words_of(text[: marker.start()]):
        text = "\n".join([text[: marker.start()], *filter(_TO_THE_POINT.search, text[marker.start() :].splitlines())])
    if (sign_off := _SIGN_OFF.search(text)) and words_of(text[: sign_off.start()]):
        text = "\n".join([text[: sign_off.start()], *filter(_is_a_postscript, text[sign_off.end() :].splitlines())])
    return text


def _is_a_postscript(line: str) -> bool:
    words = words_of(line)
    return len(words) > MAX_SIGNATURE_LINE_WORDS or bool({*words} & ASKING or _TO_THE_POINT.search(line))
