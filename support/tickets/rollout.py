"""How far triage may go with each intent: off, draft only, or automatic."""

from collections.abc import Mapping

from django.db import transaction

from agents.contracts import Intent
from support.tickets.models import Rollout

Mode = Rollout.Mode


def rollout() -> dict[Intent, Mode]:
    chosen = dict(Rollout.objects.values_list("intent", "mode"))
    return {intent: Mode(chosen.get(intent, Mode.AUTOMATIC)) for intent in Intent}


def intents_in(mode: Mode) -> tuple[Intent, ...]:
    return tuple(intent for intent, chosen in rollout().items() if chosen == mode)


@transaction.atomic
def set_rollout(modes: Mapping[Intent, Mode]) -> None:
    for intent, mode in modes.items():
        Rollout.objects.update_or_create(intent=intent, defaults={"mode": mode})
