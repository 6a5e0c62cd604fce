import re
from datetime import timedelta
from email.message import EmailMessage
from itertools import count
from urllib.parse import urlsplit

from django.test import Client
from django.utils import timezone

from handoffs.models import Run
from support.mail.models import OutgoingMail
from support.mail.receiving import read_waiting_mail, store_mail
from support.tickets.models import Ticket
from tests.servers import eventually
from tests.shop import ALICE

_numbers = count()


def later(**span):
    return timezone.now() + timedelta(**span)


def at_rest(ticket_id=None):
    """The ticket, or the latest one, once triage has finished."""
    eventually(lambda: not Run.objects.filter(closed_at=None).exists())
    return Ticket.objects.get(id=ticket_id) if ticket_id else Ticket.objects.order_by("created_at").last()


def waiting(ticket):
    return [approval.amount_minor for approval in ticket.approvals.filter(state="pending")]


def replies(ticket):
    return list(ticket.messages.exclude(author="customer").values_list("body", flat=True))


def link_in(text):
    return urlsplit(re.search(r"http\S+/link/\S+", text)[0]).path


def latest_link():
    return link_in(OutgoingMail.objects.exclude(kind="reply").latest("created_at").body)


def sign_in_as(address):
    client = Client()
    client.post("/sign-in/", {"email": address})
    client.post(latest_link())
    return client


def letter(text="Hello", sender=ALICE, to="help@shop.example", **headers):
    mail = EmailMessage()
    fields = {"From": sender, "To": to, "Subject": "A question", "Message_ID": f"<{next(_numbers)}@example.com>"}
    for name, value in (fields | headers).items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text)
    return mail


def answer_to(ours, text, **headers):
    """As a mail program would write it."""
    quoted = "".join(f"> {line}\n" for line in ours.get_content().splitlines())
    fields = {
        "sender": ours["To"],
        "to": ours["Reply-To"],
        "Subject": ours["Subject"],
        "In_Reply_To": ours["Message-ID"],
    }
    return letter(
        f"{text}\n\nOn Fri, 4 Dec 2026 at 10:02, Shop <help@shop.example> wrote:\n{quoted}", **fields | headers
    )


def receive(mail):
    row = store_mail(mail if isinstance(mail, bytes) else mail.as_bytes(), now := timezone.now())
    read_waiting_mail(now)
    row.refresh_from_db()
    return row
