"""Turning a mail's bytes into text, whatever it says of its charset."""

import codecs
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

from charset_normalizer import from_bytes

MAX_HEADER_LENGTH = 8000
SAMPLE_BYTES = 50_000
# Mail programs name the first, and write the second.
SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
SUPERSETS |= {"iso2022_jp": "iso2022_jp_ext", "big5": "cp950"}
ALIASES = {"windows-874": "cp874", "windows-31j": "cp932", "iso-8859-8-i": "iso-8859-8"}
NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")
UNWANTED = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")


def text_from(data: bytes, charset: str | None) -> str:
    return UNWANTED.sub("", _decoded(data, charset or "ascii").replace("\r\n", "\n").replace("\r", "\n"))


def raw_headers(part: Message, name: str) -> list[str]:
    """Unfolded, from the top down, with their encoded words left as they are."""
    values = (str(value)[:MAX_HEADER_LENGTH] for key, value in part.raw_items() if key.lower() == name)
    return [" ".join(text_from(value.encode(errors="surrogateescape"), None).split()) for value in values]


def header(part: Message, name: str) -> str:
    return words_in(next(iter(raw_headers(part, name)), ""))


def words_in(value: str) -> str:
    """One line, with its encoded words decoded."""

    def decoded(run: re.Match[str]) -> str:
        with suppress(HeaderParseError, ValueError):
            return "".join(text_from(d, charset) if isinstance(d, bytes) else d for d, charset in decode_header(run[0]))
        return run[0]

    word = r"=\?[\w*-]{1,40}\?[bBqQ]\?[ ->@-~]{0,1000}\?="
    return " ".join(UNWANTED.sub("", re.sub(rf"{word}(\s*{word})*", decoded, value[:MAX_HEADER_LENGTH])).split())


def _decoded(data: bytes, charset: str) -> str:
    try:
        name = codecs.lookup("iso2022_jp" if b"\x1b$B" in data else ALIASES.get(charset, charset)).name
    except (LookupError, ValueError):
        name = "ascii"
    # Text that is valid UTF-8 beyond ASCII is hardly ever so by chance.
    for attempt in (*(["utf-8"] if not data.isascii() else []), SUPERSETS.get(name, name)):
        with suppress(UnicodeError, LookupError):
            if attempt not in NOT_CHARSETS:
                return data.decode(attempt)
    nearly = data.decode(errors="replace")
    if name == "utf-8" and sum(not c.isascii() for c in nearly) > 2 * nearly.count("\ufffd"):
        return nearly  # It is UTF-8 with a little damage.
    is_western = sum(byte > 127 for byte in data) * 4 < len(data)
    guess = None if is_western else from_bytes(data[:SAMPLE_BYTES]).best()
    return data.decode(guess.encoding if guess else "cp1252", errors="replace")
