"""Mail's round trip through real IMAP and SMTP servers."""

import json
import os
import subprocess
import sys
from pathlib import Path

from imapclient import SEEN, IMAPClient

from tests import servers
from tests.channels.steps import answer_to, letter
from tests.end_to_end.conftest import COMMAND
from tests.servers import eventually
from tests.shop import ALICE, CABLES, GUITAR, TUNER
from tests.smtp import smtp_server


def imap_server(stack):
    port, services = servers.free_port(), ("--no-service", "managesieve")
    command = [
        Path(sys.executable).with_name("pymap"),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--no-tls",
        *services,
    ]
    stack.enter_context(
        servers.running([*command, "dict", "--demo-user", "help@shop.example", "--demo-password", "p/w"])
    )
    eventually(lambda: servers.is_listening(port))
    client = stack.enter_context(IMAPClient("127.0.0.1", port, ssl=False))
    client.login("help@shop.example", "p/w")
    client.select_folder("INBOX")
    return client, f"imap://help%40shop.example:p%2Fw@127.0.0.1:{port}"


def test_a_conversation_by_mail(seamdesk, shop):
    smtp, (imap, imap_url) = seamdesk.stack.enter_context(smtp_server()), imap_server(seamdesk.stack)
    seamdesk.env |= {"SEAMDESK_SMTP_URL": f"smtp://127.0.0.1:{smtp.port}", "SEAMDESK_MAIL_FROM": "help@shop.example"}
    seamdesk.env |= {"SEAMDESK_IMAP_URL": imap_url, "SEAMDESK_IMAP_SECONDS": "0.2", "SEAMDESK_MAIL_AUTHSERV_ID": "mx"}
    seamdesk.load(shop.order("5001", GUITAR).order("5002", TUNER, CABLES))

    def reply(number):
        return eventually(lambda: smtp.to(ALICE)[number - 1 :])[0]

    imap.append("INBOX", letter("From long ago", sender="old@example.com").as_bytes(), [SEEN])
    imap.append("INBOX", b"Subject: no sender\r\n\r\nWho am I?")
    first = letter(
        "I would like a refund for my order.", Authentication_Results="mx; dmarc=pass header.from=example.com"
    )
    for _ in range(2):
        imap.append("INBOX", first.as_bytes())
    seamdesk.serve()
    assert "Which of these" in reply(1).get_content()

    imap.append("INBOX", answer_to(reply(1), "Order 5001, please.").as_bytes(), [SEEN])  # A person has opened it.
    assert "refund of $240.00" in reply(2).get_content()
    assert (imap.search(["UNSEEN"]), first["Message-ID"] in reply(1)["References"]) == ([], True)

    piped = answer_to(reply(2), "Never mind, please don't refund anything.").as_bytes()
    result = subprocess.run([COMMAND, "receive_mail"], input=piped, env=seamdesk.env, capture_output=True, check=True)
    assert json.loads(result.stdout)["state"] == "accepted"
    assert "withdrawn" in reply(3).get_content()
    assert len(smtp) == 3

    down = {"SEAMDESK_HOME": f"{os.devnull}/nowhere"}
    assert seamdesk.run("receive_mail", os.devnull, **down).returncode == os.EX_TEMPFAIL
    report = seamdesk.run("doctor", SEAMDESK_IMAP_URL=imap_url.replace("p%2Fw", "wrong"))
    assert [line.split()[0] for line in report.stdout.splitlines() if " mail " in line[:16]] == ["ok", "note", "FAIL"]
