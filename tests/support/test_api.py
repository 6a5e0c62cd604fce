import json
import uuid

import pytest
from django.test import Client

from handoffs.models import Event, Run, Subject
from support.api.models import ApiKey, create_key
from support.tickets.models import Message, Ticket
from tests.shop import ALICE


def ticket_with(**fields):
    return json.dumps({"customer_email": ALICE, "body": "Hello"} | fields)


BAD_REQUESTS = {
    "empty": (ticket_with(body=" \n\u200b"), 422, "body is empty"),
    "long": (ticket_with(body="a" * 20_001), 422, "the limit is 20,000"),
    "huge": (ticket_with(body="a" * 3_000_000), 413, "too large"),
    "NUL": (ticket_with(body="a\x00b"), 422, "NUL"),
    "half a character": (ticket_with(body="a\ud83d"), 422, "body"),
    "not text": (ticket_with(body=7), 422, "body: Input should be a valid string"),
    "no address": ('{"body": "Hello"}', 422, "customer_email: Field required"),
    "bad address": (ticket_with(customer_email="alice"), 422, "customer_email is not an email address"),
    "long subject": (ticket_with(subject="a" * 301), 422, "subject has 301 characters"),
    "cut short": ('{"body": ', 400, "not valid JSON: Expecting value: line 1 column 10"),
    "not UTF-8": (b'{"body": "\xe9"}', 400, "UTF-8"),
    "deep": ("[" * 100_000, 400, "nested too deeply"),
    "a list": ("[]", 422, "must be a JSON object"),
    "no body": ("", 422, "must be a JSON object"),
}


@pytest.mark.parametrize("name", BAD_REQUESTS)
def test_a_bad_request_is_told_why_and_stores_nothing(api, name):
    content, status, cause = BAD_REQUESTS[name]
    response = api.post("/api/v1/tickets", content, "application/json")
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]
    assert not any(model.objects.exists() for model in (Ticket, Message, Subject, Run, Event))


def test_a_bad_follow_up_leaves_the_ticket_as_it_was(api, write):
    ticket = write("Hello")
    before = ticket.ticket
    assert api.post(f"/api/v1/tickets/{ticket.id}/messages", {"body": ""}, "application/json").status_code == 422
    assert ticket.fetch().ticket == before


@pytest.mark.parametrize(
    ("header", "cause"), [("", "Send an API key"), ("Basic abc", "Send an API key"), ("Bearer sd_nö", "not known")]
)
def test_every_call_needs_a_key(write, header, cause):
    path, client = f"/api/v1/tickets/{write('Hello').id}", Client(headers={"Authorization": header})
    for response in (
        client.get(path),
        client.post(f"{path}/messages", {"body": "Hi"}, "application/json"),
        client.post("/api/v1/tickets", ticket_with(), "application/json"),
    ):
        assert response.status_code == 401
        assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("path", [f"tickets/{uuid.UUID(int=1)}", "tickets/7", "nothing"])
def test_what_does_not_exist_is_a_json_404(api, path):
    response = api.get(f"/api/v1/{path}")
    assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")


def test_a_ticket_is_working_from_the_moment_that_a_message_is_accepted(shop, api, tamper, gate):
    shop.plan().load()
    tamper("billing", gate.before)
    response = api.post("/api/v1/tickets", ticket_with(body="Send my invoice", subject="Tax"), "application/json")
    assert (response.status_code, response.json()["status"]) == (201, "working")
    gate.wait()
    assert api.get(f"/api/v1/tickets/{response.json()['id']}").json()["status"] == "working"


def test_a_key_is_not_stored(db):
    key = create_key("shop")
    assert key[3:] not in str(list(ApiKey.objects.values()))


def test_demo_sign_in_does_not_exist_outside_the_demo(shop, db, client):
    shop.load()
    assert client.post("/", {"customer": "alice"}).url == "/tickets/"
    assert client.get("/tickets/").url == "/sign-in/"
