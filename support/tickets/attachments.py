"""Customers' files: storing them, and handing them out so that no browser renders one."""

from collections.abc import Iterable
from typing import NamedTuple

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from support.tickets.masking import masked
from support.tickets.models import Attachment, AttachmentContent, Message

MAX_NAME_LENGTH = 120


class Upload(NamedTuple):
    name: str
    data: bytes


def attach(message: Message, uploads: Iterable[Upload]) -> None:
    for upload in uploads:
        attachment = message.attachments.create(name=_plain_name(upload.name), size=len(upload.data))
        AttachmentContent.objects.create(attachment=attachment, data=upload.data)


def download(attachment: Attachment) -> HttpResponse:
    return as_download(attachment.name, bytes(attachment.content.data))


def as_download(name: str, data: bytes) -> HttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(as_attachment=True, filename=name),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(data, content_type="application/octet-stream", headers=headers)


def _plain_name(name: str) -> str:
    """No folder, and no invisible character, such as one that makes "gpj.exe" read as "exe.jpg"."""
    base = name.replace("\\", "/").rpartition("/")[2][-MAX_NAME_LENGTH:]
    return masked("".join(filter(str.isprintable, base)))[-MAX_NAME_LENGTH:].strip(" .") or "attachment"
