from importlib import import_module

from django.apps import AppConfig


class NoticesConfig(AppConfig):
    name = "support.notices"

    def ready(self) -> None:
        import_module("support.notices.raising")  # Connects its receivers.
