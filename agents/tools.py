"""The agents' only ways into the ledger. Each is read-only and bound to one customer."""

from collections.abc import Sequence
from functools import cached_property

from agents.contracts import Target
from handoffs.contracts import Payload
from handoffs.tools import tool
from ledger.queries import read_account
from ledger.records import Account, ChargeRecord, OrderRecord, SubscriptionRecord


class Records(Payload):
    subscriptions: tuple[SubscriptionRecord, ...] = ()
    orders: tuple[OrderRecord, ...] = ()
    charges: tuple[ChargeRecord, ...] = ()

    @cached_property
    def account(self) -> Account:
        return Account(
            subscriptions={record.id: record for record in self.subscriptions},
            orders={record.id: record for record in self.orders},
            charges={record.id: record for record in self.charges},
        )


@tool(Records)
def read_records(customer_id: str) -> Records:
    """All of a customer's records."""
    account = read_account(customer_id)
    return Records(
        subscriptions=tuple(account.subscriptions.values()),
        orders=tuple(account.orders.values()),
        charges=tuple(account.charges.values()),
    )


@tool(Records)
def read_purchases(customer_id: str, targets: Sequence[Target]) -> Records:
    """The orders and subscriptions that these targets belong to, each with all its charges."""
    account = read_account(customer_id)
    named = {target.charge for target in targets}
    owners: list[Target | ChargeRecord] = [*targets, *(c for c in account.charges.values() if c.id in named)]
    orders, plans = {o.order for o in owners if o.order}, {o.subscription for o in owners if o.subscription}
    charges = [c for c in account.charges.values() if c.id in named or c.order in orders or c.subscription in plans]
    return Records(
        subscriptions=tuple(record for record in account.subscriptions.values() if record.id in plans),
        orders=tuple(record for record in account.orders.values() if record.id in orders),
        charges=tuple(charges),
    )
