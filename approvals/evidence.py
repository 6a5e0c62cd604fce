"""What an approval rests on, and how that has changed since it was proposed."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q, QuerySet

from approvals.models import Approval
from ledger.models import Charge, Order, Refund, Subscription
from ledger.money import format_money

Evidence = dict[str, dict[str, Any]]
WATCHED = {
    "charge": ("amount_minor", "currency", "status", "created_at", "disputed"),
    "order": ("status", "delivered_at", "items"),
    "subscription": ("amount_minor", "cancel_requested_at"),
}


def evidence_for(approval: Approval) -> Evidence:
    """By record. It covers the other charges of the same purchase, on which a duplicate's ruling rests."""
    if approval.charge_id is None:
        return {}
    order, subscription = Charge.objects.values_list("order", "subscription").get(id=approval.charge_id)
    related = Q(id=approval.charge_id) | Q(order__in=[order]) | Q(subscription__in=[subscription])
    tables: dict[str, QuerySet[Any]] = {
        "charge": Charge.objects.filter(related),
        "order": Order.objects.filter(id__in=[order]),
        "subscription": Subscription.objects.filter(id__in=[subscription]),
    }
    evidence = {
        f"{table} {row['id']}": {field: str(row[field]) for field in WATCHED[table]}
        for table, rows in tables.items()
        for row in rows.values("id", *WATCHED[table])
    }
    for refund in Refund.objects.filter(charge__in=tables["charge"]).select_related("charge"):
        if refund.reserved_at is None or refund.status == "failed":
            amount = format_money(refund.amount_minor, refund.charge.currency)
            evidence[f"refund {refund.id}"] = {"status": refund.status, "of": f"{amount} on charge {refund.charge_id}"}
    return evidence


def outside_change(approval: Approval) -> str:
    """What has changed since the proposal, if anything."""
    if approval.charge and approval.charge.version != approval.charge_version:
        changes = " ".join(_changes(approval.evidence, evidence_for(approval))) if approval.evidence else ""
        return changes or f"Charge {approval.charge_id}, or a record that the rule rests on, has changed."
    if approval.subscription and approval.subscription.status == Subscription.Status.CANCELLED:
        return f"Subscription {approval.subscription_id} was cancelled elsewhere."
    return ""


def outdated() -> QuerySet[Approval]:
    """The approvals that an outside change has overtaken, in whatever state."""
    changed = Q(charge__version__gt=F("charge_version")) | Q(subscription__status=Subscription.Status.CANCELLED)
    return Approval.objects.filter(changed)


def _changes(then: Evidence, now: Evidence) -> Iterator[str]:
    for record, fields in now.items():
        before = then.get(record)
        if fields == before:
            continue
        if record.startswith("refund"):
            yield f"A refund of {fields['of']} {_refund_change(fields['status'], is_new=not before)}."
        elif before:
            changed = (field for field in fields if before.get(field) != fields[field])
            yield from (_field_change(record, field, before.get(field, ""), fields[field]) for field in changed)


def _refund_change(status: str, *, is_new: bool) -> str:
    if status == "failed":
        return "failed"
    return "was made elsewhere" if is_new else f"is now {status}"


def _field_change(record: str, field: str, old: str, new: str) -> str:
    if field == "disputed" and new == "True":
        return f"A dispute was opened on {record}."
    if field == "items":
        return f"The items of {record} changed."
    old, new = ("nothing" if value in ("", "None") else value for value in (old, new))
    return f"On {record}, {field} changed from {old} to {new}."
