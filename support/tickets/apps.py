from importlib import import_module

from django.apps import AppConfig


class TicketsConfig(AppConfig):
    name = "support.tickets"

    def ready(self) -> None:
        import_module("support.tickets.status")  # Connects its receiver.
