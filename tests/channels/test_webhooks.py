import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from support.notices.models import Notice
from support.tickets.intake import open_ticket
from support.webhooks.delivering import deliver_webhooks
from support.webhooks.destinations import NotAllowed, destination_of
from support.webhooks.models import Delivery, Endpoint, Event
from tests.channels.steps import later
from tests.servers import free_port
from tests.shop import ALICE


class Helpdesk(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers), self.path))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


@pytest.fixture
def helpdesk(settings, db):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with HTTPServer(("127.0.0.1", 0), Helpdesk) as server:
        server.calls, server.status = [], 204
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        server.endpoint = Endpoint.objects.create(
            url=f"http://127.0.0.1:{server.server_port}/hook?a=1", events=[Event.TICKET_CREATED]
        )
        yield server
        server.shutdown()


@pytest.fixture
def names(monkeypatch):
    """Names resolve as the test says, and any connection fails it."""
    known, look_up = {}, socket.getaddrinfo

    def resolve(host, port, **options):
        found = (look_up(address, port, **options, flags=socket.AI_NUMERICHOST) for address in known.get(host, [host]))
        return [entry for entries in found for entry in entries]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", lambda *args: pytest.fail("a connection was made"))
    return known


def a_ticket():
    return open_ticket(customer_email=ALICE, body="Hello", channel="api", now=timezone.now())


def test_a_tickets_events_arrive_signed(shop, write, helpdesk):
    shop.order().load()
    Endpoint.objects.update(events=Event.values)
    ticket = write("Please refund the tuner ☹")
    deliver_webhooks(timezone.now())
    events = [Webhook(helpdesk.endpoint.secret).verify(body, headers) for body, headers, _ in helpdesk.calls]
    data = {kind: [event["data"] for event in events if event["type"] == kind] for kind in Event.values}
    assert [(message["ticket_id"], message["body"]) for message in data["message.created"]] == [
        (ticket.id, message["body"]) for message in ticket.ticket["messages"]
    ]
    assert [row["status"] for row in data["ticket.created"] + data["ticket.status_changed"]] == [
        "working",
        ticket.status,
    ]
    assert [(row["id"], row["charge"], row["state"]) for row in data["approval.updated"]] == [
        (ticket.approval, "ch_5001", "pending")
    ]


@pytest.mark.parametrize("status", [500, 302])
def test_a_delivery_is_tried_again_under_one_id_and_no_redirect_is_followed(helpdesk, status):
    helpdesk.status = status
    a_ticket()
    for minutes in (0, 0.5, 1.1, 3.2):
        deliver_webhooks(later(minutes=minutes))
    assert Notice.objects.get().kind == "webhook_failing"
    helpdesk.status = 200
    for days in (1, 2):
        deliver_webhooks(later(days=days))
    assert [(headers["webhook-id"], path) for _, headers, path in helpdesk.calls] == [
        (f"msg_{Delivery.objects.get(state='sent').id.hex}", "/hook?a=1")
    ] * 4


def test_gone_switches_the_endpoint_off(helpdesk):
    helpdesk.status = 410
    a_ticket()
    deliver_webhooks(timezone.now())
    a_ticket()
    assert (Delivery.objects.get().state, Endpoint.objects.get().is_active) == ("failed", False)


def test_a_dead_endpoint_holds_up_no_other(helpdesk):
    dead = Endpoint.objects.create(url=f"http://127.0.0.1:{free_port()}/", events=[Event.TICKET_CREATED])
    a_ticket(), a_ticket()
    deliver_webhooks(timezone.now())
    deliver_webhooks(timezone.now())
    assert (len(helpdesk.calls), sorted(dead.deliveries.values_list("attempts", flat=True))) == (2, [0, 1])


INTERNAL = (
    "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 "
    "[::1] [::] [fd00::1] [fe80::1] [ff02::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] "
    "inside.example both.example"
)


@pytest.mark.parametrize("host", INTERNAL.split())
def test_an_internal_address_is_refused(names, host):
    names.update({"inside.example": ["10.0.0.5"], "both.example": ["93.184.215.14", "10.0.0.5"]})
    with pytest.raises(NotAllowed, match="internal"):
        destination_of(f"https://{host}/hook")


@pytest.mark.parametrize(
    "url", ["file:///etc/hosts", "ftp://outside.example", "https://a:b@outside.example", "http://[", ""]
)
def test_only_a_plain_web_address_is_taken(names, url):
    with pytest.raises(NotAllowed, match="http or https"):
        destination_of(url)


def test_a_public_or_an_allowed_address_is_taken(names, settings):
    names.update({"outside.example": ["93.184.215.14"], "inside.example": ["10.0.0.5"]})
    settings.WEBHOOK_NETWORKS = [ip_network("10.0.0.0/24")]
    assert [destination_of(f"https://{name}").addresses for name in names] == list(names.values())


def test_the_guard_holds_in_the_admin_and_when_a_name_later_turns_inward(admin_client, names):
    def add():
        form = {"url": "https://hooks.example/in", "events": Event.values, "is_active": "on"}
        return admin_client.post("/admin/webhooks/endpoint/add/", form)

    names["hooks.example"] = ["127.0.0.1"]
    assert "SEAMDESK_WEBHOOK_NETWORKS" in add().text
    names["hooks.example"] = ["93.184.215.14"]
    assert add().status_code == 302
    names["hooks.example"] = ["127.0.0.1"]
    a_ticket()
    deliver_webhooks(timezone.now())
    assert "internal address" in Delivery.objects.get(attempts=1).problem
