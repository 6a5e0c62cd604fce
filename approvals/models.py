"""Approvals and their audit trail. Only `approvals.states` changes an approval's state."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q

from handoffs.models import Leased, Run, Subject
from ledger.models import Charge, Subscription
from ledger.money import format_money


class State(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    PAYING = "paying"
    UNKNOWN = "unknown"
    PAID = "paid"
    FAILED = "failed"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    LAPSED = "lapsed"


class Approval(Leased):
    """A refund or a cancellation that waits for a person. Its lease covers the payout."""

    class Kind(models.TextChoices):
        REFUND = "refund"
        CANCEL_SUBSCRIPTION = "cancel_subscription", "Cancellation"

    class Goods(models.TextChoices):
        CAME_BACK = "came_back", "The goods came back"
        NEED_NOT = "need_not", "The goods need not come back"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.PROTECT, related_name="approvals")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="approvals")
    kind = models.CharField(max_length=32, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    created_at = models.DateTimeField()

    charge = models.ForeignKey(Charge, models.PROTECT, null=True, related_name="approvals")
    charge_version = models.PositiveIntegerField(null=True)
    amount_minor = models.PositiveBigIntegerField(null=True)
    currency = models.CharField(max_length=3, blank=True)
    items = models.JSONField(default=list)
    subscription = models.ForeignKey(Subscription, models.PROTECT, null=True, related_name="approvals")

    customer_words = models.TextField(blank=True)
    rule = models.CharField(max_length=64)
    working = models.TextField()
    policy_version = models.PositiveIntegerField()
    is_return = models.BooleanField(default=False)

    # Something that the customer said or that went wrong since. Whoever approves or pays must have seen it.
    caution = models.TextField(blank=True)
    goods = models.CharField(max_length=16, choices=Goods, blank=True)
    gateway = models.CharField(max_length=32, blank=True)
    payer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    reference = models.CharField(max_length=200, blank=True)
    # Why it was rejected, lapsed or failed. Kept off the audit trail, which holds no personal data.
    note = models.TextField(blank=True)

    class Meta(Leased.Meta):
        indexes = (*Leased.Meta.indexes, models.Index(fields=["state", "created_at"], name="approval_queue"))
        default_permissions = ("view",)
        permissions = (("decide_approval", "Can approve and reject"), ("pay_approval", "Can record manual payouts"))
        constraints = (
            models.CheckConstraint(
                name="approval_names_its_record",
                condition=Q(kind="refund", charge__isnull=False, amount_minor__isnull=False, amount_minor__gt=0)
                | Q(kind="cancel_subscription", subscription__isnull=False),
            ),
        )

    def __str__(self) -> str:
        return f"Cancel {self.subscription.plan}" if self.subscription else f"Refund {self.amount}"

    @property
    def amount(self) -> str:
        return format_money(self.amount_minor, self.currency) if self.amount_minor else ""

    @property
    def idempotency_key(self) -> str:
        return f"seamdesk-{self.id}"


class AuditEntry(models.Model):
    """One change of state. With no actor, the system made it."""

    approval = models.ForeignKey(Approval, models.PROTECT, related_name="audit_trail")
    state = models.CharField(max_length=16, choices=State)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.approval_id} {self.state}"


class SandboxPayout(models.Model):
    """The sandbox gateway's own books. They stand in for a provider's, so they have no foreign keys."""

    idempotency_key = models.CharField(max_length=64, unique=True)
    record = models.CharField(max_length=200)
    amount_minor = models.PositiveBigIntegerField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"sandbox_{self.pk}"
