"""A customer's purchases, as the portal and the inbox show them."""

from typing import Any

from agents.contracts import Target
from agents.triage.replies.records import describe
from ledger.money import format_money
from ledger.queries import read_account
from ledger.records import Account
from support.tickets.models import Ticket

RECENT_PAYMENTS = 6


def recent_payments(customer_id: str) -> list[dict[str, Any]]:
    account = read_account(customer_id)
    return [
        {
            "charge": charge,
            "amount": format_money(charge.amount_minor, charge.currency),
            "order": account.orders.get(charge.order or ""),
            "plan": account.subscriptions.get(charge.subscription or ""),
            "refunds": [(format_money(g.amount_minor, charge.currency), g.status) for g in charge.givebacks],
        }
        for charge in list(account.charges.values())[::-1][:RECENT_PAYMENTS]
    ]


def purchase_named(ticket: Ticket) -> str:
    if not (ticket.about and ticket.customer_id):
        return ""
    return described(Target.model_validate(ticket.about), read_account(ticket.customer_id))


def described(target: Target, account: Account) -> str:
    """Empty if an import has since moved the record to another customer."""
    try:
        return describe(target, account)
    except KeyError:
        return ""
