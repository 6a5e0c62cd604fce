"""The versions of the refund policy, and what a change would have cost."""
