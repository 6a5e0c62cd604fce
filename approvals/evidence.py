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
        if record.startswith("refund") and fields != before:
            what = (
                "failed"
                if fields["status"] == "failed"
                else f"is now {fields['status']}"
                if before
                else "was made elsewhere"
            )
            yield f"A refund of {fields['of']} {what}."
            continue
        for field in (field for field in fields if before and before.get(field) != fields[field]):
            if field == "disputed" and fields[field] == "True":
                yield f"A dispute was opened on {record}."
            elif field == "items":
                yield f"The items of {record} changed."
            elif before:
                old, new = (
                    value if value not in ("", "None") else "nothing" for value in (before[field], fields[field])
                )
                yield f"On {record}, {field} changed from {old} to {new}."
