"""Triage's part in a replay: the same turn as `owner` takes, with recorded inputs and no effects."""

from agents.triage import turn
from agents.triage.case import Case
from agents.triage.decisions import Conclude
from agents.triage.replies.wording import in_the_words_of
from agents.triage.turn_records import Inbox, Pledges, Situation, Withdrawals
from handoffs.checks.briefs import Delegation
from handoffs.progress import Call
from handoffs.recording import given


class TicketRehearsal:
    def read(self) -> list[turn.Heard]:
        return turn.read(given("inbox", Inbox))

    def absorb(self, readings: list[turn.Heard]) -> Case:
        return turn.remember(given("stored case", Case), readings, lambda case: given("withdrawals", Withdrawals))

    def advance(self, case: Case, calls: tuple[Call, ...], /) -> Delegation | None:
        situation = given("situation", Situation)
        if situation.interruption:
            return None
        step = turn.next_step(case, situation, calls)
        if isinstance(step, Conclude):
            with in_the_words_of(situation.wording):
                turn.conclude(case, step, given("pledges", Pledges), situation.policy)
            return None
        return step
