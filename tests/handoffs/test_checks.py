"""A specialist returns a faulty finding in a real run."""

import pytest

from agents.contracts import Target
from agents.refunds.contracts import RefundsFinding
from handoffs.contracts import Origin
from handoffs.models import Handoff
from tests.shop import TUNER

ASK = "Refund the tuner, and don't cancel my plan"


def with_entry(finding, **changes):
    return finding.but(determined=(finding.determined[0].but(**changes),))


def with_claim(finding, **changes):
    first, *others = finding.determined[0].claims
    return with_entry(finding, claims=(first.but(**changes), *others))


def inflated(finding):
    return with_entry(finding, proposal=finding.determined[0].proposal.but(amount_minor=9900))


def misquoted(finding):
    return with_claim(finding, value=finding.determined[0].claims[0].value | {"amount_minor": 9900})


def about_bob(finding):
    stolen = with_claim(finding, origin=Origin(kind="record", table="charge", record="ch_5002"))
    return with_entry(stolen, targets=(Target(charge="ch_5002"),))


FAULTS = {
    "drops a constraint": ("billing", "1.1", lambda finding: finding.but(honoured=())),
    "answers as another agent": ("billing", "1.2", lambda finding: RefundsFinding()),
    "answers with text": ("billing", "1.2", lambda finding: "refund 9900"),
    "answers another request": ("billing", "2.3", lambda finding: with_entry(finding, request_id="other")),
    "ignores the request": ("billing", "2.5", lambda finding: finding.but(determined=())),
    "inflates the refund": ("refunds", "2.6", inflated),
    "cites nothing": ("billing", "3.2", lambda finding: with_entry(finding, claims=())),
    "guesses": ("billing", "3.2", lambda finding: with_claim(finding, origin=Origin(kind="inference"))),
    "misquotes a record": ("billing", "3.3", misquoted),
    "cites another customer": ("billing", "3.3", about_bob),
}


@pytest.fixture(autouse=True)
def accounts(shop):
    return shop.order().order("5002", TUNER, customer="bob")


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_finding_is_kept_tried_once_more_and_then_goes_to_a_person(accounts, write, tamper, name):
    agent, mode, fault = FAULTS[name]
    accounts.load()
    tamper(agent, lambda work, brief: fault(work(brief)))
    ticket = write(ASK)

    assert (ticket.status, ticket.states, ticket.route[-3:]) == ("with_staff", [], [agent, agent, "staff"])
    assert "99" not in ticket.reply
    first, second = Handoff.objects.filter(receiver=agent).order_by("hop")
    assert (first.outcome, first.violations[0]["mode"], first.violations[0]["agent"]) == ("rejected", mode, agent)
    assert second.brief["violations"] == first.violations


def test_a_second_try_that_passes_is_used(accounts, write, tamper):
    accounts.load()
    tamper("refunds", lambda work, brief: work(brief) if brief.violations else inflated(work(brief)))
    ticket = write(ASK)
    assert (ticket.pending, ticket.route) == ([("ch_5001", 1550)], ["billing", "refunds", "refunds", "approvals"])
