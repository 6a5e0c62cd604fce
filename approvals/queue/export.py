"""Approvals as CSV, with the ids by which finance finds each at the provider."""

import csv
import io
from collections.abc import Iterator

from django.db.models import Prefetch, QuerySet

from approvals.models import Approval, AuditEntry, State
from ledger.money import to_major

COLUMNS = [
    "approval_id",
    "created_at",
    "kind",
    "state",
    "payout",
    "customer_id",
    "customer_email",
    "charge_id",
    "subscription_id",
    "amount",
    "currency",
    "amount_minor",
    "proposed_minor",
    "rule",
    "working",
    "policy_version",
    "proposed_by",
    "first_signed_by",
    "decided_by",
    "decided_at",
    "paid_at",
    "gateway",
    "provider_reference",
    "idempotency_key",
    "why_less",
    "note",
    "ticket_id",
]
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_csv(approvals: QuerySet[Approval]) -> Iterator[str]:
    yield "\ufeff" + _line(COLUMNS)  # Without the mark, Excel does not read it as UTF-8.
    trail = Prefetch("audit_trail", AuditEntry.objects.select_related("actor"))
    related = approvals.select_related("charge__customer", "subscription__customer", "proposer", "first_signer")
    for approval in related.prefetch_related(trail).iterator(500):
        fields = _fields(approval)
        yield _line([_as_text(fields[column]) for column in COLUMNS])


def _fields(approval: Approval) -> dict[str, object]:
    steps, customer = {entry.state: entry for entry in approval.audit_trail.all()}, approval.customer
    decision, paid = steps.get(State.APPROVED) or steps.get(State.REJECTED), steps.get(State.PAID)
    return {column: getattr(approval, column, None) for column in COLUMNS} | {
        "approval_id": approval.id,
        "created_at": approval.created_at.isoformat(timespec="seconds"),
        "customer_id": customer and customer.id,
        "customer_email": customer and customer.email,
        "amount": approval.amount_minor and to_major(approval.amount_minor, approval.currency),
        "proposed_by": approval.proposer or "triage",
        "first_signed_by": approval.first_signer,
        "decided_by": decision and decision.actor,
        "decided_at": decision and decision.at.isoformat(timespec="seconds"),
        "paid_at": paid and paid.at.isoformat(timespec="seconds"),
        "provider_reference": approval.reference,
        "ticket_id": approval.subject_id,
    }


def _as_text(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r", "\n")) else text


def _line(cells: list[str]) -> str:
    line = io.StringIO()
    # Every cell is quoted, so that a spreadsheet that splits on semicolons finds no formula inside one.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
