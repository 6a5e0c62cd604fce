import hashlib
import secrets

from django.db import models


class ApiKey(models.Model):
    """Its holder vouches for the customers whom it writes for. Only a digest is stored."""

    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name


def create_key(name: str) -> str:
    key = f"sd_{secrets.token_urlsafe(32)}"
    ApiKey.objects.create(name=name, digest=_digest(key))
    return key


def find_key(key: str) -> ApiKey | None:
    return ApiKey.objects.filter(digest=_digest(key)).first()


def _digest(key: str) -> str:
    # A key is long and random, so it needs no slow hash.
    return hashlib.sha256(key.encode()).hexdigest()
