"""The page on which staff propose a refund outside the policy, for a ticket's customer."""

from collections import Counter
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from approvals import goodwill
from approvals.models import Approval
from approvals.queue.forms import require_valid, typed_amount
from approvals.states import Refused
from ledger.items import Item, as_items, units
from ledger.money import format_money
from ledger.queries import read_account
from ledger.records import Account, ChargeRecord
from support.tickets.models import Ticket
from support.tickets.status import save_with_status


class ProposalForm(forms.Form):
    token = forms.UUIDField()
    charge = forms.CharField()
    amount = forms.CharField()
    reason = forms.CharField(max_length=1000)

    @transaction.atomic
    def propose(self, ticket: Ticket, actor: User) -> Approval:
        require_valid(self)
        account = read_account(ticket.customer_id or "")
        charge = account.charges.get(self.cleaned_data["charge"])
        if charge is None:
            raise Refused("This ticket's customer has no such charge.")
        approval = goodwill.propose(
            self.cleaned_data["token"],
            actor=actor,
            subject=ticket.key,
            charge_id=charge.id,
            amount_minor=typed_amount(self.cleaned_data["amount"], charge.currency),
            items=self._items(_ordered(charge, account)),
            reason=self.cleaned_data["reason"],
            customer_words=ticket.customer_words,
            now=timezone.now(),
        )
        ticket.refresh_from_db()
        save_with_status(ticket, timezone.now())
        return approval

    def _items(self, ordered: tuple[Item, ...]) -> tuple[Item, ...]:
        chosen: Counter[Item] = Counter()
        for place, item in enumerate(ordered):
            quantity = self.data.get(f"item_{place}") or "0"
            if not (quantity.isascii() and quantity.isdecimal() and len(quantity) < 8):
                raise Refused(f"Give a whole number of {item.name}.")
            chosen[item.times(1)] += int(quantity)
        return as_items(chosen)


def choices_for(ticket: Ticket, charge_id: str) -> dict[str, Any]:
    """The customer's charges, newest first, and the items of the one that is chosen."""
    account = read_account(ticket.customer_id or "")
    rows = [
        {
            "charge": charge,
            "amount": format_money(charge.amount_minor, charge.currency),
            "remaining": format_money(charge.remaining_minor, charge.currency),
        }
        for charge in reversed(account.charges.values())
        if charge.remaining_minor and not charge.disputed
    ]
    chosen, items = account.charges.get(charge_id), []
    if chosen:
        left = units(_ordered(chosen, account)) - units(chosen.items_given_back)
        items = [
            (i.times(1), format_money(i.unit_minor, chosen.currency), left[i.times(1)])
            for i in _ordered(chosen, account)
        ]
    return {
        "rows": rows,
        "chosen": next((row for row in rows if row["charge"] is chosen), None),
        "items": items,
        "token": uuid4(),
    }


def _ordered(charge: ChargeRecord, account: Account) -> tuple[Item, ...]:
    return account.orders[charge.order].items if charge.order else ()
