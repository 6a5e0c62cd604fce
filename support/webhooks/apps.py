from importlib import import_module

from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "support.webhooks"

    def ready(self) -> None:
        import_module("support.webhooks.events")  # Connects its receivers.
