"""Payloads as schema version 1 stored them. Every later release must open them, so the file is never regenerated."""

import json
from pathlib import Path

import pytest

from agents.billing.contracts import BillingBrief, BillingFinding
from agents.refunds.contracts import RefundsBrief, RefundsFinding
from agents.triage.case import Case
from approvals.states import ApprovalChanged
from handoffs.contracts import Summary
from handoffs.runs import MessageArrived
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
