from django.utils import timezone

from approvals import decisions
from approvals.models import SandboxPayout
from ledger.models import Refund


def approve(ticket, actor, approval=None):
    return decisions.approve(approval or ticket.approval, actor=actor, goods="need_not", now=timezone.now())


def books():
    """What the provider paid, beside what our ledger says."""
    return [list(model.objects.values_list("amount_minor", flat=True)) for model in (SandboxPayout, Refund)]
