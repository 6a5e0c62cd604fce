"""Telling a mail's new text from its quotes and signature.

quotequail knows how mail programs introduce a quote, and mail-parser-reply how people sign off. Each is shown a few
lines at a time, as both are quadratic. Neither has the last word: losing "P.S. keep the lamp" would change a refund.
"""

import re
from functools import cache

import quotequail
from mailparser_reply import EmailReplyParser

MAX_LINES = 5000
SHOWN_LINES, SHOWN_LENGTH = 8, 300
SIGNATURE_LINES = 12
LANGUAGES = ["en", "de", "fr", "es", "it", "nl"]
FROM_A_DEVICE = re.compile(r"(Sent (from|with|via) (my |Yahoo|Mail|Outlook|Proton)|Get Outlook for )[^,;!?]{0,60}")
TO_THE_POINT = re.compile(
    r"(?i)^p\.?p?\.?s\b|#\d|\b(refund|cancel|keep|return|order|invoice|charge|only|except|never mind|don.?t|do not)"
)
IN_A_NAME = {"and", "at", "de", "der", "for", "of", "the", "van", "von", "x", "xx"}


def new_and_stripped(text: str) -> tuple[str, str]:
    *lines, beyond = [*text.split("\n", MAX_LINES), ""][: MAX_LINES + 1]
    is_new = [not line.lstrip().startswith(">") for line in lines]
    for at in range(len(lines)):
        if not is_new[at]:
            continue
        length = _attribution(lines, at)
        following = next((line for line in lines[at + length : at + length + SHOWN_LINES] if line.strip()), ">")
        if _starts_a_copy(lines, at) or (length and not following.lstrip().startswith(">")):
            is_new[at:] = [False] * (len(lines) - at)  # No mark says where it ends.
            break
        is_new[at : at + length] = [False] * length
    if beyond.strip() and any(is_new[-SHOWN_LINES:]):
        raise ValueError(f"its text runs on for more than {MAX_LINES:,} lines")
    for at in _signature(lines, [at for at, line in enumerate(lines) if is_new[at] and line.strip()]):
        is_new[at] = False
    new = "\n".join(line.rstrip() for line, kept in zip(lines, is_new, strict=True) if kept)
    stripped = "\n".join([*(line for line, kept in zip(lines, is_new, strict=True) if not kept), beyond])
    return re.sub(r"\n{3,}", "\n\n", new).strip(), stripped.strip()


def _attribution(lines: list[str], at: int) -> int:
    """How many lines from here say "On Monday, Ann wrote:". It may be wrapped, and in any language."""
    for length in (1, 2, 3):
        parts = [line.strip() for line in lines[at : at + length]]
        joined = " ".join(parts)
        if not all(parts) or len(joined) > SHOWN_LENGTH or parts[-1].startswith(">"):
            return 0
        if not joined.endswith(":"):
            continue
        has_a_time, has_a_year = re.search(r"\d:\d\d", parts[0]), re.search(r"\b20\d\d\b|\d/\d\d\b", parts[0])
        is_known = (quotequail.unwrap(f"{joined}\n> quoted") or {}).get("type") == "reply"
        # A sentence of the customer's own, just above, must not be taken for its first line.
        starts_here = length == 1 or not _attribution(lines, at + 1)
        if starts_here and (
            (is_known and (has_a_time or has_a_year or "@" in joined)) or (has_a_time and "@" in joined)
        ):
            return length
        return 0
    return 0


def _starts_a_copy(lines: list[str], at: int) -> bool:
    """As a forward does, or Outlook's reply: a ruled line or a block of headers."""
    line = lines[at].strip()
    if not (line.startswith(("---", "____")) or ":" in line[:45]):
        return False
    shown = [line.strip()[:SHOWN_LENGTH] for line in lines[at : at + SHOWN_LINES]]
    found = quotequail.unwrap("\n".join(shown)) or {}
    if found.get("type") != "forward" or found.get("text_top"):
        return False
    is_named = line.startswith("---") or line.endswith(":")
    return "@" in found.get("from", "") or {"from", "date", "subject"} <= found.keys() or (is_named and len(found) > 1)


def _signature(lines: list[str], new: list[int]) -> list[int]:
    """Of the lines with new text, those that end it and say nothing to the point."""
    found = [at for at in new if FROM_A_DEVICE.fullmatch(lines[at].strip()) and not TO_THE_POINT.search(lines[at])]
    tail = [at for at in new[1:] if at not in found][-SIGNATURE_LINES:]
    for place, at in enumerate(tail):
        first, *rest = (lines[later].strip() for later in tail[place:])
        if any(map(TO_THE_POINT.search, [first, *rest])):
            continue
        if lines[at] == "-- " or ((first == "--" or _signs_off(first)) and all(map(_is_a_name_or_address, rest))):
            return found + tail[place:]
    return found


def _signs_off(line: str) -> bool:
    if len(line) > 40 or line.startswith("-") or not _is_a_name_or_address(line.partition(",")[2]):
        return False
    return len(line.partition(",")[0].split()) <= 3 and bool(_parser().read(f"Hello\n{line}").replies[0].signatures)


def _is_a_name_or_address(line: str) -> bool:
    words = [word for word in (word.strip(",.!?") for word in line.split()) if word.isalpha()]
    return not line.endswith(("?", "!")) and all(not word.islower() or word in IN_A_NAME for word in words)


@cache
def _parser() -> EmailReplyParser:
    return EmailReplyParser(languages=LANGUAGES)
