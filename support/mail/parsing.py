"""What a raw mail says. Nothing here touches the database."""

import hashlib
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.message import Message
from email.utils import getaddresses

from support.mail.decoding import header, raw_headers, text_from, words_in
from support.mail.html_text import text_of
from support.mail.origin import is_a_bounce, is_automatic
from support.mail.stripping import new_and_stripped
from support.tickets.attachments import Upload

MAX_MAIL_BYTES = 25 * 1024 * 1024
MAX_TEXT_BYTES = 2 * 1024 * 1024
MAX_LINES = 1_000_000
MAX_PARTS = 100
RECIPIENTS = ("to", "cc", "delivered-to", "x-original-to", "envelope-to")
HEADER_ID = re.compile(r"<[!-;=?-~]{1,250}>")


class Unreadable(Exception):
    """The message says why, for staff."""


@dataclass(frozen=True)
class ParsedMail:
    mime: Message
    sender: str
    subject: str
    text: str  # The new part only.
    stripped: str
    attachments: list[Upload]
    is_bounce: bool
    is_automatic: bool

    @property
    def header_id(self) -> str:
        return next(iter(self._ids("message-id")), "")

    @property
    def references(self) -> list[str]:
        """The mail that it answers comes last."""
        parents = self._ids("in-reply-to")[:1]
        return [*(found for found in self._ids("references") if found not in parents), *parents][-20:]

    @property
    def recipients(self) -> str:
        return " ".join(value for name in RECIPIENTS for value in raw_headers(self.mime, name))

    @property
    def fingerprint(self) -> str:
        """A Message-ID alone would not do: some programs give none, and some give one twice."""
        files = [hashlib.sha256(upload.data).hexdigest() for upload in self.attachments]
        said = [
            self.header_id or header(self.mime, "date"),
            self.sender.lower(),
            self.subject,
            *self.text.split(),
            *files,
        ]
        return hashlib.sha256("\0".join(said).encode()).hexdigest()

    def _ids(self, name: str) -> list[str]:
        return HEADER_ID.findall(" ".join(raw_headers(self.mime, name)))


def parse_mail(raw: bytes) -> ParsedMail:
    if len(raw) > MAX_MAIL_BYTES:
        raise Unreadable(f"it is larger than {MAX_MAIL_BYTES >> 20} MB")
    raw = _as_sent(raw)
    if raw.count(b"\n") > MAX_LINES or len(re.findall(rb"(?im)^content-type:", raw)) > MAX_PARTS:
        raise Unreadable(f"it has more than {MAX_PARTS} parts or {MAX_LINES:,} lines")
    mime = message_from_bytes(raw)
    senders = {address for _, address in getaddresses(raw_headers(mime, "from")) if re.fullmatch(r".+@.+", address)}
    sender = min(senders, default="")
    if len(senders) != 1 and not is_a_bounce(mime, sender):
        raise Unreadable("it has several From addresses" if senders else "it has no From address, so may be no mail")
    contents = list(_contents(mime))
    try:
        text, stripped = new_and_stripped("\n".join(part for part in contents if isinstance(part, str)))
    except ValueError as error:
        raise Unreadable(str(error)) from None
    return ParsedMail(
        mime=mime,
        sender=sender,
        subject=header(mime, "subject"),
        text=text,
        stripped=stripped,
        attachments=[part for part in contents if isinstance(part, Upload)],
        is_bounce=is_a_bounce(mime, sender),
        is_automatic=is_automatic(mime, sender),
    )


def _as_sent(raw: bytes) -> bytes:
    """Undo what an editor may add on saving: UTF-16, a byte order mark, blank lines at the top."""
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        raw = raw.decode("utf-16", errors="replace").encode()
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip()
    return raw if b"\n" in raw else raw.replace(b"\r", b"\n")


def _contents(part: Message) -> Iterator[str | Upload]:
    """The texts and the files, in order."""
    kind, payload = part.get_content_type(), part.get_payload()
    children = [child for child in payload if isinstance(child, Message)] if isinstance(payload, list) else []
    if kind.startswith("message/") and children:
        yield Upload(_file_name(part), b"\n".join(map(_as_bytes, children)))
    elif kind == "multipart/alternative" and children:
        versions = [list(_contents(child)) for child in children]
        texts = ([text for text in version if isinstance(text, str) and text.strip()] for version in versions)
        yield from next(filter(None, texts), [])  # The plainest comes first.
        yield from dict.fromkeys(file for version in versions for file in version if isinstance(file, Upload))
    elif children:
        for child in children:
            yield from _contents(child)
    elif kind.startswith("multipart/"):
        raise Unreadable("its parts cannot be told apart, as their boundary is missing")
    elif kind in ("text/plain", "text/html") and part.get_content_disposition() != "attachment":
        yield _text(part)
    elif data := _data(part):
        yield Upload(_file_name(part), data)


def _text(part: Message) -> str:
    if len(data := _data(part)) > MAX_TEXT_BYTES:
        raise Unreadable(f"its text is larger than {MAX_TEXT_BYTES >> 20} MB")
    text = text_from(data, part.get_content_charset())
    if part.get_content_subtype() == "html":
        return text_from(text_of(text).encode(errors="ignore"), "utf-8")
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])", lambda line: line[1] + joint, text)
    return text


def _data(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _as_bytes(message: Message) -> bytes:
    try:
        return message.as_bytes()
    except (ValueError, LookupError):
        return message.as_string().encode(errors="replace")


def _file_name(part: Message) -> str:
    named = Message()  # With its headers decoded, as a name may be in raw UTF-8.
    for name in ("content-disposition", "content-type"):
        named[name] = next(iter(raw_headers(part, name)), "")
    return (
        words_in(named.get_filename() or "") or f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}"
    )
