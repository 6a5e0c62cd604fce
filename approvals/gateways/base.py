from dataclasses import dataclass
from datetime import timedelta

from approvals.models import Approval, Payout


class Declined(Exception):
    """The provider answered that it did not pay and will not."""


class Unavailable(Exception):
    """The provider gave no usable answer. The message is safe to show to staff. Any other error means the same."""


@dataclass(frozen=True)
class Receipt:
    """What the provider holds for an approval."""

    reference: str
    status: Payout = Payout.SUCCEEDED
    reason: str = ""  # Why it failed or is pending.


class Gateway:
    # How long after a call with no answer its refund may still appear.
    doubt_lasts = timedelta()

    def objection(self, approval: Approval) -> str:
        """Why the provider could never pay this. It must make no call, since the web server has no key."""
        return ""

    def find(self, approval: Approval) -> Receipt | None:
        """None if the provider has not carried out this approval."""
        raise NotImplementedError

    def refresh(self, approval: Approval) -> None:
        """Bring the approval's charge or subscription in the ledger up to date."""

    def carry_out(self, approval: Approval) -> Receipt:
        """Refund or cancel under the approval's idempotency key, with one call and no retry."""
        raise NotImplementedError
