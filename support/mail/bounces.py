"""News that a mail of ours did not arrive."""

from datetime import datetime

from django.db.models import QuerySet

from support.mail.decoding import header, raw_headers
from support.mail.models import OutgoingMail
from support.mail.outbox import give_up
from support.mail.parsing import HEADER_ID, ParsedMail
from support.mail.threads import mails_named_by

SEARCHED_BYTES = 100_000


def record_bounce(report: ParsedMail, now: datetime) -> None:
    """A report names the mail by its Message-ID, which nobody can guess. A mere delay changes nothing."""
    blocks = list(report.mime.walk())
    actions = {header(block, "action").lower() for block in blocks} - {""}
    if actions and "failed" not in actions:
        return
    enclosed = (upload.data[:SEARCHED_BYTES].decode("latin-1") for upload in report.attachments)
    copied = [line for text in (*enclosed, report.text, report.stripped) for line in _message_id_lines(text)]
    named = mails_named_by(HEADER_ID.findall(" ".join([*copied[:20], *report.references[-1:]])))
    reasons = [value for name in ("diagnostic-code", "status") for b in blocks for value in raw_headers(b, name)]
    mark_bounced(named, next(iter(reasons), report.subject), now)


def mark_bounced(mails: QuerySet[OutgoingMail], reason: str, now: datetime) -> None:
    for mail in mails.filter(state__in=[OutgoingMail.State.SENT, OutgoingMail.State.WAITING]):
        give_up(mail, OutgoingMail.State.BOUNCED, reason, now)


def _message_id_lines(text: str) -> list[str]:
    unfolded = text.replace("\r", "").replace("\n ", " ").replace("\n\t", " ")
    return [line for line in unfolded.split("\n") if line.lstrip("> ").lower().startswith("message-id:")]
