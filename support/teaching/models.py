from django.db import models


class Training(models.Model):
    """What the reader has been taught. There is one row at most, and every worker follows it."""

    at = models.DateTimeField()
    lessons = models.JSONField(default=list)  # Each is [text, intent or null, whether it came from a file].
    layer = models.BinaryField()  # A NumPy archive.
    embedder = models.CharField(max_length=64, blank=True)  # The layer fits no other.

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Training {self.id}"
