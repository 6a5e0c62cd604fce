"""Subjects, their events and runs, and the handoffs of each run."""

import uuid
from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils import timezone


class Leased(models.Model):
    """A row that a worker claims for a while. See `handoffs.leases`."""

    # When the sweeper next looks: the lease's end if claimed, else the time to resend. Null: no work waits.
    due_at = models.DateTimeField(null=True, editable=False)
    lease_token = models.UUIDField(null=True, editable=False)
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    resends = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        abstract = True
        indexes: ClassVar[tuple[models.Index, ...]] = (
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="%(class)s_due"),
        )


class Subject(models.Model):
    """What runs are about. Its row is the first lock that any writer takes."""

    key = models.CharField(primary_key=True, max_length=64)

    def __str__(self) -> str:
        return self.key


class Run(Leased):
    """One turn of work. Its lease covers the first step: reading the subject's events."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.PROTECT, related_name="runs")
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=32, blank=True)
    max_calls = models.PositiveSmallIntegerField()
    max_seconds = models.FloatField()
    seconds_used = models.FloatField(default=0)
    # When the step under way will have used up the run's working time.
    deadline = models.DateTimeField(null=True)

    class Meta(Leased.Meta):
        constraints = (models.UniqueConstraint(fields=["subject"], condition=Q(closed_at=None), name="one_live_run"),)

    def __str__(self) -> str:
        return str(self.id)

    @property
    def seconds_left(self) -> float:
        return self.max_seconds - self.seconds_used


class Event(models.Model):
    """News about a subject, written in the transaction that made it true."""

    subject = models.ForeignKey(Subject, models.PROTECT, related_name="events")
    kind = models.CharField(max_length=32)
    payload = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    read_by = models.ForeignKey(Run, models.PROTECT, null=True, related_name="events")

    def __str__(self) -> str:
        return f"{self.kind} on {self.subject_id}"


class Handoff(Leased):
    """One hop: a call to a specialist, or a transfer to people."""

    class Outcome(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        FAILED = "failed"
        TIMED_OUT = "timed_out"
        TRANSFERRED = "transferred"

    run = models.ForeignKey(Run, models.PROTECT, related_name="handoffs", db_index=False)
    hop = models.PositiveSmallIntegerField()
    sender = models.CharField("from", max_length=32)
    receiver = models.CharField("to", max_length=32)
    reason = models.TextField()
    brief = models.JSONField()
    finding = models.JSONField(null=True)
    violations = models.JSONField(default=list)
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.WAITING)
    error = models.TextField(blank=True)
    seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(Leased.Meta):
        constraints = (models.UniqueConstraint(fields=["run", "hop"], name="one_handoff_per_hop"),)

    def __str__(self) -> str:
        return f"Hop {self.hop}: {self.sender} → {self.receiver}"
