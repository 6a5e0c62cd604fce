"""What two versions of the policy make of the same past requests. It only reads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from agents.contracts import Target
from agents.refunds.contracts import NEEDS_A_PERSON, Policy, RefundProposal, Ruling
from agents.refunds.policy import apply_policy
from ledger.money import format_money
from ledger.records import Account
from support.policy.history import past_calls


class Change(NamedTuple):
    ticket: str
    at: datetime
    before: str
    after: str
    decided: str


@dataclass
class Side:
    """One version's results."""

    policy: Policy
    proposed: Counter[str] = field(default_factory=Counter)  # Minor units, by currency.
    by_charge: Counter[str] = field(default_factory=Counter)
    counted: set[tuple[Target, int]] = field(default_factory=set)
    agrees: int = 0
    leaves_to_a_person: int = 0  # Of the requests that approvers decided.


@dataclass
class Backtest:
    before: Side
    after: Side
    requests: int = 0
    decided: int = 0
    unrecorded: int = 0
    changes: list[Change] = field(default_factory=list)

    @property
    def money(self) -> Iterator[tuple[str, ...]]:
        """For each currency: its code, both totals, and the difference."""
        for currency in sorted({*self.before.proposed, *self.after.proposed}):
            before, after = self.before.proposed[currency], self.after.proposed[currency]
            totals = (format_money(minor, currency) for minor in (before, after))
            yield currency, *totals, "+" * (after > before) + format_money(after - before, currency)

    @property
    def agreement(self) -> Iterator[str]:
        for side in (self.before, self.after) if self.decided else ():
            left = f", and leaves {side.leaves_to_a_person:,} to a person" * bool(side.leaves_to_a_person)
            share = f"{side.agrees:,} of {self.decided:,} decisions ({side.agrees / self.decided:.0%})"
            yield f"Version {side.policy.version} agrees with approvers on {share}{left}."


def backtest(candidate: Policy, against: Policy, since: datetime) -> Backtest:
    result = Backtest(Side(against), Side(candidate))
    for call in past_calls(since):
        if call.account is None:
            result.unrecorded += len(call.decided)
            continue
        before, after = (apply_policy(call.brief.but(policy=policy), call.account) for policy in (against, candidate))
        for place, approved in call.decided.items():
            result.requests += 1
            result.decided += approved is not None
            _count(result.before, before[place], approved, call.account)
            _count(result.after, after[place], approved, call.account)
            if _outcome(before[place]) != _outcome(after[place]):
                currency = call.account.charges[str(before[place].target.charge)].currency
                decided = f"Approved {format_money(approved, currency)}" if approved else "Rejected" * (approved == 0)
                result.changes.append(
                    Change(call.ticket, call.at, _outcome(before[place]), _outcome(after[place]), decided)
                )
    return result


def _count(side: Side, ruling: Ruling, approved: int | None, account: Account) -> None:
    amount = 0
    if isinstance(ruling.proposal, RefundProposal):
        amount, charge = ruling.proposal.amount_minor, account.charges[ruling.proposal.charge]
        # The same money, asked for again after a refusal, could still be paid only once.
        if (same_money := (ruling.target, charge.remaining_minor)) not in side.counted:
            side.counted.add(same_money)
            side.by_charge[charge.id] += (new := min(amount, charge.amount_minor - side.by_charge[charge.id]))
            side.proposed[charge.currency] += new
    if approved is not None and ruling.rule in NEEDS_A_PERSON:
        side.leaves_to_a_person += 1
    elif approved is not None:
        side.agrees += amount == approved


def _outcome(ruling: Ruling) -> str:
    if isinstance(ruling.proposal, RefundProposal):
        return f"Refund {format_money(ruling.proposal.amount_minor, ruling.proposal.currency)}"
    return f"{'A person' if ruling.rule in NEEDS_A_PERSON else 'No refund'} ({ruling.rule.replace('_', ' ')})"
