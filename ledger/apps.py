from django.apps import AppConfig

from ledger.guards import LEDGER_GUARDS, keep_in_place


class LedgerConfig(AppConfig):
    name = "ledger"

    def ready(self) -> None:
        keep_in_place(self, LEDGER_GUARDS)
