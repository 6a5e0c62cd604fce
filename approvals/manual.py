"""Payouts made by hand. One person claims each before paying it, so that two cannot both pay."""

from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User

from approvals.authority import require_permission
from approvals.gateways import MANUAL
from approvals.gateways.base import Receipt
from approvals.models import Approval, Payout, State
from approvals.outcomes import record_receipt
from approvals.pausing import is_paused
from approvals.states import Refused, lapse_if_changed, locked, move, require_move, require_up_to_date


def claim(approval_id: UUID | str, *, actor: User, now: datetime, seen_caution: str = "") -> Approval:
    """The result is paying or, if the ledger has changed under it, lapsed."""
    require_permission(actor, "pay_approval")
    with locked(approval_id) as approval:
        if approval.state == State.PAYING and approval.payer:
            raise Refused(f"{approval.payer} is already paying this.")
        require_move(approval, State.PAYING)
        if approval.gateway != MANUAL:
            raise Refused(f"The {approval.gateway} gateway pays this.")
        if is_paused():
            raise Refused("Payouts are paused.")
        require_up_to_date(approval, seen_caution)
        if not lapse_if_changed(approval, now):
            approval.payer = actor
            move(approval, State.PAYING, now, actor=actor, announce=False)
        return approval


def record_paid(approval_id: UUID | str, *, actor: User, reference: str, now: datetime) -> Approval:
    with locked(approval_id) as approval:
        require_permission(actor, "pay_approval")
        _require_claim(approval, actor)
        if not reference.strip():
            raise Refused("Give the provider's reference.")
        other = Approval.objects.filter(kind=Approval.Kind.REFUND, reference=reference.strip()).first()
        if other and approval.kind == Approval.Kind.REFUND:
            raise Refused(f"“{other}” of charge {other.charge_id} has that reference. Each refund needs its own.")
        record_receipt(approval, Receipt(reference.strip()), now, actor=actor)
        return approval


def record_failed(approval_id: UUID | str, *, actor: User, reason: str, now: datetime) -> Approval:
    with locked(approval_id) as approval:
        require_permission(actor, "pay_approval")
        if not may_reverse(approval):
            _require_claim(approval, actor)
        if not reason.strip():
            raise Refused("Say why it could not be paid.")
        record_receipt(approval, Receipt(approval.reference, Payout.FAILED, reason.strip()), now, actor=actor)
        return approval


def may_record(approval: Approval, actor: User) -> bool:
    """The person who claimed it may, and so may a superuser, in case that person has left."""
    claimed = approval.state == State.PAYING and approval.gateway == MANUAL
    return claimed and (approval.payer == actor or actor.is_superuser)


def may_reverse(approval: Approval) -> bool:
    """A provider can fail a refund days after it succeeded. Only a person can say so of one that was paid by hand."""
    return approval.state == State.PAID and approval.gateway == MANUAL and approval.kind == Approval.Kind.REFUND


def _require_claim(approval: Approval, actor: User) -> None:
    if not may_record(approval, actor):
        raise Refused(f"This is {approval.state}, and you hold no claim on it.")
