"""What mail and webhooks hear of. Each is sent inside the transaction that makes it true, with `now`."""

from django.dispatch import Signal

ticket_opened = Signal()  # With `ticket`.
message_added = Signal()  # With `message`.
message_confirmed = Signal()  # With `message`.
status_changed = Signal()  # With `ticket`. Never for `working`.
