"""What a mail's headers show of who sent it: a machine, or the domain that its From line names."""

import re
from email.message import Message
from itertools import takewhile

from django.conf import settings

from support.mail.decoding import header, raw_headers

MACHINES_HEADERS = ("list-id", "list-unsubscribe", "x-autoreply", "x-autorespond", "x-loop", "x-failed-recipients")
MACHINES_NAMES = re.compile(
    r"(mailer-daemon|postmaster|no[-_.]?reply|do[-_.]?not[-_.]?reply)([-+.].*)?@", re.IGNORECASE
)
AWAY = re.compile(
    r"(?i)(automatic reply|(out of office )?auto[- ]?re(ply|sponse)|automatische antwort|r.ponse automatique) ?:"
)


def is_a_bounce(mail: Message, sender: str) -> bool:
    is_a_report = mail.get_content_type() == "multipart/report" and "delivery" in str(mail.get_param("report-type"))
    is_a_daemon = re.match(r"(?i)\W*(mailer-daemon|postmaster)\b", sender or header(mail, "from"))
    return bool(is_a_report or is_a_daemon or "x-failed-recipients" in mail)


def is_automatic(mail: Message, sender: str) -> bool:
    return bool(
        is_a_bounce(mail, sender)
        or mail.get_content_type() == "multipart/report"
        or re.split(r"[ ;(]", header(mail, "auto-submitted").lower())[0] not in ("", "no")
        or any(path.replace(" ", "") in ("", "<>") for path in raw_headers(mail, "return-path")[:1])
        or header(mail, "precedence").lower() in ("bulk", "list", "junk", "auto_reply")
        or re.search(r"(?i)\ball\b", header(mail, "x-auto-response-suppress"))
        or any(name in mail for name in MACHINES_HEADERS)
        or MACHINES_NAMES.match(sender)
        or AWAY.match(header(mail, "subject"))
        or _is_ours(sender)
    )


def passes_dmarc(mail: Message, sender: str) -> bool:
    """As judged by the trusted server. A sender can write such headers too, but only below that server's own."""
    trusted = settings.MAIL_AUTHSERV_ID.lower()
    reports = (_without_remarks(value).lower().split(";") for value in raw_headers(mail, "authentication-results"))
    for _, *results in takewhile(lambda report: trusted and report[0].split()[:1] == [trusted], reports):
        if verdicts := [result.split() for result in results if result.strip().startswith("dmarc=")]:
            domain = f"header.from={sender.rpartition('@')[2].lower()}"
            return all(verdict[0] == "dmarc=pass" and domain in verdict for verdict in verdicts)
    return False


def _is_ours(sender: str) -> bool:
    ours = re.findall(r"[^\s<>]+@[^\s<>]+", f"{settings.DEFAULT_FROM_EMAIL} {settings.REPLY_ADDRESS}".lower())
    return re.sub(r"\+[^@]*", "", sender.lower()) in {re.sub(r"\+[^@]*", "", address) for address in ours}


def _without_remarks(value: str) -> str:
    """Comments and quoted strings can hold a sender's own words, such as "; dmarc=pass"."""
    kept, depth, is_quoted = [], 0, False
    for token in re.findall(r"\\.|.", value):
        if token == '"' and not depth:
            is_quoted = not is_quoted
        elif token in "()" and not is_quoted:
            depth = max(depth + (1 if token == "(" else -1), 0)
            kept.append(" ")
        elif not depth and not is_quoted:
            kept.append(token[0])
    return "".join(kept)
