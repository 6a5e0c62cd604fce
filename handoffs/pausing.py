"""The switch that stops all calls to language models, in every process at once."""

from datetime import datetime

from handoffs.models import ModelPause


def models_are_paused() -> bool:
    return ModelPause.objects.exists()


def pause_models(now: datetime) -> None:
    ModelPause.objects.bulk_create([ModelPause(id=1, since=now)], ignore_conflicts=True)


def resume_models() -> None:
    ModelPause.objects.all().delete()
