"""A row that is tried until it works, by whichever process gets to it first."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import ClassVar, TypeVar

from django.db import models
from django.db.models import Q, QuerySet

FIRST_RETRY = timedelta(minutes=1)  # It doubles each time, and is also the lease on an attempt.
MAX_ATTEMPTS = 13  # Over nearly three days.
ATTEMPTS_BEFORE_A_NOTICE = 3
ROUND_SECONDS = 20  # An attempt that began later than this could outlast its lease.
BATCH = 200


class Retried(models.Model):
    created_at = models.DateTimeField(db_index=True)
    due_at = models.DateTimeField(null=True)  # Of the next attempt. Null when none is to come.
    attempts = models.PositiveSmallIntegerField(default=0)
    problem = models.TextField(blank=True)

    class Meta:
        abstract = True
        indexes: ClassVar[tuple[models.Index, ...]] = (
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="%(class)s_due"),
        )

    @property
    def is_on_its_last_attempt(self) -> bool:
        return self.attempts >= MAX_ATTEMPTS


R = TypeVar("R", bound=Retried)


def claim_due(rows: QuerySet[R], now: datetime) -> Iterator[R]:
    """Each row that is due, oldest first. Its next attempt is already booked, in case this process dies."""
    ends = time.monotonic() + ROUND_SECONDS
    for row in rows.filter(due_at__lte=now).order_by("created_at", "pk")[:BATCH]:
        if time.monotonic() > ends:
            return
        due = rows.filter(pk=row.pk, due_at=row.due_at)
        row.due_at, row.attempts = now + FIRST_RETRY * 2 ** min(row.attempts, MAX_ATTEMPTS), row.attempts + 1
        if due.update(due_at=row.due_at, attempts=row.attempts):
            yield row
