"""Telling a mail's new text from its quotes and signature.

quotequail knows how mail programs introduce a quote, and mail-parser-reply how people sign off. Each is shown a few
lines at a time, as both are quadratic. Neither has the last word: losing "P.S. keep the lamp" would change a refund.
"""

import re
from functools import cache

import quotequail
from mailparser_reply import EmailReplyParser

from support.mail.mime import Unreadable

MAX_LINES = 5000
SHOWN_LINES, SHOWN_LENGTH = 8, 300
SIGNATURE_LINES = 12
LANGUAGES = ["en", "de", "fr", "es", "it", "nl"]
TIME, YEAR = re.compile(r"\d:\d\d"), re.compile(r"(?<!\d)20\d\d(?!\d)|\d/\d\d\b")
HEADER = re.compile(r"\*?[^\W\d][\w -]{0,15}\*?\s?[:：]")
FROM_A_DEVICE = re.compile(
    r"(Sent from|Sent with|Get|Von|Envoyé de|Enviado desde) (my |meinem |mon |mi )?"
    r"(iPhone|iPad|Android|Galaxy|Samsung|phone|mobile|Outlook|Mail|Yahoo|Proton)[\w ]{0,30}\.?( ?<\S+>)?"
)
TO_THE_POINT = re.compile(
    r"(?i)^p\.?p?\.?s\b|#\d|[$€£¥]|\b(refund|cancel|keep|return|order|inv|charge|only|except|never mind|don.?t|do not)"
)
IN_A_NAME = {"and", "at", "de", "der", "for", "of", "the", "van", "von", "x", "xx"}


def new_and_stripped(text: str) -> tuple[str, str]:
    *lines, beyond = [*text.split("\n", MAX_LINES), ""][: MAX_LINES + 1]
    shown = [" ".join(line[: SHOWN_LENGTH + 1].split()) for line in lines]
    is_new = [not line.startswith(">") for line in shown]
    for at in range(len(lines)):
        if is_new[at] and shown[at]:
            length, is_the_rest = _introduction(shown[at : at + SHOWN_LINES])
            end = len(lines) if is_the_rest else at + length
            is_new[at:end] = [False] * (end - at)
    if beyond.strip() and any(is_new[-SHOWN_LINES:]):
        raise Unreadable(f"its text runs on for more than {MAX_LINES:,} lines")
    for at in _signature(lines, shown, [at for at, line in enumerate(shown) if is_new[at] and line]):
        is_new[at] = False
    new = "\n".join(line.rstrip() for line, kept in zip(lines, is_new, strict=True) if kept)
    stripped = "\n".join([*(line for line, kept in zip(lines, is_new, strict=True) if not kept), beyond])
    return re.sub(r"\n{3,}", "\n\n", new).strip(), stripped.strip()


def _introduction(lines: list[str]) -> tuple[int, bool]:
    """How many of these lines introduce a quote, and whether no mark will say where that quote ends."""
    if _is_a_heading(lines[0]) and next(filter(None, lines[1:]), "").startswith(">"):
        return 1, False
    if _starts_a_copy(lines):
        return 1, True
    for length in (1, 2, 3):  # "On Monday, Ann wrote:" may be wrapped, and in any language.
        parts = lines[:length]
        joined = re.sub(r"^-{2,} ?(.*?) ?-{2,}$", r"\1:", " ".join(parts))
        if not all(parts) or len(joined) > SHOWN_LENGTH or parts[-1].startswith(">"):
            break
        if not joined.endswith((":", "：")):
            continue
        # A sentence of the customer's own, just above, must not be taken for its first line.
        if not (TIME.search(parts[0]) or YEAR.search(parts[0]) or "@" in parts[0]) or (
            length > 1 and _introduction(lines[1:])[0]
        ):
            break
        is_known, has_an_address = _kind_of(f"{joined}\n> quoted") == "reply", "@" in joined
        if next(filter(None, lines[length:]), "").startswith(">"):
            return length * bool(is_known or (has_an_address and TIME.search(joined) and YEAR.search(joined))), False
        # A customer may quote someone in just these words, but gives no address.
        return (length, True) if is_known and has_an_address and YEAR.search(joined) else (0, False)
    return 0, False


def _starts_a_copy(lines: list[str]) -> bool:
    """As a forward does, or Outlook's reply. Its headers always give a sender and a time."""
    is_ruled = lines[0].startswith(("--", "____"))
    if is_ruled and re.match(r"-+ ?Original message ?-+ ?From:", lines[0], re.IGNORECASE):
        return True
    is_named = _is_a_heading(lines[0])
    block = [line for line in lines[is_ruled or is_named :] if line]
    headers = [line for line in block[:6] if HEADER.match(line)]
    if len(headers) < 2 or headers[0] != block[0]:
        return False
    has_a_time = any(TIME.search(line) and (YEAR.search(line) or "@" in headers[0]) for line in headers[1:4])
    is_known = "@" in headers[0] or re.match(r"(?i)\W?(from|von|van|de|da)\W", headers[0])
    return is_named or bool(has_a_time and is_known and len(headers) > 2 and block[1] == headers[1])


def _is_a_heading(line: str) -> bool:
    """Such as "Begin forwarded message:"."""
    may_be = len(line) < 80 and (line.startswith(("--", "____")) or line.endswith(":")) and not HEADER.fullmatch(line)
    return may_be and _kind_of(f"{line}\nFrom: a\nTo: b\n\nc") == "forward"


def _kind_of(text: str) -> str:
    found = quotequail.unwrap(text) or {}
    return "" if found.get("text_top") else str(found.get("type", ""))


def _signature(lines: list[str], shown: list[str], new: list[int]) -> list[int]:
    """Of the lines with new text, those that end it and say nothing to the point."""
    found = {at for at in new if FROM_A_DEVICE.fullmatch(shown[at]) and not TO_THE_POINT.search(shown[at])}
    tail = [at for at in new[1:] if at not in found][-SIGNATURE_LINES:]
    for place, at in enumerate(tail):
        first, *rest = (shown[later] for later in tail[place:])
        if any(len(line) > SHOWN_LENGTH // 2 or TO_THE_POINT.search(line) for line in (first, *rest)):
            continue
        is_marked = lines[at] == "-- " and not any(re.search(r"\w+ \w+ [a-z]+[.?!]$", line) for line in rest)
        if is_marked or ((first == "--" or _signs_off(first)) and all(map(_is_a_name_or_address, rest))):
            return [*found, *tail[place:]]
    return [*found]


def _signs_off(line: str) -> bool:
    if len(line) > 40 or line.startswith("-") or not _is_a_name_or_address(line.partition(",")[2]):
        return False
    return len(line.partition(",")[0].split()) <= 3 and bool(_parser().read(f"Hello\n{line}").replies[0].signatures)


def _is_a_name_or_address(line: str) -> bool:
    """Each word has its capital, as no sentence's words do. A script with no capitals cannot show that."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\S*(@|://|www\.|\.com)\S*|'s\b", "", line))
    is_shouted = sum(word.isupper() and len(word) > 1 for word in words) > 2
    return not (is_shouted or line.endswith(("?", "!"))) and all(w[0].isupper() or w in IN_A_NAME for w in words)


@cache
def _parser() -> EmailReplyParser:
    return EmailReplyParser(languages=LANGUAGES)
