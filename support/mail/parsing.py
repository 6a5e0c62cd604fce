"""What a raw mail says. Nothing here touches the database."""

import hashlib
import re
from dataclasses import dataclass
from email.errors import MessageError
from email.message import Message
from email.utils import getaddresses
from functools import cached_property

from support.mail.decoding import header, raw_headers, text_from
from support.mail.html_text import text_of
from support.mail.mime import Unreadable, contents_of, data_of, mime_of
from support.mail.origin import is_a_bounce, is_automatic
from support.mail.stripping import new_and_stripped
from support.tickets.attachments import Upload

MAX_TEXT_BYTES = 1024 * 1024
RECIPIENTS = ("to", "cc", "delivered-to", "x-original-to", "envelope-to")
HEADER_ID = re.compile(r"<[!-;=?-~]{1,250}>")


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

    @cached_property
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
    try:
        return _parsed(mime_of(raw))
    except (ValueError, TypeError, LookupError, RecursionError, MessageError):
        raise Unreadable("one of its headers is malformed") from None


def _parsed(mime: Message) -> ParsedMail:
    sender, contents = _sender(mime), list(contents_of(mime))
    texts = [part for part in contents if isinstance(part, Message)]
    if sum(len(data_of(part)) for part in texts) > MAX_TEXT_BYTES:
        raise Unreadable(f"its text is larger than {MAX_TEXT_BYTES >> 20} MB")
    text, stripped = new_and_stripped("\n".join(map(_text, texts)))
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


def _sender(mime: Message) -> str:
    """A name before the brackets may look like an address too."""
    lines = [re.sub(r'^[^<>,"()]*(<[^<>]*>)$', r"\1", line) for line in raw_headers(mime, "from")[:5]]
    senders = {address for _, address in getaddresses(lines) if "@" in address[1:-1]}
    if len(senders) != 1 and not is_a_bounce(mime, ""):
        raise Unreadable("it has several From addresses" if senders else "it has no From address, so may be no mail")
    return min(senders, default="")


def _text(part: Message) -> str:
    text = text_from(data_of(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        return text_from(text_of(text).encode(errors="ignore"), "utf-8")
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])", lambda line: line[1] + joint, text)
    return text
