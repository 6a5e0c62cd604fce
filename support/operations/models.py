from django.db import models


class Pulse(models.Model):
    """When a worker for this queue was last known to be running."""

    queue = models.CharField(primary_key=True, max_length=32)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.queue
