from typing import Protocol

from approvals.models import Approval


class Declined(Exception):
    """The provider answered that it did not pay and will not. Any other error leaves the outcome unknown."""


class Gateway(Protocol):
    def find(self, approval: Approval) -> str | None:
        """The provider's reference, if it has already carried out this approval."""

    def carry_out(self, approval: Approval) -> str:
        """Refund or cancel under the approval's idempotency key, and return the provider's reference."""
