from approvals.gateways.base import Gateway, Receipt
from approvals.models import Approval, SandboxPayout


class Sandbox(Gateway):
    """Keeps books as a provider would, and moves no money."""

    def find(self, approval: Approval) -> Receipt | None:
        payout = SandboxPayout.objects.filter(idempotency_key=approval.idempotency_key).first()
        return Receipt(str(payout)) if payout else None

    def carry_out(self, approval: Approval) -> Receipt:
        payout, _ = SandboxPayout.objects.get_or_create(
            idempotency_key=approval.idempotency_key,
            defaults={
                "record": str(approval.charge_id or approval.subscription_id),
                "amount_minor": approval.amount_minor,
            },
        )
        return Receipt(str(payout))
