from importlib import import_module

from django.apps import AppConfig


class DeskConfig(AppConfig):
    name = "support.desk"

    def ready(self) -> None:
        import_module("support.desk.tasks")  # Connects its receivers.
