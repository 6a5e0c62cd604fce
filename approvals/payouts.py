"""Paying an approval through its gateway, at most once."""

import logging
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from approvals.gateways import GATEWAYS
from approvals.gateways.base import Declined
from approvals.models import Approval, State
from approvals.states import lapse_if_changed, locked, move, outside_change
from handoffs import leases, runs
from handoffs.conf import config
from ledger import reservations

logger = logging.getLogger(__name__)
GATEWAY_DEADLINE = timedelta(seconds=90)
MAX_RETRY_PAUSE = timedelta(hours=1)


def pay(approval_id: str) -> None:
    approval = _begin(approval_id, timezone.now())
    if approval is None:
        return
    gateway = GATEWAYS[approval.gateway]
    try:
        with leases.renewing(approval, timezone.now() + GATEWAY_DEADLINE):
            # An earlier attempt may have paid and died before it could say so.
            reference = gateway.find(approval)
            if reference is None and (obstacle := outside_change(approval) or approval.caution):
                raise Declined(obstacle)
            reference = reference or gateway.carry_out(approval)
    except Declined as refusal:
        _finish(approval, State.FAILED, timezone.now(), note=str(refusal))
    except Exception as error:
        logger.exception("The payout of approval %s has no known outcome", approval.id)
        _finish(approval, State.UNKNOWN, timezone.now(), note=f"The gateway raised {type(error).__name__}.")
    else:
        _finish(approval, State.PAID, timezone.now(), reference=reference)


def sweep(now: datetime) -> None:
    for approval in leases.expired(Approval, now):
        _finish(approval, State.UNKNOWN, now, note="The payout's worker stopped before the gateway answered.")
    leases.resend_unclaimed(Approval, now)


def settle(approval: Approval, reference: str, now: datetime, actor: User | None = None) -> None:
    """Mark a locked approval as paid, and write that into the ledger."""
    approval.reference, approval.note = reference, ""
    move(approval, State.PAID, now, actor=actor)
    if approval.kind == Approval.Kind.REFUND:
        reservations.settle_refund(holder=str(approval.id), reference=reference, now=now)
    else:
        reservations.settle_cancellation(holder=str(approval.id))


def _begin(approval_id: str, now: datetime) -> Approval | None:
    with locked(approval_id) as approval:
        # An unread message may take the request back. The sweeper calls again once it is read.
        if approval.state == State.APPROVED and (
            runs.has_unread_message(approval.subject_id) or lapse_if_changed(approval, now)
        ):
            return None
        if approval.state not in (State.APPROVED, State.UNKNOWN) or not leases.claim(approval, now):
            return None
        move(approval, State.PAYING, now, announce=False)
        return approval


def _finish(held: Approval, state: State, now: datetime, *, reference: str = "", note: str = "") -> None:
    with locked(held.id) as approval:
        if not leases.release(held):
            return  # A later attempt owns it, and will find this one's result at the gateway.
        approval.refresh_from_db()
        if state == State.PAID:
            settle(approval, reference, now)
            return
        approval.note = note
        if state == State.UNKNOWN:
            pause = timedelta(seconds=config().resend_seconds * 2 ** min(approval.attempts - 1, 20))
            approval.due_at = now + min(pause, MAX_RETRY_PAUSE)
        # The customer hears of the doubt once, not at each retry.
        move(approval, state, now, announce=state == State.FAILED or approval.attempts == 1)
