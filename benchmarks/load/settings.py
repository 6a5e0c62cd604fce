"""The shipped settings. The benchmark repeats its messages, so each is read as if it were new."""

from typing import Any

from celery.signals import task_prerun

from support.settings import *  # noqa: F403


@task_prerun.connect
def forget_what_was_read(task: Any, **kwargs: Any) -> None:
    from agents.triage.reader import mentions
    from agents.triage.reader.loading import load_classifier

    if task.name.endswith("start_run") and (tuned := load_classifier().tuned):
        for cached in (tuned.hear, mentions.things_in, mentions._mentions_in):
            cached.cache_clear()
