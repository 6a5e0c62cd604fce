"""Each way in which Stripe's books and ours can differ."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from approvals.models import Approval, Payout, State
from approvals.reconciling import Difference
from approvals.stripe import client
from approvals.stripe.client import Object
from approvals.stripe.receipts import approval_id_in, is_for, receipt_of, will_not_renew
from approvals.stripe.rows import refund_row
from ledger.models import Charge, PaymentStatus, Refund
from ledger.money import format_money
from ledger.queries import refunds_known_as


def against_stripe(since: datetime, now: datetime) -> Iterator[Difference]:
    recent = {"gte": int(since.timestamp())}
    tagged: dict[UUID | None, list[Object]] = defaultdict(list)
    listed: set[str] = set()
    for page in client.pages("refunds", created=recent):
        listed.update(refund["id"] for refund in page)
        ours = Approval.objects.in_bulk(filter(None, map(approval_id_in, page)))
        for refund in page:
            tagged[approval_id_in(refund) if approval_id_in(refund) in ours else None].append(refund)
        yield from _of_outside_refunds(tagged.pop(None, []))

    sent = Q(gateway="stripe", sent_at__gte=since) | Q(gateway="stripe", state__in=[State.PAYING, State.UNKNOWN])
    approvals = Approval.objects.filter(sent).in_bulk() | Approval.objects.in_bulk(list(tagged))
    # One that is being paid, or that has moved since Stripe was read, would show a difference that is none.
    moving = Approval.objects.filter(Q(audit_trail__at__gte=now) | Q(lease_token__isnull=False))
    for approval_id in moving.values_list("id", flat=True):
        approvals.pop(approval_id, None)
    for approval in approvals.values():
        yield from _of_cancellation(approval) if approval.subscription_id else _of_payout(approval, tagged[approval.id])

    yield from _of_refunds_not_listed(listed, since, now)
    for page in client.pages("disputes", created=recent):
        unmarked = Charge.objects.filter(id__in=[dispute["charge"] for dispute in page], disputed=False)
        for charge_id in unmarked.values_list("id", flat=True):
            yield Difference(f"Charge {charge_id} is disputed at Stripe, and not in the ledger.", ("charge", charge_id))


def _of_outside_refunds(refunds: list[Object]) -> Iterator[Difference]:
    ids, charges = [refund["id"] for refund in refunds], {refund["charge"] for refund in refunds}
    stored = refunds_known_as(ids).filter(charge__in=charges)
    known = {name: refund for refund in stored for name in (refund.id, refund.reference, refund.imported_as)}
    for refund in (refund for refund in refunds if refund["charge"]):
        row, ours = refund_row(refund), known.get(refund["id"])
        theirs = f"Stripe has a {row['status']} refund of {_amount(refund)} on charge {row['charge']} ({row['id']})"
        if ours is None:
            yield Difference(f"{theirs}, which the ledger lacks.", ("charge", row["charge"]))
        elif (ours.amount_minor, ours.status) != (row["amount_minor"], row["status"]):
            amount = format_money(ours.amount_minor, refund["currency"].upper())
            yield Difference(
                f"{theirs}, which the ledger has as {ours.status}, for {amount}.", ("charge", row["charge"])
            )


def _of_payout(approval: Approval, refunds: list[Object]) -> Iterator[Difference]:
    ours, charge = f"Approval {approval.id} of {approval.amount} is {approval.standing}", str(approval.charge_id)
    if approval.reference and approval.reference not in (refund["id"] for refund in refunds):
        refunds = [*refunds, *filter(None, [client.retrieve("refunds", approval.reference)])]  # It may be older.
    if not refunds and (approval.reference or approval.state == State.UNKNOWN):
        yield Difference(f"{ours}, and Stripe has no refund for it.")
    if len(refunds) > 1:
        yield Difference(
            f"{ours}, and Stripe has {len(refunds)} refunds for it: {', '.join(r['id'] for r in refunds)}.",
            ("charge", charge),
        )
        return
    expected = Payout.FAILED if approval.payout == Payout.REVERSED else approval.payout
    for refund in refunds:
        if not is_for(approval, refund) or receipt_of(refund).status != expected:
            theirs = f"{refund['id']} of {_amount(refund)} on charge {refund['charge']} as {refund['status']}"
            yield Difference(f"{ours}, and Stripe has {theirs}.", ("charge", refund["charge"]))


def _of_cancellation(approval: Approval) -> Iterator[Difference]:
    if approval.state == State.PAID:
        subscription = client.retrieve("subscriptions", str(approval.subscription_id))
        if subscription is None or not will_not_renew(subscription):
            theirs = "Stripe will renew it" if subscription else "Stripe does not know it"
            yield Difference(
                f"Approval {approval.id} cancelled subscription {approval.subscription_id}, and {theirs}.",
                ("subscription", str(approval.subscription_id)),
            )


def _of_refunds_not_listed(listed: set[str], since: datetime, now: datetime) -> Iterator[Difference]:
    """The ledger's refunds on Stripe's charges, such as those that staff recorded as paid by hand."""
    on_stripe = Q(charge__id__startswith="ch_") | Q(charge__id__startswith="py_")
    recent = Refund.objects.filter(on_stripe, created_at__range=(since, now)).exclude(status=PaymentStatus.FAILED)
    by_stripe_gateway = Approval.objects.filter(gateway="stripe", refund__isnull=False).values("refund")
    for refund in recent.exclude(id__in=by_stripe_gateway).select_related("charge").iterator():
        name = refund.imported_as or refund.reference or refund.id
        if name not in listed and client.retrieve("refunds", name) is None:
            amount = format_money(refund.amount_minor, refund.charge.currency)
            yield Difference(
                f"The ledger has a refund of {amount} on charge {refund.charge_id} ({name}), which Stripe lacks."
            )


def _amount(refund: Object) -> str:
    return format_money(refund_row(refund)["amount_minor"], refund["currency"].upper())
