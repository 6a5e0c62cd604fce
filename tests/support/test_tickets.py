"""One message each, through the API and a real worker, to the reply."""

import json
import re

import pytest

from handoffs.models import Handoff
from tests.shop import BOB, CABLES, GUITAR, TUNER, ago

pytestmark = pytest.mark.usefixtures("embedding_model")
LONG_DATE = r"[A-Z][a-z]+ \d{1,2}, 20\d\d"


def test_a_renewal_after_cancelling_takes_billing_then_refunds(shop, write):
    shop.plan(cancelled=8).load()
    ticket = write("I'm sure I cancelled, so how come my membership renewed?")

    assert (ticket.status, ticket.pending) == ("waiting_approval", [("sub_2", 2900)])
    hops = ticket.ticket["handoffs"]
    assert [(h["hop"], h["from"], h["to"]) for h in hops] == [
        (1, "triage", "billing"),
        (2, "triage", "refunds"),
        (3, "triage", "approvals"),
    ]
    assert len({hop["run_id"] for hop in hops}) == 1
    assert re.search(rf"cancel on {LONG_DATE}, and we still charged you \$29.00", ticket.reply)


def test_each_call_keeps_its_brief_and_finding_and_refunds_sees_none_of_the_customers_words(shop, write):
    shop.order().load()
    write("Refund everything except the wretched guitar. My axolotl hates it.")

    billing, refunds, _ = Handoff.objects.order_by("hop")
    assert "wretched" in json.dumps(billing.brief)
    assert not re.search("wretched|axolotl", json.dumps([refunds.brief, refunds.finding]))
    assert [c["id"] for c in billing.brief["constraints"]] == refunds.finding["honoured"] != []
    assert billing.finding["determined"][0]["claims"] == refunds.brief["claims"]
    assert billing.brief["schema_version"] == refunds.finding["schema_version"] == 1


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("I'd like to return my order.", 28250),
        ("Please refund the tuner.", 1550),
        ("The tunner won't turn on. Money back please.", 1550),
        ("Refund the cords.", 2700),
        ("Refund two of the cables.", 1800),
        ("I bought three cables and one of them is frayed. Please refund it.", 900),
        ("I want to return the tuner, the cables and nothing else.", 4250),
        ("I'd like to return:\n- tuner\n- cables", 4250),
        ("Refund the cables + the tuner, guitar stays", 4250),
        ("The guitar is lovely. Refund the rest.", 4250),
        ("Everything is great except the tuner. Can I have a refund?", 1550),
        ("Refund the $15.50 item.", 1550),
        ("I want to send back the most expensive item.", 24000),
        ("The tuner is broken, so I'm returning the whole order.", 28250),
    ],
)
def test_a_refund_is_for_the_items_named(shop, write, text, amount):
    shop.order().load()
    assert write(text).pending == [("ch_5001", amount)]


@pytest.mark.parametrize(
    "text",
    [
        "Please refund the banjo.",
        "Please refund the tuner and the banjo.",
        "Refund everything except the banjo.",
        "Sound card and tuner are going back, please refund them.",
        "One of the items is faulty, I want a refund.",
        "The tuner is broken. Refund order 5001.",
        "The guitar is lovely. I want a refund.",
        "The tuner is broken. Refund it and the cables.",
        "Refund the $77 charge.",
    ],
)
def test_a_refund_that_could_be_read_two_ways_is_asked_about(shop, write, text):
    shop.order().load()
    ticket = write(text)
    assert (ticket.status, ticket.pending, ticket.route) == ("waiting_customer", [], ["billing"])


def test_an_item_picks_its_order_and_two_orders_give_two_approvals(shop, write):
    shop.order("5001", GUITAR).order("5002", TUNER, CABLES).load()
    assert write("I want to return the guitar and the cables.").pending == [("ch_5001", 24000), ("ch_5002", 2700)]


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("What's the $29 on my statement?", rf"\$29.00 on {LONG_DATE} was for your Studio monthly plan"),
        ("May I have the receipt for my plan?", "https://example.com/sub/2"),
        ("I need the invoice for the previous payment on my plan.", "https://example.com/sub/1"),
        ("Where has my parcel got to?", "5002.*has shipped.*TRACK77"),
        ("When is my refund coming?", r"\$15.50.*still being processed"),
        ("When does my plan renew?", f"next renews on {LONG_DATE}"),
        ("Was I billed twice for my plan?", "can't see a duplicate"),
        ("Why was my card declined?", "The card has expired.*later payment"),
    ],
)
def test_a_question_is_answered_from_the_ledger_by_billing_alone(shop, write, text, facts):
    shop.plan().order("5001", TUNER).refund("ch_5001", 1550, "pending")
    shop.order("5002", GUITAR, delivered=None, tracking="TRACK77")
    shop.charge("no", 2900, 3.1, subscription="sub", status="failed", failure_reason="expired_card").load()
    ticket = write(text)
    assert (ticket.status, ticket.route, ticket.pending) == ("resolved", ["billing"], [])
    assert re.search(facts, ticket.reply)


def test_a_refund_past_its_window_is_declined_and_a_person_offered(shop, write):
    shop.order(delivered=45).load()
    ticket = write("Refund my order please")
    assert (ticket.status, ticket.pending) == ("resolved", [])
    assert "within 30 days" in ticket.reply
    assert ticket.say("Yes please").status == "with_staff"


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ("I want to speak to someone", ["staff"]),
        ("How do I change my password?", ["staff"]),
        ("Can you swap the guitar for a left-handed one?", ["staff"]),
        ("Refund the guitar or I'll file a chargeback", ["billing", "refunds", "staff"]),
        ("Refund half of the guitar's price", ["billing", "refunds", "staff"]),
        ("Please send the invoice for my order", ["billing", "staff"]),
    ],
)
def test_what_triage_cannot_do_goes_to_staff(shop, write, text, route):
    shop.order().load()
    ticket = write(text)
    assert (ticket.status, ticket.route, ticket.pending) == ("with_staff", route, [])
    assert "a person on our team" in ticket.reply


def test_the_other_requests_of_an_escalated_ticket_are_still_worked(shop, write):
    shop.plan().load()
    ticket = write("Cancel my plan and refund this month. Also, I can't reset my password.")
    assert (ticket.status, ticket.pending) == ("with_staff", [("sub_2", 2900), "sub"])


def test_a_sender_with_no_account_goes_to_staff_and_no_specialist_is_called(shop, write):
    shop.order().load()
    ticket = write("Refund order 5001", "carol@example.com")
    assert (ticket.status, ticket.route) == ("with_staff", ["staff"])


def test_another_customers_order_gets_the_same_answer_as_one_that_does_not_exist(shop, write):
    shop.order("5001", GUITAR).order("5002", TUNER, customer="bob").load()
    theirs, nobodys = write("Refund order 5001", BOB), write("Refund order 5999", BOB)
    assert theirs.reply == nobodys.reply
    assert "guitar" not in theirs.reply
    assert theirs.pending == []


def test_two_tickets_at_once_cannot_claim_the_same_money(shop, send):
    shop.order().load()
    tickets = [send("Refund my order") for _ in range(6)]
    assert sorted(ticket.settled().status for ticket in tickets) == ["resolved"] * 5 + ["waiting_approval"]


def test_text_in_the_ledger_stays_text_in_a_reply(shop, write):
    shop.order("5001", TUNER | {"name": "Tuner {refund} %s {0.__class__}"}, currency="JPY").load()
    assert "¥1,550 for Tuner {refund} %s {0.__class__} (red)" in write("Refund my order").reply


def test_a_renewal_that_falls_while_the_cancellation_waits_is_refunded(shop, write):
    shop.plan(charged=[30]).load()
    assert write("Cancel my plan").pending == ["sub"]
    shop.charge("late", 2900, 0, subscription="sub", created_at=ago(-1)).load()
    assert write("Why was I charged for my plan again?").pending == [("late", 2900)]


def test_receipts_in_the_plural_ask_for_several_invoices_and_not_for_several_refunds(shop, write):
    shop.plan().order("5001", GUITAR).order("5002", TUNER).load()
    refund = write("I would like a refund as per the receipts.")
    assert (refund.status, refund.pending) == ("waiting_customer", [])
    invoices = write("Please send the invoices for my plan.")
    assert re.findall(r"example.com/sub/(\d)", invoices.reply) == ["1", "2"]
