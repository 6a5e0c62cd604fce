from approvals.models import Approval, SandboxPayout


class Sandbox:
    """Keeps books as a provider would, and moves no money."""

    def find(self, approval: Approval) -> str | None:
        payout = SandboxPayout.objects.filter(idempotency_key=approval.idempotency_key).first()
        return str(payout) if payout else None

    def carry_out(self, approval: Approval) -> str:
        payout, _ = SandboxPayout.objects.get_or_create(
            idempotency_key=approval.idempotency_key,
            defaults={
                "record": str(approval.charge_id or approval.subscription_id),
                "amount_minor": approval.amount_minor,
            },
        )
        return str(payout)
