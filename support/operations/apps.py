from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class OperationsConfig(AppConfig):
    name = "support.operations"

    def ready(self) -> None:
        from support.operations.staff import create_groups
        from support.operations.telemetry import start_telemetry

        import_module("support.operations.cloudwatch")  # Connects its receiver.
        post_migrate.connect(create_groups, sender=self)
        start_telemetry()
