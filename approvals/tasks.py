from typing import Any

from celery import shared_task
from django.dispatch import receiver

from approvals import errands, payouts
from approvals.models import Approval, Errand
from handoffs.leases import wake_up


@shared_task
def pay(*, approval_id: str) -> None:
    payouts.pay(approval_id)


@shared_task
def run_errand(*, errand_id: str) -> None:
    errands.run_errand(errand_id)


@receiver(wake_up, sender=Approval)
def send_payout(row_id: str, **kwargs: Any) -> None:
    pay.delay(approval_id=row_id)


@receiver(wake_up, sender=Errand)
def send_errand(row_id: str, **kwargs: Any) -> None:
    run_errand.delay(errand_id=row_id)
