"""A person approves or rejects. These are the only ways out of `pending` towards a payout."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied

from approvals.gateways import MANUAL
from approvals.models import Approval, State
from approvals.states import Refused, lapse_if_changed, locked, move, require_move, require_up_to_date
from handoffs import leases


def approve(
    approval_id: UUID | str, *, actor: User, now: datetime, goods: str = "", seen_caution: str = ""
) -> Approval:
    """The result is approved or, if the ledger has changed under it, lapsed."""
    require_permission(actor, "decide_approval")
    with locked(approval_id) as approval:
        require_move(approval, State.APPROVED)
        require_up_to_date(approval, seen_caution)
        if lapse_if_changed(approval, now):
            return approval
        if approval.is_return and goods not in Approval.Goods.values:
            raise Refused("Say whether the goods came back or need not.")
        approval.goods, approval.gateway = goods if approval.is_return else "", settings.PAYOUT_GATEWAY
        approval.caution = ""  # The approver has weighed it. Any later one stops the payout.
        move(approval, State.APPROVED, now, actor=actor)
        if approval.gateway != MANUAL:
            leases.enqueue(approval, now)
        return approval


def reject(approval_id: UUID | str, *, actor: User, reason: str, now: datetime) -> Approval:
    require_permission(actor, "decide_approval")
    if not reason.strip():
        raise Refused("Give a reason. The customer will read it.")
    with locked(approval_id) as approval:
        approval.note = reason.strip()
        move(approval, State.REJECTED, now, actor=actor)
        return approval


def require_permission(actor: User, codename: str) -> None:
    if not actor.has_perm(f"approvals.{codename}"):
        raise PermissionDenied
