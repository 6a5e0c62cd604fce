"""Ledger tables. Primary keys are the business's own ids."""

from django.db import models
from django.db.models import Q

ID_LENGTH = 200


def email_key(email: str) -> str:
    return email.strip().lower()


class PaymentStatus(models.TextChoices):
    PENDING = "pending"
    SUCCEEDED = "succeeded"
    FAILED = "failed"

    @classmethod
    def further(cls, one: str, other: str) -> str:
        """A refund goes from pending to succeeded to failed, and never back."""
        return max(one, other, key=cls.values.index)


class Customer(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    email = models.TextField()
    # Lowered in Python, because SQLite's lower() knows only ASCII.
    email_key = models.TextField(db_index=True)
    name = models.TextField(blank=True)
    plan_tier = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name or self.email


class Subscription(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active"
        PAST_DUE = "past_due"
        CANCELLED = "cancelled"

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="subscriptions")
    plan = models.TextField()
    amount_minor = models.PositiveBigIntegerField()
    currency = models.CharField(max_length=3)
    interval = models.TextField()
    status = models.CharField(max_length=16, choices=Status)
    started_at = models.DateTimeField()
    renews_at = models.DateTimeField(null=True)
    cancel_requested_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)
    cancelled_here = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.id


class Order(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        SHIPPED = "shipped"
        DELIVERED = "delivered"
        CANCELLED = "cancelled"

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="orders")
    status = models.CharField(max_length=16, choices=Status)
    currency = models.CharField(max_length=3)
    placed_at = models.DateTimeField()
    delivered_at = models.DateTimeField(null=True)
    tracking = models.TextField(blank=True)
    items = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.id


class Charge(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="charges")
    amount_minor = models.PositiveBigIntegerField()
    currency = models.CharField(max_length=3)
    status = models.CharField(max_length=16, choices=PaymentStatus)
    created_at = models.DateTimeField()
    description = models.TextField(blank=True)
    subscription = models.ForeignKey(Subscription, models.PROTECT, null=True, related_name="charges")
    order = models.ForeignKey(Order, models.PROTECT, null=True, related_name="charges")
    invoice_number = models.TextField(blank=True)
    invoice_url = models.TextField(blank=True)
    failure_reason = models.TextField(blank=True)
    disputed = models.BooleanField(default=False)
    # Rises when something outside changes the charge, its order, its refunds or a charge that may be its twin.
    # Our own refunds leave it alone.
    version = models.PositiveIntegerField(default=1)

    def __str__(self) -> str:
        return self.id


class Refund(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    charge = models.ForeignKey(Charge, models.PROTECT, related_name="refunds")
    amount_minor = models.PositiveBigIntegerField()
    status = models.CharField(max_length=16, choices=PaymentStatus)
    created_at = models.DateTimeField()
    items = models.JSONField(default=list)
    # For a refund made here: when it was reserved, the reference recorded for it, and its id in imported files.
    reserved_at = models.DateTimeField(null=True)
    reference = models.CharField(max_length=ID_LENGTH, blank=True)
    imported_as = models.CharField(max_length=ID_LENGTH, blank=True)
    withheld_minor = models.PositiveBigIntegerField(default=0)  # What an approver took off it.

    class Meta:
        indexes = (models.Index(fields=["reserved_at"], condition=Q(status="failed"), name="refund_failed"),)

    def __str__(self) -> str:
        return self.id


class Reservation(models.Model):
    """Part of a charge, set aside for a refund that is neither paid nor dropped yet."""

    charge = models.ForeignKey(Charge, models.PROTECT, related_name="reservations")
    holder = models.CharField(max_length=64, unique=True)
    amount_minor = models.PositiveBigIntegerField()
    withheld_minor = models.PositiveBigIntegerField(default=0)
    items = models.JSONField(default=list)
    created_at = models.DateTimeField()

    class Meta:
        constraints = (models.CheckConstraint(condition=Q(amount_minor__gt=0), name="reservation_is_positive"),)

    def __str__(self) -> str:
        return f"{self.amount_minor} of {self.charge_id}"


class PendingCancellation(models.Model):
    """A cancellation that was asked for and is neither carried out nor dropped yet."""

    subscription = models.OneToOneField(Subscription, models.PROTECT, related_name="pending_cancellation")
    holder = models.CharField(max_length=64, unique=True)
    requested_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.subscription_id
