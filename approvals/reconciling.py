"""Comparing our books with each other, and with Stripe's where there is a key."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings

from approvals import attention
from approvals.models import UNFINISHED, Approval, State
from ledger.models import Charge, PaymentStatus, Reservation
from ledger.money import format_money

DAYS = 45  # Stripe can fail a refund about 30 days after it succeeded.


@dataclass(frozen=True)
class Difference:
    text: str
    record: tuple[str, str] | None = None  # The kind and id of what to read again from Stripe, which may settle it.


def differences(since: datetime, now: datetime) -> Iterator[Difference]:
    yield from _within_our_books(since)
    if settings.STRIPE_KEY:
        from approvals.stripe.comparing import against_stripe

        yield from against_stripe(since, now)


def repair(found: list[Difference]) -> int:
    """Take Stripe's word, as a webhook would have. It moves no money. Returns how many records it read."""
    records = dict.fromkeys(difference.record for difference in found if difference.record)
    for kind, record in records:
        read_again(kind, record)
    return len(records)


def read_again(kind: str, record: str) -> None:
    from approvals.stripe.refreshing import REFRESHERS

    REFRESHERS[kind](record)


def reconcile_and_tell(now: datetime) -> None:
    found = list(differences(now - timedelta(days=DAYS), now))
    for difference in found:
        attention.alert_of_difference(difference.text, now)
    repair(found)


def _within_our_books(since: datetime) -> Iterator[Difference]:
    recently_refunded = Charge.objects.filter(refunds__created_at__gte=since).values("id")
    yield from map(Difference, attention.excesses(Charge.objects.filter(id__in=recently_refunded)))
    paid = Approval.objects.filter(kind=Approval.Kind.REFUND, state=State.PAID, audit_trail__at__gte=since).distinct()
    for approval in paid.select_related("refund").iterator():
        refund = approval.refund
        if not refund or refund.status == PaymentStatus.FAILED or refund.amount_minor != approval.amount_minor:
            ours = (
                f"Approval {approval.id} paid {approval.amount} of charge {approval.charge_id} as {approval.reference}"
            )
            theirs = refund and f"it as {refund.status}, for {format_money(refund.amount_minor, approval.currency)}"
            yield Difference(f"{ours}, and the ledger has {theirs or 'no such refund'}.")
    holders = set(Reservation.objects.values_list("holder", flat=True))
    unfinished = Approval.objects.filter(state__in=UNFINISHED)
    holders -= {str(approval_id) for approval_id in unfinished.values_list("id", flat=True)}
    # Read again, since an approval may have ended between the two queries.
    for orphan in Reservation.objects.filter(holder__in=holders):
        yield Difference(f"Charge {orphan.charge_id} has a reservation that no open approval holds.")
