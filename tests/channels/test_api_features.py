"""Scopes, idempotency, paging, limits and the ledger. The ticket calls are in `tests/support/test_api.py`."""

from base64 import b64encode

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from ledger.models import Charge
from support.api.idempotency import forget_old_calls
from support.api.models import create_key
from support.tickets.models import Message, Ticket
from tests.channels.steps import later
from tests.shop import ALICE, BOB, TUNER

HELLO = {"customer_email": ALICE, "body": "Hello"}


def holder(*scopes, name="tests"):
    return Client(headers={"Authorization": f"Bearer {create_key(name, scopes)}"})


def post(client, path, body, key=None):
    return client.post(f"/api/v1/{path}", body, "application/json", headers={"Idempotency-Key": key} if key else {})


def test_a_revoked_key_stops_at_once(db, capsys):
    client = holder(name="storefront")
    with pytest.raises(CommandError, match="Those in use: storefront"):
        call_command("revoke_api_key", "shopfront")
    assert client.get("/api/v1/tickets").status_code == 200
    call_command("revoke_api_key", "storefront")
    assert client.get("/api/v1/tickets").status_code == 401


def test_a_ticket_holds_only_what_the_keys_scopes_allow(shop, write):
    shop.order().load()
    ticket = write("Please refund the tuner")
    seen = holder("tickets:read").get(f"/api/v1/tickets/{ticket.id}").json()
    assert seen == ticket.ticket | {"handoffs": [], "approvals": []} != ticket.ticket
    assert post(holder("tickets:write"), f"tickets/{ticket.id}/messages", {"body": "Hi"}).json()["messages"] == []


def test_a_ticket_follows_its_customers_address(shop, db):
    shop.load()
    client = holder()
    post(client, "tickets", HELLO)
    shop.change("customers", "alice", email="new@example.com").load()
    found = [
        client.get(f"/api/v1/tickets?customer_email={email}").json()["results"] for email in (ALICE, "new@example.com")
    ]
    assert [[ticket["customer_email"] for ticket in tickets] for tickets in found] == [[], ["new@example.com"]]


def test_a_call_sent_twice_acts_once(db):
    client = holder()
    assert post(client, "tickets", HELLO | {"body": ""}, "a").status_code == 422
    first, again = (post(client, "tickets", body, "a") for body in (HELLO, dict(reversed(HELLO.items()))))
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (201, first.json(), "true")
    assert post(client, "tickets", HELLO | {"body": "Hi"}, "a").json()["error"]["code"] == "idempotency_conflict"
    for _ in range(2):
        post(client, f"tickets/{first.json()['id']}/messages", {"body": "Hi"}, "b")
    assert (Ticket.objects.count(), Message.objects.count()) == (1, 2)

    assert post(holder(), "tickets", HELLO, "a").json()["id"] != first.json()["id"]
    forget_old_calls(later(hours=25))
    assert post(client, "tickets", HELLO, "a").json()["id"] != first.json()["id"]


def test_twin_calls_at_once_act_once(desk, race):
    headers = {"Authorization": f"Bearer {create_key('tests')}"}
    answers = race(*[lambda: post(Client(headers=headers), "tickets", HELLO, "twin").json()["id"]] * 4)
    assert answers == [Ticket.objects.get().key] * 4


def test_paging_neither_skips_nor_repeats_while_tickets_arrive(db):
    client = holder()
    made = [post(client, "tickets", HELLO).json()["id"] for _ in range(7)]
    Ticket.objects.filter(id__in=made[1:5]).update(created_at=later(hours=-1))
    post(client, "tickets", HELLO | {"customer_email": BOB})
    seen, url = [], "/api/v1/tickets?page_size=2&customer_email=Alice@example.com"
    while url:
        page = client.get(url).json()
        seen, url = seen + [ticket["id"] for ticket in page["results"]], page["next"]
        post(client, "tickets", HELLO)
    assert sorted(seen) == sorted(made)


def test_the_lists_show_a_tickets_messages_hops_and_approvals(shop, api, write):
    shop.order().plan().load()
    ticket, _ = write("Please refund the tuner"), write("Cancel my subscription")

    def results(path):
        return api.get(f"/api/v1/{path}").json()["results"]

    assert results(f"tickets/{ticket.id}/messages") == ticket.ticket["messages"]
    assert [hop["to"] for hop in results(f"handoffs?ticket_id={ticket.id}")] == ticket.route[::-1]
    assert [row["kind"] for row in results("approvals?state=pending")] == ["cancel_subscription", "refund"]
    assert [api.get(f"/api/v1/approvals/{ticket.approval}").json()] == ticket.ticket["approvals"]
    assert (results("approvals?state=paid"), results("tickets?status=resolved")) == ([], [])


def test_the_ledger_takes_upserts_whole_or_not_at_all(shop, db):
    client, data = holder("ledger:write"), shop.order("5001", TUNER).data
    assert post(client, "ledger", data).json() == {"added": 4, "updated": 0, "unchanged": 0}
    [charge] = data["charges"]
    disputed = charge | {"disputed": True}
    for broken, cause in [({"amount_minor": 15.5}, "charges.1.amount_minor: should be"), ({"order": "9"}, "order '9'")]:
        response = post(client, "ledger", {"charges": [disputed, charge | {"id": "new"} | broken]})
        assert (response.status_code, Charge.objects.get().disputed) == (422, False)
        assert cause in response.json()["error"]["message"]
    assert post(client, "ledger", {"charges": [disputed]}).json()["updated"] == 1


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("delete", "tickets", 405, "method"),
        ("post", "approvals", 405, "method"),
        ("get", "tickets?cursor=nonsense", 422, "cursor"),
        ("get", f"tickets?cursor={b64encode(b'p=0001-01-01T00:00:00%2B23:59').decode()}", 422, "cursor"),
        ("get", "tickets?status=open", 422, "status: Input should be"),
        ("get", "tickets?customer_email=%00", 422, "customer_email"),
        ("post", "ledger", 403, "ledger:write"),
    ],
)
def test_every_error_has_one_shape(db, method, path, status, cause):
    response = getattr(holder(), method)(f"/api/v1/{path}")
    assert (response.status_code, sorted(response.json()["error"])) == (status, ["code", "message"])
    assert cause in response.json()["error"]["message"]


def test_a_key_past_its_rate_is_told_when_to_come_back(db, settings):
    settings.API_RATE, client = 3, holder()
    answers = [post(client, "tickets", HELLO) for _ in range(4)]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429]
    assert 0 < int(answers[-1]["Retry-After"]) <= 60
    assert (client.get("/api/v1/tickets").status_code, post(holder(), "tickets", HELLO).status_code) == (200, 201)
