from typing import Any

from celery import shared_task
from django.dispatch import receiver

from approvals import payouts
from approvals.models import Approval
from handoffs.leases import wake_up


@shared_task
def pay(*, approval_id: str) -> None:
    payouts.pay(approval_id)


@receiver(wake_up, sender=Approval)
def send_payout(row_id: str, **kwargs: Any) -> None:
    pay.delay(approval_id=row_id)
