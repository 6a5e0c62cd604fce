"""A person approves or rejects. These are the only ways out of `pending` towards a payout."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User

from approvals import authority
from approvals.authority import require_permission
from approvals.gateways import GATEWAYS, MANUAL
from approvals.models import Approval, AuditEntry, State
from approvals.states import Refused, lapse_if_changed, locked, move, record_step, require_move, require_up_to_date
from handoffs import leases
from ledger import reservations


def approve(
    approval_id: UUID | str,
    *,
    actor: User,
    now: datetime,
    goods: str = "",
    seen_caution: str = "",
    seen_minor: int | None = None,
    amount_minor: int | None = None,
    reason: str = "",
) -> Approval:
    """The result is approved, still pending for a second signature, or lapsed if the ledger has changed under it.

    `seen_caution` and `seen_minor` are what the approver's page showed. `amount_minor` approves less, for a `reason`.
    """
    require_permission(actor, "decide_approval")
    with locked(approval_id) as approval:
        if approval.state == State.LAPSED:
            return approval
        require_move(approval, State.APPROVED)
        require_up_to_date(approval, seen_caution)
        if lapse_if_changed(approval, now):
            return approval
        if seen_minor not in (None, approval.amount_minor):
            raise Refused(f"Another approver has lowered this to {approval.amount}. Look at it again.")
        if amount_minor is not None and amount_minor != approval.amount_minor:
            _reduce(approval, amount_minor, reason.strip())
        _require_authority(approval, actor)
        if approval.is_return and goods not in Approval.Goods.values:
            raise Refused("Say whether the goods came back or need not.")
        approval.goods = goods if approval.is_return else ""
        if approval.first_signer_id is None and authority.needs_two_signatures(approval):
            approval.first_signer = actor
            record_step(approval, now, actor=actor, step=AuditEntry.Step.SIGNED)
            return approval
        approval.gateway = settings.PAYOUT_GATEWAY
        approval.caution = ""  # The approver has weighed it. Any later one stops the payout.
        move(approval, State.APPROVED, now, actor=actor)
        if approval.gateway != MANUAL:
            leases.enqueue(approval, now)
        return approval


def reject(approval_id: UUID | str, *, actor: User, reason: str, now: datetime) -> Approval:
    require_permission(actor, "decide_approval")
    if not reason.strip():
        raise Refused("Give a reason.")
    with locked(approval_id) as approval:
        approval.note = reason.strip()
        move(approval, State.REJECTED, now, actor=actor)
        return approval


def stop(approval_id: UUID | str, *, actor: User, reason: str, now: datetime) -> Approval:
    """Take an approval back, if its payout has not begun."""
    require_permission(actor, "decide_approval")
    if not reason.strip():
        raise Refused("Give a reason.")
    with locked(approval_id) as approval:
        if approval.state == State.PENDING:
            raise Refused("This is not approved yet. Reject it.")
        approval.note = reason.strip()
        move(approval, State.WITHDRAWN, now, actor=actor)
        return approval


def _reduce(approval: Approval, amount_minor: int, reason: str) -> None:
    if approval.amount_minor is None:
        raise Refused("A cancellation has no amount.")
    if not 0 < amount_minor < approval.amount_minor:
        raise Refused(f"The amount must be above zero, and at most {approval.amount}.")
    if not reason:
        raise Refused("Give a reason for approving less.")
    approval.proposed_minor = approval.proposed_minor or approval.amount_minor
    approval.amount_minor, approval.why_less = amount_minor, reason
    withheld = 0 if approval.proposer_id else approval.proposed_minor - amount_minor  # Goodwill was never due.
    reservations.reduce_reservation(holder=str(approval.id), amount_minor=amount_minor, withheld_minor=withheld)


def _require_authority(approval: Approval, actor: User) -> None:
    gateway = GATEWAYS.get(settings.PAYOUT_GATEWAY)
    if problem := (
        authority.conflict_of_interest(approval, actor)
        or authority.over_limit(actor, approval.amount_minor, approval.currency)
        or (gateway and gateway.objection(approval))
    ):
        raise Refused(problem)
