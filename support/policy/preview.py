"""A version as staff read it: its rules, and its replies for a made-up order."""

from datetime import datetime, timedelta
from typing import NamedTuple

from agents.refunds.contracts import Policy
from agents.triage.replies.records import day
from agents.triage.replies.wording import PHRASES, in_the_words_of, phrase
from ledger.money import format_money
from support.policy.forms import WINDOWS, PolicyForm
from support.policy.models import Version


class Line(NamedTuple):
    label: str
    text: str
    in_the_live_one: str  # Empty if it is the same.


def preview_of(version: Version, live: Version, now: datetime) -> list[Line]:
    theirs = _lines(live, now)
    return [Line(label, text, theirs[label] * (theirs[label] != text)) for label, text in _lines(version, now).items()]


def _lines(version: Version, now: datetime) -> dict[str, str]:
    policy = version.policy
    ceilings = ", ".join(format_money(ceiling.amount_minor, ceiling.currency) for ceiling in policy.ceilings)
    lines = {label: str(getattr(policy, name)) for name, label in WINDOWS.items()}
    lines[str(PolicyForm.base_fields["ceilings"].label)] = ceilings or "No limit"
    with in_the_words_of(version.wording):
        return lines | {about.label: phrase(name, **_facts(name, policy, now)) for name, about in PHRASES.items()}


def _facts(name: str, policy: Policy, now: datetime) -> dict[str, object]:
    of_goods, amount = name in ("return", "duplicate", "goods_window_passed"), format_money(4900, "USD")
    date = now - timedelta(days=400 if name.endswith("passed") else 2)
    return dict(policy) | {
        "refund": amount,
        "amount": amount,
        "items": "Desk lamp",
        "number": "1042",
        "plan": "Monthly",
        "purchase": "order 1042" if of_goods else "your Monthly plan",
        "date": day(date),
        "cancelled": day(date - timedelta(days=3)),
        "days": policy.goods_days if of_goods else policy.subscription_days,
    }
