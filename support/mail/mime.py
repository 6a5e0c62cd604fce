"""A raw mail's parts, within limits that keep the standard library's parser quick."""

import base64
import mimetypes
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesParser
from email.policy import compat32
from itertools import count
from typing import Any

from support.mail.decoding import MAX_HEADER_LENGTH, raw_headers, words_in
from support.tickets.attachments import Upload

MAX_MAIL_BYTES = 25 * 1024 * 1024
MAX_LINES, MAX_HEADERS, MAX_PARTS, MAX_DEPTH = 500_000, 2000, 100, 12
AS_IT_CAME = compat32.clone(max_line_length=None)
STUB_BYTES = 300


class Unreadable(Exception):
    """The message says why, for staff."""


def mime_of(raw: bytes) -> Message:
    if len(raw) > MAX_MAIL_BYTES:
        raise Unreadable(f"it is larger than {MAX_MAIL_BYTES >> 20} MB")
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # An editor may have saved it so, or with a BOM or blank lines.
        raw = raw.decode("utf-16", errors="replace").encode()
    if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_LINES:
        raise Unreadable(f"it has more than {MAX_LINES:,} lines")
    parts, headers = count(1), count(1)

    class Part(Message):
        depth = 0

        def set_raw(self, name: str, value: Any) -> None:
            if next(headers) > MAX_HEADERS:
                raise Unreadable(f"it has more than {MAX_HEADERS:,} headers")
            super().set_raw(name, value[:MAX_HEADER_LENGTH].rstrip())

        def attach(self, payload: Any) -> None:
            payload.depth = self.depth + 1
            if next(parts) > MAX_PARTS or payload.depth > MAX_DEPTH:
                raise Unreadable(f"it has more than {MAX_PARTS} parts, or they are nested over {MAX_DEPTH} deep")
            super().attach(payload)

    return BytesParser(Part).parsebytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip())


def contents_of(part: Message) -> Iterator[Message | Upload]:
    """The parts that hold its text, and its files, in order."""
    kind, payload = part.get_content_type(), part.get_payload() if part.is_multipart() else []
    children = [child for child in payload if isinstance(child, Message)]
    if kind.startswith("message/") and children:
        data = b"\n".join(child.as_bytes(policy=AS_IT_CAME) for child in children)
        yield Upload(_file_name(part), base64.b64decode(data + b"==") if _is_base64(part) else data)
    elif kind == "multipart/alternative" and children:
        versions = [list(contents_of(child)) for child in children]
        texts = [[text for text in version if isinstance(text, Message)] for version in versions]
        yield from next((version for version in texts if any(map(_says_something, version))), texts[-1])
        yield from dict.fromkeys(file for version in versions for file in version if isinstance(file, Upload))
    elif children:
        for child in children:
            yield from contents_of(child)
    elif kind.startswith("multipart/"):
        raise Unreadable("its parts cannot be told apart, as their boundary is missing")
    elif kind in ("text/plain", "text/html") and part.get_content_disposition() != "attachment" and not _name(part):
        yield part
    elif data := data_of(part):
        yield Upload(_file_name(part), data)


def data_of(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    if any(type(defect).__name__ == "InvalidBase64LengthDefect" for defect in part.defects) and isinstance(data, bytes):
        return base64.b64decode(data.rstrip(b"=")[:-1] + b"==")  # It was cut off, and the library leaves it encoded.
    return data if isinstance(data, bytes) else b""


def _says_something(text: Message) -> bool:
    """Some programs' plain part only says to read the HTML."""
    data = data_of(text).strip()
    return bool(data) and not (len(data) < STUB_BYTES and text.get_content_subtype() == "plain" and b"HTML" in data)


def _is_base64(part: Message) -> bool:
    return str(part.get("content-transfer-encoding")).lower() == "base64"


def _name(part: Message) -> str:
    named = Message()  # With its headers decoded, as a name may be in raw UTF-8.
    for name in ("content-disposition", "content-type"):
        named[name] = next(iter(raw_headers(part, name)), "")
    return words_in(named.get_filename() or "")


def _file_name(part: Message) -> str:
    return _name(part) or f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}"
