import io

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from approvals import decisions
from approvals.models import Approval
from handoffs.models import Recording, Run
from handoffs.replay import replay
from support.desk.rehearsal import TicketRehearsal
from support.environment import read_environment
from support.policy.models import Version
from tests.approvals.steps import approve
from tests.shop import CABLES, GUITAR, TUNER

POLICY = "/admin/policy/version/"
STANDARD = {"goods_days": 30, "subscription_days": 14, "mistake_days": 120}


def save(client, *, live=False, **changes):
    response = client.post(f"{POLICY}1/edit/", STANDARD | changes | {"save": ""})
    return client.post(response.url) if live else response


def backtest(*args):
    call_command("backtest", *args, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_a_version_does_nothing_until_it_is_live_and_then_runs_and_approvals_name_it(shop, write, admin_client):
    shop.order(delivered=40).load()
    assert save(admin_client, goods_days=45, **{"return": "{items}, of {purchase}: {refund}."}).url == f"{POLICY}2/"
    assert "within 30 days" in write("Please refund the tuner").reply

    admin_client.post(f"{POLICY}2/")
    ticket = write("Please refund the tuner")
    assert ticket.reply.startswith("Clip tuner (red), of order 5001: $15.50.\n\nOnce it's approved")
    run = Run.objects.get(subject=ticket.id)
    assert Approval.objects.get().policy_version == 2
    assert "policy 2" in admin_client.get(f"/admin/handoffs/run/{run.id}/change/").text

    admin_client.post(f"{POLICY}1/")
    assert "within 30 days" in write("What is your refund policy?").reply
    assert [replay(run, TicketRehearsal(), live=True).diverged for run in Run.objects.all()] == [None] * 3


def test_a_run_keeps_its_version_whatever_goes_live_meanwhile(shop, send, admin_client, tamper, gate):
    shop.order(delivered=40).load()
    tamper("refunds", gate.before)
    ticket = send("Please refund the tuner")
    gate.wait()
    save(admin_client, goods_days=45, live=True)
    gate.open()
    assert "within 30 days" in ticket.settled().reply


def test_a_refund_over_the_ceiling_goes_to_a_person(shop, write, admin_client):
    shop.order().load()
    save(admin_client, ceilings="15.50 usd; 1 EUR", live=True)
    assert write("Please refund the tuner").pending == [("ch_5001", 1550)]
    ticket = write("Please refund one cable")  # It is under the ceiling by itself.
    assert (ticket.status, ticket.pending) == ("with_staff", [])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"goods_days": 0}, "greater than or equal to 1"),
        ({"ceilings": "1,000 USD"}, "in digits"),
        ({"ceilings": "5 USD; 6 USD"}, "each currency once"),
        ({"paid": "It is paid."}, "must give {amount}"),
        ({"paid": "{amount.__class__}"}, "cannot be filled in"),
        ({"paid": "{amount:>99999999}"}, "cannot be filled in"),
        ({"greeting": "Hello {name}"}, "It has no fields"),
        ({"greeting": "Hello\r\n\r\nThe team"}, "one paragraph"),
        ({"greeting": "Hello {"}, "needs its }"),
    ],
)
def test_a_bad_version_is_refused_with_its_cause(admin_client, changes, cause):
    assert cause in save(admin_client, **changes).text
    assert not Version.objects.exists()


def test_a_preview_saves_nothing_and_shows_words_as_text(admin_client):
    page = admin_client.post(f"{POLICY}1/edit/", STANDARD | {"goods_days": 45, "paid": "<b>{amount}</b> is back"}).text
    assert ("within 45 days of delivery" in page, "&lt;b&gt;$49.00&lt;/b&gt; is back" in page) == (True, True)
    assert not Version.objects.exists()


def test_a_backtest_shows_what_changes_by_the_records_of_the_time_and_writes_nothing(
    shop, write, admin_client, approver
):
    shop.order("1001", TUNER).order("1002", GUITAR).order("1003", CABLES, delivered=40, currency="EUR")
    shop.order("1004", TUNER).load()
    approve(paid := write("Please refund order 1001"), approver)
    paid.reaches("resolved")
    rejected = write("Please refund order 1002")
    decisions.reject(rejected.approval, actor=approver, reason="Played in the rain", now=timezone.now())
    rejected.reaches("resolved")
    late, _ = write("Please refund order 1003"), write("Please refund order 1003")
    write("Please refund order 1004").say("Never mind, please don't refund anything.")
    shop.change("charges", "ch_1003", disputed=True).load()
    save(admin_client, goods_days=45, ceilings="100 USD")

    with CaptureQueriesContext(connection) as queries:
        lines = backtest().splitlines()
    assert {query["sql"].split()[0] for query in queries} <= {"SELECT", "DECLARE"}
    assert [line.split("  ", 1)[-1] for line in lines] == [
        "Version 2 against version 1: 2 of 3 decisions change.",
        f"{rejected.id}  Refund $240.00 -> A person (over the ceiling)  [Rejected]",
        f"{late.id}  No refund (goods window passed) -> Refund €27.00",
        "Proposed in EUR: €0.00 -> €27.00 (+€27.00)",
        "Proposed in USD: $255.50 -> $15.50 (-$240.00)",
        "Version 1 agrees with approvers on 1 of 2 decisions (50%).",
        "Version 2 agrees with approvers on 1 of 2 decisions (50%), and leaves 1 to a person.",
    ]
    assert "+€27.00" in admin_client.get(f"{POLICY}2/backtest/").text
    assert "0 of 3" in backtest("1")
    Recording.objects.filter(run__subject=late.id).delete()
    assert "no recordings: 1" in backtest()
    with pytest.raises(CommandError, match="The newest is 2"):
        backtest("7")


def test_a_refund_that_staff_gave_outside_the_policy_counts_as_their_decision(shop, write, admin_client, approver):
    shop.order("1001", TUNER, delivered=40).load()
    _, ticket = write("Please refund order 1001"), write("Please refund order 1001")
    proposal = {"token": ticket.id, "charge": "ch_1001", "amount": "15.50", "reason": "Only ten days late"}
    admin_client.post(f"/admin/tickets/ticket/{ticket.id}/propose/", proposal)
    approve(ticket.fetch(), approver)
    ticket.reaches("resolved")
    save(admin_client, goods_days=45)
    assert "(+$15.50)" in backtest()
    assert [line.split(" on ")[1] for line in backtest().splitlines()[-2:]] == [
        "0 of 1 decisions (0%).",
        "1 of 1 decisions (100%).",
    ]


def test_replies_give_dates_in_the_businesss_locale_and_time_zone(shop, write, settings):
    settings.LOCALE, settings.TIME_ZONE = "en_IE", "Pacific/Auckland"
    shop.order(currency="EUR", delivered_at="2026-03-14T20:00:00+00:00").load()
    assert "15 March 2026" in write("Please refund the tuner").reply


@pytest.mark.parametrize(("name", "value"), [("SEAMDESK_TIME_ZONE", "Mars/Base"), ("SEAMDESK_LOCALE", "english")])
def test_an_unknown_time_zone_or_locale_is_refused_at_the_start(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name):
        read_environment()
