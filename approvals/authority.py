"""Who may approve what."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, Sum

from approvals.models import Approval, ApproverLimit, SecondSignature, State
from ledger.money import format_money

COMMITTED = (State.APPROVED, State.PAYING, State.UNKNOWN, State.PAID)


def require_permission(actor: User, codename: str) -> None:
    if not actor.has_perm(f"approvals.{codename}"):
        raise PermissionDenied


def conflict_of_interest(approval: Approval, actor: User) -> str:
    """Why this person may sign for no amount at all. It binds superusers too."""
    if approval.proposer_id == actor.id:
        return "You proposed this, so someone else must approve it."
    return (
        "You have signed this, and the second signature must be someone else's."
        if approval.first_signer_id == actor.id
        else ""
    )


def over_limit(actor: User, amount_minor: int | None, currency: str) -> str:
    limits = {limit.currency: limit for limit in ApproverLimit.objects.filter(approver=actor)}
    if amount_minor is None or not limits:
        return ""
    if currency not in limits:
        return f"Your limits do not cover {currency}, so someone else must approve this."
    return (
        f"This is above your limit of {format_money(limits[currency].amount_minor, currency)}."
        if amount_minor > limits[currency].amount_minor
        else ""
    )


def within_limits(actor: User) -> Q:
    """The same as a filter of approvals."""
    limits = [
        Q(currency=limit.currency, amount_minor__lte=limit.amount_minor)
        for limit in ApproverLimit.objects.filter(approver=actor)
    ]
    return Q(Q(amount_minor=None), *limits, _connector=Q.OR) if limits else Q()


def needs_two_signatures(approval: Approval) -> bool:
    """Earlier approvals on the charge count, so that a refund cannot slip under the threshold in parts."""
    thresholds = {threshold.currency: threshold.amount_minor for threshold in SecondSignature.objects.all()}
    if approval.amount_minor is None or not thresholds:
        return False
    earlier = Approval.objects.filter(charge=approval.charge_id, state__in=COMMITTED).exclude(id=approval.id)
    total: int = approval.amount_minor + earlier.aggregate(total=Sum("amount_minor", default=0))["total"]
    return total > thresholds.get(approval.currency, 0)
