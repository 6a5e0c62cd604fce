from importlib import import_module

from django.apps import AppConfig

from approvals.guards import APPROVAL_GUARDS
from ledger.guards import keep_in_place


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        keep_in_place(self, APPROVAL_GUARDS)
        for module in ("approvals.attention", "approvals.tasks"):
            import_module(module)  # Connects its receivers.
