"""A payout worker on a test's own database, for the test to kill. Run it as a module."""

import json
import os
import sys

import django

from support import settings

if __name__ == "__main__":
    settings.DATABASES["default"] = json.loads(os.environ["DATABASE"])
    django.setup()
    from approvals.tasks import pay
    from support.celery import PAYOUTS_QUEUE
    from support.operations.worker import running_worker

    with running_worker((PAYOUTS_QUEUE,)) as worker:
        pay.delay(approval_id=sys.argv[1])
        worker.join()
