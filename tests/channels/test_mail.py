"""Mail in and out, with a real SMTP server at the far end."""

import base64
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone

from handoffs.logs import PlainFormatter
from handoffs.models import Recording, Run
from support.mail import receiving
from support.mail.models import IncomingMail, OutgoingMail, RawMail
from support.mail.outbox import send_waiting_mail
from support.notices.models import Notice
from support.tickets.models import Message, Ticket
from tests.channels.steps import answer_to, at_rest, later, letter, link_in, receive, waiting
from tests.shop import ALICE, BOB

PASSED = "mx.shop.example; spf=pass; dmarc=pass (p=reject) header.from=example.com"


@pytest.fixture(autouse=True)
def trusted_server(settings):
    settings.MAIL_AUTHSERV_ID = "mx.shop.example"


def proved(text, **headers):
    return letter(text, Authentication_Results=PASSED, **headers)


def sent(smtp):
    """The last mail that the server has, once all that is due has gone."""
    at_rest()
    send_waiting_mail(timezone.now())
    return smtp[-1]


@pytest.fixture
def asked(shop, desk, smtp):
    """Our mail that says a refund of the tuner waits for approval."""
    shop.order().load()
    receive(proved("Please refund the tuner", Message_ID="<first@example.com>"))
    return sent(smtp)


def test_a_proved_mail_is_answered_in_its_thread_and_the_answer_is_marked_automatic(asked):
    assert (asked["To"], asked["Subject"], asked["In-Reply-To"]) == (ALICE, "Re: A question", "<first@example.com>")
    assert (asked["Auto-Submitted"], "$15.50" in asked.get_content()) == ("auto-replied", True)
    assert OutgoingMail.objects.get().state == "sent"


def test_a_reply_token_proves_the_sender_and_only_the_new_text_is_read(asked, support):
    receive(answer_to(asked, "Never mind, please don't refund anything.\n\n-- \nAlice, Head of Xylophones"))
    ticket = at_rest()
    assert (Ticket.objects.count(), waiting(ticket)) == (1, [])
    assert "Xylophones" not in str(list(Recording.objects.values_list("value")))
    assert "Xylophones" in support.get(f"/admin/tickets/ticket/{ticket.id}/change/").text


def test_headers_thread_but_prove_nothing(asked, smtp, client):
    receive(answer_to(asked, "Never mind, please don't refund anything.", to="help@shop.example"))
    confirmation, ticket = sent(smtp), at_rest()
    assert (Ticket.objects.count(), waiting(ticket), ticket.status) == (1, [1550], "waiting_approval")
    assert "Never mind" not in ticket.customer_words
    assert OutgoingMail.objects.get(kind="confirmation").body == ""
    client.post(link_in(confirmation.get_content()), {"confirm": ""})
    assert waiting(at_rest()) == []


def test_a_token_counts_only_from_the_address_on_file(asked, shop):
    first = at_rest()
    receive(answer_to(asked, "Never mind, please don't refund anything.", sender=BOB))
    shop.change("customers", "alice", email="new@example.com").load()
    receive(answer_to(asked, "Never mind, please don't refund anything."))
    assert receive(answer_to(asked, "Never mind, please don't refund.", sender="new@example.com")).message.held
    assert (waiting(at_rest(first.id)), first.messages.filter(held=False).count()) == ([1550], 2)
    assert Ticket.objects.count() == 3
    shop.change("customers", "alice", email=ALICE).load()
    assert receive(answer_to(asked, "Never mind, please don't refund it.")).message.held


def test_a_reply_that_waits_follows_a_change_of_address(shop, desk, smtp):
    shop.order().load()
    receive(proved("Please refund the tuner"))
    receive(letter("Refund the guitar"))
    at_rest()
    shop.change("customers", "alice", email="new@straße.example").load()
    assert [sent(smtp)["To"], len(smtp)] == ["new@xn--strae-oqa.example", 1]


def test_a_quoted_link_is_hidden_from_staff_and_the_customer_is_reminded_of_it(shop, desk, smtp):
    shop.load()
    receive(letter("Please refund the tuner"))
    token = link_in(sent(smtp).get_content()).split("/")[2]
    answer = receive(answer_to(smtp[0], f"Yes, that was me: /link/{token[:9]}\n{token[9:]}/")).message
    assert token[9:] not in answer.body + answer.stripped
    assert "still waits for you to confirm" in sent(smtp).get_content()


@pytest.mark.parametrize("fault", [{"EMAIL_BACKEND": "no.such.Backend"}, {"EMAIL_USE_SSL": True}])
def test_a_fault_in_our_set_up_is_shown_and_tried_again(db, client, smtp, settings, fault):
    for name, value in fault.items():
        setattr(settings, name, value)
    client.post("/sign-in/", {"email": ALICE})
    for minutes in (0, 2, 5):
        send_waiting_mail(later(minutes=minutes))
    assert (OutgoingMail.objects.get().standing, Notice.objects.get().kind) == (
        "Will be tried again",
        "mailbox_failing",
    )
    send_waiting_mail(later(minutes=31))
    assert "expired" in OutgoingMail.objects.get(state="failed").problem


@pytest.mark.parametrize(
    "results",
    [
        [],
        [PASSED.replace("mx.shop", "mx.other")],
        [PASSED.replace("mx.shop.example", "mx.shop.example.evil")],
        [PASSED.replace("from=example.com", "from=example.com.evil")],
        [PASSED.replace("dmarc=pass", "dmarc=fail"), PASSED],
        ["mx.other.example; none", PASSED],
        ['mx.shop.example; spf=pass smtp.mailfrom="a; dmarc=pass header.from=example.com ;"@evil.example'],
        ["mx.shop.example; spf=pass (a; dmarc=pass header.from=example.com ;)"],
    ],
)
def test_a_from_line_alone_proves_nothing(shop, db, results):
    shop.load()
    headers = "".join(f"Authentication-Results: {line}\n" for line in results)
    assert receive(headers.encode() + letter("Refund me").as_bytes()).message.held
    assert (Run.objects.count(), OutgoingMail.objects.get().kind) == (0, "confirmation")


def test_with_no_trusted_server_no_header_proves_anything(shop, db, settings):
    shop.load()
    settings.MAIL_AUTHSERV_ID = ""
    assert receive(proved("Refund me")).message.held


def test_the_same_mail_twice_makes_one_message_even_at_once(transactional_db, desk, race):
    raw = letter().as_bytes()
    copies = [raw, raw, b"Received: by another route\n" + raw, raw.replace(b"\n", b"\r\n")]
    assert not [r for r in race(*(lambda copy=copy: receive(copy) for copy in copies)) if isinstance(r, Exception)]
    receiving.read_waiting_mail(later(minutes=2))
    assert sorted(IncomingMail.objects.values_list("state", flat=True)) == ["accepted", "duplicate", "duplicate"]
    assert Message.objects.filter(author="customer").count() == 1


def test_two_mails_with_one_id_are_two(db):
    assert [receive(letter(text, Message_ID="<1@x>")).state for text in ("One", "Two")] == ["accepted"] * 2


def test_a_mail_that_cannot_be_read_is_set_aside_and_the_rest_go_on(support, admin_client):
    now = timezone.now()
    for raw in (b"\x00\xff no mail at all", letter("word " * 5000).as_bytes(), letter().as_bytes()):
        receiving.store_mail(raw, now)
    receiving.read_waiting_mail(now)
    junk, long, fine = IncomingMail.objects.order_by("id")
    assert [junk.state, long.state, fine.state] == ["set_aside", "set_aside", "accepted"]
    assert Notice.objects.filter(kind="mail_set_aside").count() == 2

    page = "/admin/mail/incomingmail/{}/".format
    assert "no From address" in support.get(f"{page(junk.id)}change/").text
    assert support.get(f"{page(junk.id)}raw/").status_code == 403
    assert admin_client.get(f"{page(junk.id)}raw/").content == b"\x00\xff no mail at all"
    support.post(f"{page(long.id)}change/", {"rescue": ""})
    long.refresh_from_db()
    assert (long.message.ticket.taken_over_by, f"{long.message.body} {long.message.stripped}".count("word")) == (
        support.user,
        5000,
    )

    receiving.prune_raw_mail(later(days=8))
    assert [raw.mail for raw in RawMail.objects.all()] == [junk]


def test_a_mail_that_keeps_killing_its_reader_is_set_aside(db, monkeypatch):
    def die(raw):
        raise SystemExit

    monkeypatch.setattr(receiving, "parse_mail", die)
    receiving.store_mail(letter().as_bytes(), timezone.now())
    for hours in (1, 2, 3):
        with pytest.raises(SystemExit):
            receiving.read_waiting_mail(later(hours=hours))
    receiving.read_waiting_mail(later(hours=4))
    assert IncomingMail.objects.get().state == "set_aside"


def test_automatic_mail_and_our_own_are_never_answered(asked, smtp):
    assert receive(answer_to(asked, "I am away", Auto_Submitted="auto-replied")).state == "automatic"
    assert receive(asked.as_bytes()).state == "automatic"
    assert (sent(smtp), Message.objects.count()) == (asked, 2)


RESPONDERS = {
    "one address": (20, lambda n, ours: answer_to(ours, f"Hello {n}", sender=ALICE, to="help@shop.example")),
    "a new address, in the thread": (1, lambda n, ours: answer_to(ours, "Hello", sender=f"{n}@{n}.example")),
    "a new address, with no trace": (10, lambda n, ours: letter("Hello", sender=f"robot{n}@example.com")),
}


@pytest.mark.parametrize("name", RESPONDERS)
def test_a_responder_with_no_telling_header_cannot_loop(shop, desk, smtp, name):
    cap, respond = RESPONDERS[name]
    shop.load()
    receive(letter("Hello", sender=ALICE if name == "one address" else "robot@example.com"))
    for number in range(1, 30):
        ours = sent(smtp)
        if len(smtp) < number:
            break
        receive(respond(number, ours))
    assert (len(smtp), OutgoingMail.objects.filter(state="capped").count()) == (cap, 1)


def report(action, ours):
    return f"""From: MAILER-DAEMON@example.com
Return-Path: <>
Subject: Undelivered Mail
Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b

It could not be delivered.
--b
Content-Type: message/delivery-status

Reporting-MTA: dns; example.com

Final-Recipient: rfc822; {ALICE}
Action: {action}
Status: 5.2.2
Diagnostic-Code: smtp; 552 Mailbox <b>full</b>
--b
Content-Type: text/rfc822-headers

Message-ID: {ours["Message-ID"]}
--b--
""".encode()


def test_a_bounce_shows_on_the_message_that_failed_and_a_delay_does_not(asked, support):
    assert (receive(report("delayed", asked)).state, OutgoingMail.objects.get().state) == ("bounce", "sent")
    receive(report("failed", asked))
    page = support.get(f"/admin/tickets/ticket/{at_rest().id}/change/").text
    assert "Bounced</span> smtp; 552 Mailbox &lt;b&gt;full" in page
    assert (Ticket.objects.count(), Notice.objects.filter(kind="mail_undelivered").count()) == (1, 1)


def test_with_no_mail_server_mail_is_kept_and_shown_and_can_go_later(desk, support, smtp, settings):
    settings.SENDS_MAIL = False
    receive(letter())
    at_rest()
    send_waiting_mail(timezone.now())
    mail = OutgoingMail.objects.get()
    page = f"/admin/mail/outgoingmail/{mail.id}/change/"
    assert (mail.state, mail.sent_at, smtp) == ("kept", None, [])
    assert "passed this to a person" in support.get(page).text
    settings.SENDS_MAIL = True
    support.post(page)
    assert sent(smtp)["To"] == ALICE


def test_a_link_in_the_outbox_is_hidden_from_ordinary_staff(client, support, admin_client):
    client.post("/sign-in/", {"email": ALICE})
    page = f"/admin/mail/outgoingmail/{OutgoingMail.objects.get().id}/change/"
    assert ("/link/" in support.get(page).text, "/link/" in admin_client.get(page).text) == (False, True)


def test_the_outbox_tries_again_with_a_pause_and_one_bad_address_holds_up_no_other(db, client, smtp):
    for address in ("gone@example.com", ALICE):
        client.post("/sign-in/", {"email": address})
    smtp.refusing, smtp.unknown = True, ["gone@example.com"]
    send_waiting_mail(timezone.now())
    gone, delayed = OutgoingMail.objects.order_by("created_at")
    assert (gone.state, gone.problem, delayed.standing) == ("failed", "550 No such user here", "Will be tried again")
    smtp.refusing = False
    send_waiting_mail(later(seconds=30))
    assert smtp == []
    send_waiting_mail(later(seconds=61))
    send_waiting_mail(later(days=1))
    assert [mail["To"] for mail in smtp] == [ALICE]


def test_the_outbox_gives_up_in_the_end(db, smtp):
    OutgoingMail.objects.create(kind="reply", to=ALICE, body="Hello", created_at=timezone.now(), due_at=timezone.now())
    smtp.refusing = True
    for attempt in range(13):
        assert OutgoingMail.objects.get().state == "waiting"
        send_waiting_mail(later(days=3 * attempt))
    assert OutgoingMail.objects.get().state == "failed"


def test_a_staff_reply_is_mailed_as_a_persons_and_an_api_ticket_only_on_request(write, support, smtp):
    quiet, mailed = write("Get me a human"), write("Get me a human", by_mail=True)
    for ticket in (quiet, mailed):
        support.post(f"/admin/tickets/ticket/{ticket.id}/change/", {"body": "Here I am."})
    sent(smtp)
    assert [mail["Auto-Submitted"] for mail in smtp] == ["auto-replied", None]


def test_a_customers_subject_stays_text_in_our_headers(desk, smtp):
    inner = base64.b64encode(b"Hi\r\nBcc: evil@example.com =?utf-8?q?=0AX-Evil:_1?=").decode()
    receive(f"From: {ALICE}\nSubject: =?utf-8?b?{inner}?=\nMessage-ID: <a@b>\tx\n\nHello".encode())
    mail = sent(smtp)
    assert (mail["Bcc"], mail["X-Evil"], mail["In-Reply-To"]) == (None, None, "<a@b>")
    assert mail["Subject"] == "Re: Hi Bcc: evil@example.com = ?utf-8?q?=0AX-Evil:_1?="


def test_text_cannot_forge_a_log_line():
    record = logging.makeLogRecord({"msg": "%s", "args": ("a\nERROR b\x1b[2J",)})
    assert PlainFormatter().format(record) == "a\\nERROR b\\x1b[2J"


def test_a_mail_with_only_a_subject_or_a_file_is_not_lost(shop, desk):
    shop.order().load()
    receive(proved("", Subject="Please refund the tuner"))
    assert waiting(at_rest()) == [1550]
    photo = proved("", Subject="")
    photo.add_attachment(b"JFIF", "image", "jpeg", filename="crack.jpg")
    assert [file.name for file in receive(photo).message.attachments.all()] == ["crack.jpg"]
    assert at_rest().status == "with_staff"
    forward = "---------- Forwarded message ---------\nFrom: a@b.example\nSubject: x\n\nPlease refund the guitar"
    receive(proved(forward, Subject="Fwd: Please refund the guitar"))
    assert (at_rest().status, waiting(at_rest())) == ("with_staff", [])


class Postmark(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.letters.append(letter := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps({"To": letter["To"], "MessageID": "pm-1", "ErrorCode": 0, "Message": "OK"}).encode()
        )


@pytest.fixture
def postmark(settings):
    with HTTPServer(("127.0.0.1", 0), Postmark) as server:
        server.letters, url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        settings.MAIL_PROVIDER, settings.SENDS_MAIL = "postmark", True
        settings.EMAIL_BACKEND = "anymail.backends.postmark.EmailBackend"
        settings.ANYMAIL = {"POSTMARK_SERVER_TOKEN": "dummy", "POSTMARK_API_URL": url, "WEBHOOK_SECRET": "user:secret"}
        yield server.letters
        server.shutdown()


def test_a_provider_brings_mail_takes_ours_and_reports_its_bounce(shop, desk, client, postmark, settings):
    def post(kind, body, secret=b"user:secret"):
        headers = {"Authorization": f"Basic {base64.b64encode(secret).decode()}"}
        return client.post(f"/webhooks/mail/{kind}", body, "application/json", headers=headers).status_code

    shop.order().load()
    file = {"Name": "é.bin", "ContentType": "application/pdf", "Content": base64.b64encode(b"x" * 400_000).decode()}
    inbound = {"FromFull": {"Email": ALICE, "Name": "Älice"}, "ToFull": [], "Subject": "Ça", "Attachments": [file]}
    inbound |= {
        "TextBody": "Please refund the tuner ☹",
        "Headers": [{"Name": "Authentication-Results", "Value": PASSED}],
    }
    assert (post("inbound", inbound, b"user:wrong"), RawMail.objects.count()) == (401, 0)
    assert (post("inbound", inbound), post("inbound", inbound), RawMail.objects.exists()) == (200, 200, True)
    receiving.read_waiting_mail(timezone.now())
    ticket = at_rest()
    assert (Ticket.objects.count(), ticket.subject, waiting(ticket)) == (1, "Ça", [1550])
    assert [(file.name, file.size) for file in ticket.messages.first().attachments.all()] == [("é.bin", 400_000)]

    assert "$15.50" in sent(postmark)["TextBody"]
    assert receive(letter("Thanks", In_Reply_To="<pm-1@mtasv.example>")).message.ticket == ticket
    bounce = {"RecordType": "Bounce", "Type": "HardBounce", "MessageID": "pm-1", "Details": "Unknown user"}
    assert post("tracking", bounce) == 200
    assert OutgoingMail.objects.filter(state="bounced").get().problem == "Unknown user"

    long_id = f"<{'A' * 90}@outlook.example>"
    odd = inbound | {"Attachments": [], "Headers": [{"Name": "References", "Value": f"<pm-1@x> {long_id}"}]}
    from_nobody = odd | {"Headers": [{"Name": "Return-Path", "Value": "<>"}]}
    assert [post("inbound", body) for body in (odd | {"TextBody": "Hi"}, from_nobody, "{")] == [200] * 3
    receiving.read_waiting_mail(timezone.now())
    threaded, automatic, unread = list(IncomingMail.objects.order_by("id"))[-3:]
    assert (long_id in threaded.references, automatic.state, unread.state) == (True, "automatic", "set_aside")
    settings.ANYMAIL = {}
    assert post("inbound", inbound) == 404
