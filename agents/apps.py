from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.billing.agent import BILLING
        from agents.refunds.agent import REFUNDS
        from handoffs.specialists import register

        register(BILLING)
        register(REFUNDS)
