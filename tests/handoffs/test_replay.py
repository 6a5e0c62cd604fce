"""`seamdesk replay`, on real runs."""

from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.utils import timezone

from agents.refunds import policy
from agents.triage import closing, turn
from agents.triage.reader import local
from approvals.decisions import approve
from handoffs.faults import Fault, injecting, once
from handoffs.models import Recording, Run
from ledger.queries import read_account
from tests.handoffs import corruptions as bad

ASK = "Refund the tuner, and don't cancel my plan"


@pytest.fixture(autouse=True)
def account(shop, desk):
    return shop.order().plan().load()


def replay(*flags, run=None):
    output = StringIO()
    try:
        call_command("replay", str((run or Run.objects.earliest("opened_at")).id), *flags, stdout=output)
    except SystemExit as exit_:
        return exit_.code, " ".join(output.getvalue().partition("DIFFERS")[2].split())
    return 0, output.getvalue().splitlines()[-1]


def every_row():
    return {
        model: list(model.objects.order_by("pk").values()) for model in apps.get_models() if model.__name__ != "Pulse"
    }


SAME = (0, "No difference.")


def test_each_run_of_a_ticket_replays_the_same_after_the_ledger_changed_and_leaves_no_trace(account, write, approver):
    ticket = write("I want a refund. Don't cancel my plan.").say("Order 5001").say("Sorry, only the tuner")
    approve(ticket.approval, actor=approver, goods="came_back", now=timezone.now())
    ticket.reaches("resolved")
    account.change("charges", "ch_5001", disputed=True, amount_minor=1600).load()

    before = every_row()
    assert Run.objects.count() >= 4
    assert {replay(*flags, run=run) for run in Run.objects.all() for flags in ([], ["--live"])} == {SAME}
    assert every_row() == before


def test_a_run_stores_its_inputs_tools_models_and_versions_and_each_value_once(write):
    write(ASK)
    rows = list(Recording.objects.order_by("id"))
    assert {(row.kind, row.name) for row in rows} >= {
        ("input", "inbox"),
        ("model", "model"),
        ("tool", "read_records"),
        ("tool", "read_purchases"),
        ("output", "reply"),
    }
    assert {row.version.split()[0] for row in rows if row.version} == {"triage", "seamdesk", "policy"}
    values = [row.value for row in rows if row.value is not None]
    assert len(values) == len({row.digest for row in rows}) < len(rows)
    assert {value["schema_version"] for value in values} == {1}


def test_only_a_live_replay_asks_todays_specialists(write):
    with injecting(Fault("by a test", "refunds finding", once(bad.proposal(amount_minor=9900)))):
        write(ASK)
    assert replay() == SAME
    assert replay("--live") == (
        1,
        "hop 2, refunds: finding at determined[0].proposal.amount_minor recorded 9900 replayed 1550",
    )


def test_only_a_live_replay_asks_todays_reader(write, monkeypatch):
    write(ASK)
    monkeypatch.setattr(local, "limits_in", lambda *args: {})
    assert replay() == SAME
    assert replay("--live")[1].startswith("before hop 1, triage: reading at constraints recorded [")


def test_a_change_to_the_policy_shows_in_the_checks_of_a_recorded_finding(write, monkeypatch):
    write(ASK)
    monkeypatch.setattr(policy, "_window", lambda *args: (False, "Too late."))
    assert replay()[1].startswith("hop 2, refunds: checks at violations[0] recorded nothing")
    assert replay("--live")[1].startswith('hop 2, refunds: finding at determined[0].rule recorded "return"')


def test_a_change_to_what_is_left_for_the_next_turn_shows(write, monkeypatch):
    write("I want a refund")
    after = closing.after
    monkeypatch.setattr(closing, "after", lambda *args: after(*args).but(questions_in_a_row=2))
    assert replay()[1].endswith("triage: closed case at questions_in_a_row recorded 1 replayed 2")


def test_a_fault_of_the_supervisors_that_is_gone_shows_where_it_was(write):
    with injecting(Fault("by a test", "refunds brief", bad.without("constraints"))):
        write(ASK)
    assert replay()[1].startswith("after hop 1, triage: refunds brief at constraints recorded nothing replayed [")


@pytest.mark.parametrize("broken", ["decide", "write_reply"])
def test_a_crash_of_the_supervisors_replays_until_it_is_fixed(write, monkeypatch, broken):
    with monkeypatch.context() as bug:
        bug.setattr(turn, broken, lambda *args: 1 / 0)
        write(ASK)
        assert replay() == SAME
    assert 'recorded {"stop":' in replay()[1]


def test_a_specialist_that_crashed_is_tried_on_what_the_run_read(write):
    with injecting(Fault("by a test", "billing finding", lambda finding: 1 / 0)):
        write(ASK)
    assert replay() == SAME
    assert replay("--live") == (1, 'hop 1, billing: outcome recorded "failed, with no finding" replayed "a finding"')


def test_a_live_agent_cannot_reach_todays_database(write, tamper):
    write(ASK)
    tamper("billing", lambda work, brief: read_account("alice") and work(brief))
    assert "the database, outside any tool" in replay("--live")[1]


def test_a_live_model_is_bounded_and_leaves_no_row(write, tamper):
    write(ASK)
    tamper("billing", lambda work, brief: bad.take_turns(50)(work(brief)))
    before = every_row()
    assert "over_budget: it did not give an answer within 8 model turn(s)" in replay("--live")[1]
    assert every_row() == before


def test_a_run_that_was_overtaken_by_a_message_replays(send, tamper, gate):
    tamper("billing", gate.before)
    ticket = send(ASK)
    gate.wait()
    with pytest.raises(CommandError, match="has not ended yet"):
        replay()
    ticket.send("Never mind")
    gate.open()
    ticket.settled()
    assert [(run.ending, replay("--live", run=run)) for run in Run.objects.order_by("opened_at")] == [
        ("superseded", SAME),
        ("concluded", SAME),
    ]
    with pytest.raises(CommandError, match="That fits 2 runs"):
        call_command("replay", ticket.id)
