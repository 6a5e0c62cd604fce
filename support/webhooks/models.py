import base64
import secrets
import uuid

from django.db import models

from support.retrying import Retried


class Event(models.TextChoices):
    TICKET_CREATED = "ticket.created", "ticket.created"
    STATUS_CHANGED = "ticket.status_changed", "ticket.status_changed"
    MESSAGE_CREATED = "message.created", "message.created"
    APPROVAL_UPDATED = "approval.updated", "approval.updated"


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Endpoint(models.Model):
    url = models.CharField("URL", max_length=2000)
    events = models.JSONField(default=list)
    is_active = models.BooleanField("active", default=True)
    secret = models.CharField(max_length=100, default=new_secret, editable=False)
    resting_until = models.DateTimeField(null=True, editable=False)  # After it gave no answer.

    def __str__(self) -> str:
        return self.url


class Delivery(Retried):
    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=32, choices=Event)
    body = models.TextField()
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)

    class Meta(Retried.Meta):
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.event
