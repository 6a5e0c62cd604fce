"""The switch that stops all payouts. Approving goes on, and so does asking after payouts already sent."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction

from approvals.authority import require_permission
from approvals.models import Approval, PayoutSwitch
from handoffs import leases


def current_pause() -> PayoutSwitch | None:
    latest = PayoutSwitch.objects.order_by("id").last()
    return latest if latest and latest.paused else None


def is_paused() -> bool:
    return current_pause() is not None


def set_paused(paused: bool, *, actor: User | None, now: datetime) -> None:
    """With no actor, it was done from the command line."""
    if actor:
        require_permission(actor, "pause_payouts")
    PayoutSwitch.objects.create(paused=paused, actor=actor, at=now)
    if not paused:
        with transaction.atomic():
            leases.hurry(leases.waiting(Approval), now)
