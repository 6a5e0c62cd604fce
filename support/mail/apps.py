from importlib import import_module

from django.apps import AppConfig


class MailConfig(AppConfig):
    name = "support.mail"

    def ready(self) -> None:
        for module in ("letters", "links", "providers"):  # Connects their receivers.
            import_module(f"support.mail.{module}")
