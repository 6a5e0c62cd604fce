"""Bringing ledger files into the database: all of them or nothing, and twice is the same as once."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Model

from ledger.file_format import BrokenLedger, LedgerFile, RecordRow
from ledger.models import Charge, Customer, Order, Refund, Subscription, email_key

TABLES: dict[str, type[Model]] = {
    "customers": Customer,
    "subscriptions": Subscription,
    "orders": Order,
    "charges": Charge,
    "refunds": Refund,
}
LINKS = {"customer": "customers", "subscription": "subscriptions", "order": "orders", "charge": "charges"}
BATCH = 500
Fields = dict[str, Any]


@transaction.atomic
def import_ledger(files: Sequence[LedgerFile]) -> Counter[str]:
    """Add and update records, and count them as added, updated or unchanged. Later files win."""
    tally: Counter[str] = Counter()
    touched: dict[str, set[str]] = {}
    for table, model in TABLES.items():
        rows = {row.id: _fields(row) for file in files for row in getattr(file, table)}
        changed: list[Fields] = []
        for batch in _batches(sorted(rows)):
            incoming = [rows[record_id] for record_id in batch]
            _check_links(table, incoming)
            if model is Refund:
                _recognise_our_refunds(incoming, ids_in_files=rows.keys())
            changed += _store(model, incoming, tally)
        touched[table] = {fields["charge_id" if model is Refund else "id"] for fields in changed}
    _raise_versions(touched)
    _check_charges_fit_their_records()
    return tally


def _fields(row: RecordRow) -> Fields:
    fields = {f"{name}_id" if name in LINKS else name: value for name, value in row.model_dump().items()}
    if "email" in fields:
        fields["email_key"] = email_key(fields["email"])
    return fields


def _check_links(table: str, incoming: list[Fields]) -> None:
    for link, linked_table in LINKS.items():
        wanted = {fields[f"{link}_id"] for fields in incoming if fields.get(f"{link}_id")}
        unknown = wanted - set(TABLES[linked_table]._default_manager.filter(pk__in=wanted).values_list("pk", flat=True))
        if unknown:
            raise BrokenLedger(
                [
                    f"{table}: {fields['id']!r} names the {link} {fields[f'{link}_id']!r}, "
                    "which is in neither the files nor the ledger"
                    for fields in incoming
                    if fields[f"{link}_id"] in unknown
                ]
            )


def _recognise_our_refunds(incoming: list[Fields], ids_in_files: Container[str]) -> None:
    """A refund paid from here comes back under the provider's id, and must not count twice."""
    ours = list(Refund.objects.filter(made_here=True, charge_id__in={f["charge_id"] for f in incoming}).order_by("id"))
    if not ours:
        return
    stored = set(Refund.objects.filter(id__in=[f["id"] for f in incoming]).values_list("id", flat=True))
    aliases = {refund.imported_as: refund for refund in ours if refund.imported_as}
    unmatched = [refund for refund in ours if not refund.imported_as and refund.id not in ids_in_files]
    for fields in incoming:
        match = aliases.get(fields["id"])
        if match is None and fields["id"] not in stored and fields["status"] != "failed":
            alike = (
                r for r in unmatched if (r.charge_id, r.amount_minor) == (fields["charge_id"], fields["amount_minor"])
            )
            if match := next(alike, None):
                unmatched.remove(match)
                Refund.objects.filter(id=match.id).update(imported_as=fields["id"])
        if match:
            fields |= {"id": match.id, "created_at": match.created_at, "items": match.items}


def _store(model: type[Model], incoming: list[Fields], tally: Counter[str]) -> list[Fields]:
    """Write the rows that differ, and return them."""
    manager = model._default_manager
    locked = manager.select_for_update(no_key=True).filter(pk__in=[f["id"] for f in incoming]).order_by("pk")
    stored = {row["id"]: row for row in locked.values()}
    changed: dict[str, Fields] = {}
    for fields in incoming:
        before = stored.get(fields["id"])
        if before:
            _keep_what_was_done_here(before, fields)
        if before and fields.items() <= before.items():
            tally["unchanged"] += 1
        else:
            tally["updated" if before else "added"] += 1
            changed[fields["id"]] = fields
    columns = [column for column in incoming[0] if column != "id"]
    rows = [model(**fields) for fields in changed.values()]
    manager.bulk_create(rows, update_conflicts=True, unique_fields=["id"], update_fields=columns)
    # Nothing can wait on a new order or charge, but a new refund changes the charge that it is on.
    return [fields for fields in changed.values() if fields["id"] in stored or model is Refund]


def _keep_what_was_done_here(before: Fields, fields: Fields) -> None:
    """An older file must not undo a cancellation, nor forget which items a refund was for."""
    if before.get("cancelled_here"):
        fields |= {name: before[name] for name in ("status", "cancel_requested_at", "renews_at", "ends_at")}
    if before.get("made_here"):
        fields["items"] = before["items"]


def _raise_versions(touched: dict[str, set[str]]) -> None:
    charges = touched["charges"] | touched["refunds"]
    for orders in _batches(sorted(touched["orders"])):
        charges.update(Charge.objects.filter(order_id__in=orders).values_list("id", flat=True))
    for batch in _batches(sorted(charges)):
        Charge.objects.filter(id__in=batch).update(version=F("version") + 1)


def _check_charges_fit_their_records() -> None:
    """A charge that points at another customer's record would show that record to the wrong person."""
    problems = [
        f"charges: {charge!r} and its {link} {linked!r} differ in {field}"
        for link, field in (("order", "customer"), ("subscription", "customer"), ("order", "currency"))
        for charge, linked in Charge.objects.filter(**{f"{link}__isnull": False})
        .exclude(**{field: F(f"{link}__{field}")})
        .values_list("id", link)
    ]
    if problems:
        raise BrokenLedger(problems)


def _batches(ids: list[str]) -> Iterator[list[str]]:
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
