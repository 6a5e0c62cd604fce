from django.db import models


class Tally(models.Model):
    """How often one thing has been done in one window of time."""

    key = models.CharField(primary_key=True, max_length=64)  # A digest, so that no address is kept.
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
