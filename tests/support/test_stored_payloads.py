"""Payloads as schema version 1 stored them. Every later release must open them, so the file is never regenerated."""

import json
from functools import partial
from pathlib import Path
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.timezone import now
from pydantic import ValidationError

from agents.billing.contracts import BillingBrief, BillingFinding
from agents.refunds.contracts import RefundsBrief, RefundsFinding
from agents.triage.case import Case
from approvals.guards import APPROVAL_GUARDS
from approvals.states import ApprovalChanged
from handoffs.contracts import Payload, Summary
from handoffs.models import Handoff
from handoffs.runs import MessageArrived
from ledger.guards import LEDGER_GUARDS, lift_on_sqlite
from support.desk.money import Referral

CONTRACTS = {
    "case": Case,
    "billing_brief": BillingBrief,
    "billing_finding": BillingFinding,
    "refunds_brief": RefundsBrief,
    "refunds_finding": RefundsFinding,
    "approvals_brief": Referral,
    "staff_brief": Summary,
    "message_event": MessageArrived,
    "approval_event": ApprovalChanged,
}
ROWS = map(json.loads, Path(__file__).with_name("payloads_v1.jsonl").read_text().splitlines())
STORED = {row["name"]: row["payload"] for row in ROWS}


@pytest.mark.parametrize("name", CONTRACTS)
def test_a_stored_payload_opens_whole(name):
    assert CONTRACTS[name].model_validate(STORED[name]).stored() == STORED[name]


class Renamed(Payload):
    schema_version: int = 2
    title: str

    @classmethod
    def upgraded(cls, stored):
        return {"title": stored["name"]}


def test_an_older_payload_is_upgraded_and_a_newer_one_is_refused():
    assert Renamed.model_validate({"schema_version": 1, "name": "x"}).stored() == {"schema_version": 2, "title": "x"}
    with pytest.raises(ValidationError, match="reads schema versions 1 to 2 of Renamed, not 3"):
        Renamed.model_validate({"schema_version": 3, "title": "x"})


def test_a_run_from_the_first_migration_opens_in_the_log(transactional_db, admin_client):
    first = [("handoffs", "0001_initial")]
    lift_on_sqlite([*APPROVAL_GUARDS, *LEDGER_GUARDS])
    old = MigrationExecutor(connection).migrate(first).apps
    try:
        subject = old.get_model("handoffs", "Subject").objects.create(key=str(uuid4()))
        run = old.get_model("handoffs", "Run").objects.create(
            subject=subject, max_calls=6, max_seconds=120, closed_at=now()
        )
        violation = {
            "mode": "3.3",
            "check": "claims_match_the_ledger",
            "agent": "billing",
            "expected": "1",
            "received": "2",
        }
        hop = partial(old.get_model("handoffs", "Handoff").objects.create, run=run, sender="triage", reason="Why")
        payloads = {"brief": STORED["billing_brief"], "finding": STORED["billing_finding"]}
        hop(hop=1, receiver="billing", outcome="rejected", attempts=1, violations=[violation], **payloads)
        hop(hop=2, receiver="staff", outcome="transferred", brief=STORED["staff_brief"])
    finally:
        call_command("migrate", verbosity=0)

    assert list(Handoff.objects.order_by("hop").values_list("mode", "cause")) == [("3.3", ""), ("", "not_recorded")]
    assert "3.3 Verifies wrongly" in admin_client.get(f"/admin/handoffs/run/{run.id}/change/").text
    with pytest.raises(CommandError, match="has no recordings"):
        call_command("replay", str(run.id))
