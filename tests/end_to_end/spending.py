"""Settings for a worker whose refunds specialist asks a scripted model, and whose first finding is wrong."""

from contextlib import ExitStack

from celery.signals import worker_init

from support.settings import *  # noqa: F403

_faults = ExitStack()


@worker_init.connect
def corrupt_refunds(**kwargs):
    from handoffs.faults import Fault, injecting, once
    from tests.handoffs.corruptions import proposal, take_turns

    for fault in (take_turns(1), once(proposal(amount_minor=9900))):
        _faults.enter_context(injecting(Fault("by a test", "refunds finding", fault)))
