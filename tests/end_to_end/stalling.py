"""Settings for a process whose refunds specialist hangs, so that a test can kill it in the middle of a ticket."""

import os
import threading
from dataclasses import replace
from pathlib import Path

from celery.signals import worker_init

from support.settings import *  # noqa: F403


@worker_init.connect
def stall_refunds(**kwargs):
    from handoffs.specialists import SPECIALISTS, register

    def stall(brief):
        Path(os.environ["STALLED"]).touch()
        threading.Event().wait()

    register(replace(SPECIALISTS["refunds"], work=stall))
