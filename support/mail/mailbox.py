"""Fetching mail over IMAP. Each is stored before it is marked as seen."""

import hashlib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from urllib.parse import unquote

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.urls import reverse
from imapclient import SEEN, IMAPClient
from imapclient.exceptions import IMAPClientError

from support.environment import IMAP_PORTS
from support.mail.mime import MAX_MAIL_BYTES
from support.mail.models import MailboxCursor
from support.mail.receiving import set_aside, store_mail
from support.notices.models import Kind
from support.notices.raising import clear, notify

TIMEOUT = 30
BATCH = 500
FAILURES = (OSError, IMAPClientError, UnicodeError)


def poll_mailbox(now: datetime) -> None:
    try:
        fetch_mail(now)
    except FAILURES as error:
        text = f"The IMAP mailbox cannot be read ({type(error).__name__}). `seamdesk doctor` says more."
        notify(Kind.MAILBOX_FAILING, Kind.MAILBOX_FAILING, text, reverse("admin:mail_incomingmail_changelist"), now)
    else:
        clear(Kind.MAILBOX_FAILING)


def fetch_mail(now: datetime) -> None:
    """What is unread, and whatever else has come since the first fetch, as a person may have opened it."""
    with opened_mailbox() as (client, name, next_uid):
        cursor, _ = MailboxCursor.objects.get_or_create(mailbox=name, defaults={"last_uid": next_uid - 1})
        newer = (uid for uid in client.search(["UID", f"{cursor.last_uid + 1}:*"]) if uid > cursor.last_uid)
        for uid in sorted({*client.search(["UNSEEN"]), *newer})[:BATCH]:
            _fetch_one(client, uid, now)
            MailboxCursor.objects.filter(mailbox=name, last_uid__lt=uid).update(last_uid=uid)
            client.add_flags([uid], [SEEN], silent=True)


@contextmanager
def opened_mailbox() -> Iterator[tuple[IMAPClient, str, int]]:
    """With a name for the folder that changes when its numbering does, and the next mail's number."""
    url, context = settings.IMAP_URL, ssl.create_default_context()
    if url is None:
        raise ImproperlyConfigured("SEAMDESK_IMAP_URL is not set")
    user, folder = unquote(url.username or ""), unquote((url.path or "").strip("/")) or "INBOX"
    port = url.port or IMAP_PORTS[url.scheme]
    with IMAPClient(url.host, port, ssl=url.scheme == "imaps", ssl_context=context, timeout=TIMEOUT) as client:
        if url.scheme == "imap+tls":
            client.starttls(context)
        client.login(user, unquote(url.password or ""))
        status = client.select_folder(folder)
        name = hashlib.sha256(f"{user}@{url.host}/{folder};{status.get(b'UIDVALIDITY')}".encode()).hexdigest()
        yield client, name, status.get(b"UIDNEXT") or max(client.search(), default=0) + 1


def _fetch_one(client: IMAPClient, uid: int, now: datetime) -> None:
    is_too_large = client.fetch([uid], ["RFC822.SIZE"]).get(uid, {}).get(b"RFC822.SIZE", 0) > MAX_MAIL_BYTES
    section = "HEADER" if is_too_large else ""
    raw = client.fetch([uid], [f"BODY.PEEK[{section}]"]).get(uid, {}).get(f"BODY[{section}]".encode())
    if raw is None:  # Someone has deleted it meanwhile.
        return
    with transaction.atomic():
        mail = store_mail(raw, now)
        if is_too_large:
            set_aside(mail, f"it is larger than {MAX_MAIL_BYTES >> 20} MB. The whole of it is in the mailbox", now)
