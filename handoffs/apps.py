from django.apps import AppConfig
from django.core import checks


class HandoffsConfig(AppConfig):
    name = "handoffs"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from handoffs.graph import check_graph

        checks.register(check_graph)
