"""Stripe as a gateway. Its SDK is slow to import, so only a process that calls Stripe does."""

from datetime import timedelta

from approvals.gateways.base import Gateway, Receipt
from approvals.models import Approval
from approvals.stripe import amounts


class Stripe(Gateway):
    doubt_lasts = timedelta(hours=24)

    def objection(self, approval: Approval) -> str:
        return amounts.objection(approval.amount_minor, approval.currency) if approval.amount_minor else ""

    def find(self, approval: Approval) -> Receipt | None:
        from approvals.stripe import paying

        return paying.find(approval)

    def refresh(self, approval: Approval) -> None:
        from approvals.stripe import paying

        paying.refresh(approval)

    def carry_out(self, approval: Approval) -> Receipt:
        from approvals.stripe import paying

        return paying.carry_out(approval)
