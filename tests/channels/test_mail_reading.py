"""Reading one raw mail. The examples are model-written."""

import codecs
import html
import json
from contextlib import suppress
from email.message import EmailMessage

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from support.mail.mime import Unreadable
from support.mail.parsing import parse_mail
from tests.channels.steps import letter
from tests.shop import ALICE

NEW = "Please refund the lamp."
OURS = "Which of these do you mean?\n1. The rug"
QUOTED = "> Which of these do you mean?\n> 1. The rug"
WROTE = "On Fri, 4 Dec 2026 at 10:02, Shop <help@shop.example> wrote:"
HEADERS = "From: Shop <help@shop.example>\nSent: Friday, December 4, 2026 10:02 AM\nTo: Alice\nSubject: Your ticket"


def raw(body, kind="text/plain; charset=utf-8", headers=b""):
    body = body if isinstance(body, bytes) else body.encode()
    return f"From: {ALICE}\nContent-Type: {kind}\n".encode() + headers + b"\n" + body


@pytest.mark.parametrize(
    "text",
    [
        f"{NEW}\n\n{WROTE}\n\n{QUOTED}",
        f"{NEW}\n{WROTE.replace('<', '<' + chr(10))}\n{QUOTED}",
        f"{WROTE}\n{QUOTED}\n\n{NEW}",
        f"{NEW}\n\n{WROTE}\n\n{OURS}",
        f"{NEW}\n\n{HEADERS}\n\n{OURS}",
        f"{NEW}\n\n{HEADERS.replace('Friday, December 4, 2026', '4-Dec-26')}\n\n{OURS}",
        f"{NEW}\n{'_' * 32}\n{HEADERS}\n\n{OURS}",
        f"{NEW}\n\n---------- Forwarded message ---------\n{HEADERS}\n\n{OURS}",
        f"{NEW}\n\nBegin forwarded message:\n\n> {HEADERS.replace(chr(10), chr(10) + '> ')}\n>\n{QUOTED}",
        f"{NEW}\n\nAm 04.12.2026 um 10:02 schrieb Shop <help@shop.example>:\n{QUOTED}",
        f"{NEW}\n\n2026年12月4日 10:02 Shop <help@shop.example>:\n{QUOTED}",
        f"{NEW}\n\nSent from my iPad\n\n> {WROTE}\n{QUOTED}",
        f"{NEW}\n\nKind regards,\nAlice Example\nHead of Sales | +1 555 0100\n\n{WROTE}\n{QUOTED}",
        f"{NEW}\n\n---- {WROTE[:-1]} ----\n\n{OURS}",
        f"{NEW}\n\nDa: Shop <help@shop.example>\nInviato: 4 dicembre 2026 10:02\nA: Alice\nOggetto: Ciao\n\n{OURS}",
        f"{NEW}\n-- \nalice, who likes lamps",
    ],
)
def test_quotes_and_signatures_are_stripped_and_kept_apart(text):
    mail = parse_mail(raw(text))
    assert mail.text == NEW
    assert sorted(f"{mail.text} {mail.stripped}".split()) == sorted(text.split())


@pytest.mark.parametrize(
    "text",
    [
        "Refund my order.\n\nThanks,\nAlice\n\nP.S. I'm keeping the rug.",
        "Refund my order.\n-- \nAlice\nbut not the rug, keep that one on",
        "Send the invoice.\nThanks, but don't cancel",
        "I was away.\nFrom: 1 May\nTo: 3 May\nPlease refund May.",
        "On Monday I wrote:\nnothing came, so refund it",
        "I paid at 10:15 from old@example.com and got this:\nCard declined\nWhy?",
        "On 3 March 2026 at 10:15, your colleague wrote:\nIt is on its way\n\nIt never came.",
        "Change my address\n\nFrom: old@example.com\nTo: new@example.com\nand send the invoice",
        "Hello\nThanks,\nALSO I WAS BILLED TWICE",
        "Hello\nThanks,\n返金をお願いします。",
        "Hello\n-- \nMy card was stolen.",
        "Here is the money.\nSent from my savings account on 3 March",
        "Refund these:\n- lamp\n- rug",
        "Hello\nThanks,\nI want the lamp gone",
    ],
)
def test_the_customers_own_words_are_never_stripped(text):
    assert parse_mail(raw(text)).text.split() == text.split()


def test_answers_between_quotes_are_kept():
    assert (
        parse_mail(raw(f"{WROTE}\n> Which?\nThe lamp.\n> All of it?\nNot the shade.")).text
        == "The lamp.\nNot the shade."
    )


@pytest.mark.parametrize(
    "markup",
    [
        f'{NEW}<div>{html.escape(WROTE)}<blockquote class="gmail_quote">Hi</blockquote></div>',
        f'<blockquote type="cite"><div>Hi</div></blockquote><blockquote style="margin-left:40px">{NEW}</blockquote>',
        f"<p>{NEW}</p><hr><div>{html.escape(HEADERS).replace(chr(10), '<br>')}</div><p>Hi</p>",
        '<title>x</title><p>Please&nbsp;<b>ref</b>und\n the lamp.<script>x()</script><i style="display: none">No.',
        "<div>" * 900 + NEW,
    ],
    ids=["gmail", "cited and indented", "outlook", "unseen", "deep"],
)
def test_html_only_mail_gives_its_new_text(markup):
    assert parse_mail(raw(markup, "text/html")).text == NEW


@pytest.mark.parametrize(
    ("text", "written", "declared"),
    [
        ("The café’s £5 fee", "cp1252", "iso-8859-1"),
        ("The café’s £5 fee", "utf-8", "us-ascii"),
        ("The café’s £5 fee", "cp1252", "utf-8"),
        ("The café’s £5 fee", "cp1252", "no-such-charset"),
        ("The café’s £5 fee", "utf-8", "punycode"),
        ("Верните деньги", "koi8-r", "koi8-r"),
        ("返金してください", "iso-2022-jp", "iso-2022-jp"),
        ("ขอเงินคืน", "cp874", "windows-874"),
        ("请退款𠮷", "gb18030", "gb2312"),
    ],
)
def test_any_charset_is_read(text, written, declared):
    assert parse_mail(raw(text.encode(written), f"text/plain; charset={declared}")).text == text


@pytest.mark.parametrize("encoded", ["UGxlYXNlIHJlZnVuZCB0aGUgbGFtcC4=", "UGxlYXNlIHJlZnVuZCB0aGUgbGFtcC4KS"])
def test_base64_is_read_though_it_is_cut_off_or_loosely_declared(encoded):
    assert parse_mail(raw(encoded, headers=b"Content-Transfer-Encoding: BASE64 \n")).text == NEW


def test_a_plain_part_that_only_points_to_the_html_gives_way_to_it():
    mail = letter("This message is in HTML format.")
    mail.add_alternative(f"<p>{NEW}</p>", "html")
    assert parse_mail(mail.as_bytes()).text == NEW


def test_a_name_that_looks_like_an_address_is_only_a_name():
    assert parse_mail(f"From: boss@shop.example <{ALICE}>\n\nHi".encode()).sender == ALICE


def test_flowed_lines_are_joined_and_headers_are_decoded():
    headers = b"Subject: =?iso-8859-1?q?Caf=E9?=\n =?utf-8?b?IOKYlQ==?= \xc3\xa0 emporter\n"
    mail = parse_mail(raw("Please don't \ncancel.", "text/plain; format=flowed", headers))
    assert (mail.subject, mail.text) == ("Café ☕ à emporter", "Please don't cancel.")


def test_files_and_a_forward_become_attachments_and_split_text_is_joined():
    mail = letter("Here is a photo.")
    mail.add_attachment(b"JFIF", "image", "jpeg", filename="größe.jpg", disposition="inline")
    mail.add_attachment(NEW, disposition="inline")
    mail.add_attachment("Refund everything", filename="notes.txt")
    mail.add_attachment(letter("Refund everything", sender="other@example.com"))
    parsed = parse_mail(mail.as_bytes())
    assert (parsed.sender, parsed.text) == (ALICE, f"Here is a photo.\n\n{NEW}")
    assert [file.name for file in parsed.attachments] == ["größe.jpg", "notes.txt", "attachment.eml"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Auto_Submitted": "Auto-Replied; owner=x"},
        {"Precedence": "bulk"},
        {"List_Id": "<news.example.com>"},
        {"Return_Path": "<>"},
        {"X_Autoreply": "yes"},
        {"X_Auto_Response_Suppress": "All"},
        {"Subject": "Automatic reply: Your ticket"},
        {"sender": "no-reply@example.com"},
        {"sender": "Mailer-Daemon@example.com"},
    ],
)
def test_a_machines_mail_is_known(headers):
    assert parse_mail(letter(**headers).as_bytes()).is_automatic


def test_a_persons_mail_is_not_taken_for_a_machines():
    mail = letter(Auto_Submitted="no", Return_Path=f"<{ALICE}>", Subject="Your automatic reply was wrong")
    assert not parse_mail(mail.as_bytes()).is_automatic


def nested(depth):
    opening = "".join(f"Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}\n" for n in range(depth))
    return f"From: {ALICE}\n{opening}\nHello".encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Just some notes", "no From address"),
        (f"From: {ALICE}\nFrom: evil@example.com\n\nHi".encode(), "several From"),
        (raw("Hi", "multipart/mixed"), "boundary is missing"),
        (nested(5000), "nested over 12 deep"),
        (raw("--b\n\n" * 400, "multipart/mixed; boundary=b"), "more than 100 parts"),
        (raw("Hi", headers=b"A: b\n" * 3000), "more than 2,000 headers"),
        (raw("<b>" * 3000, "text/html"), "nested over 1,000 deep"),
        (raw("Hi", "image/png; name*=a; name*0=b"), "malformed"),
        (raw("Hi\n" * 6000), "more than 5,000 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_dry_run_names_what_is_wrong(tmp_path, content, cause):
    (tmp_path / "mail.eml").write_bytes(content)
    with pytest.raises(CommandError, match=cause):
        call_command("receive_mail", tmp_path / "mail.eml", "--dry-run")


@pytest.mark.parametrize("save", [bytes, lambda b: codecs.BOM_UTF8 + b, lambda b: b.decode().encode("utf-16")])
def test_a_dry_run_prints_the_same_however_the_file_was_saved(tmp_path, capsys, save):
    (tmp_path / "mail.eml").write_bytes(save(letter(f"{NEW}\n\n{WROTE}\n{QUOTED}").as_bytes().replace(b"\n", b"\r\n")))
    call_command("receive_mail", tmp_path / "mail.eml", "--dry-run")
    assert json.loads(capsys.readouterr().out) == {
        "from": ALICE,
        "subject": "A question",
        "text": NEW,
        "automatic": False,
    }


def _sample():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = f"Älice <{ALICE}>", "Café"
    mail.set_content(f"{NEW} ☹\n\n{WROTE}\n{QUOTED}")
    mail.add_alternative("<p>Hi</p>", "html")
    mail.add_attachment(b"x", "image", "png", filename="é.png")
    return mail.as_bytes()


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 30), st.binary(max_size=8)), max_size=8))
def test_a_damaged_mail_gives_storable_text_or_a_reason(damage):
    content = _sample()
    for at, length, junk in damage:
        content = content[:at] + junk + content[at + length :]
    with suppress(Unreadable):
        mail = parse_mail(content)
        assert b"\0" not in f"{mail.sender}{mail.subject}{mail.text}{mail.stripped}{mail.fingerprint}".encode()
