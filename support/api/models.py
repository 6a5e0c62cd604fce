import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime

from django.db import models
from django.db.models import QuerySet


class Scope(models.TextChoices):
    READ_TICKETS = "tickets:read"
    WRITE_TICKETS = "tickets:write"
    READ_HANDOFFS = "handoffs:read"
    READ_APPROVALS = "approvals:read"
    WRITE_LEDGER = "ledger:write"


def usual_scopes() -> list[str]:
    """All but the one that can change what a refund rests on."""
    return [scope.value for scope in Scope if scope != Scope.WRITE_LEDGER]


class ApiKey(models.Model):
    """Its holder vouches for the customers whom it writes for. Only a digest is stored."""

    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    ends_in = models.CharField(max_length=4, blank=True, editable=False)
    scopes = models.JSONField(default=usual_scopes, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name


class RememberedCall(models.Model):
    """The answer to a call that had an Idempotency-Key."""

    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+", db_index=False)
    idempotency_key = models.CharField(max_length=255)
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    response = models.TextField(blank=True)
    created_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()
        constraints = (models.UniqueConstraint(fields=["key", "idempotency_key"], name="one_call_per_idempotency_key"),)

    def __str__(self) -> str:
        return self.idempotency_key


def create_key(name: str, scopes: Iterable[str] = ()) -> str:
    key = f"sd_{secrets.token_urlsafe(32)}"
    ApiKey.objects.create(name=name, digest=_digest(key), ends_in=key[-4:], scopes=sorted({*scopes}) or usual_scopes())
    return key


def find_key(key: str) -> ApiKey | None:
    return ApiKey.objects.filter(digest=_digest(key), revoked_at=None).first()


def revoke(keys: QuerySet[ApiKey], now: datetime) -> int:
    return keys.filter(revoked_at=None).update(revoked_at=now)


def _digest(key: str) -> str:
    # A key is long and random, so it needs no slow hash.
    return hashlib.sha256(key.encode()).hexdigest()
