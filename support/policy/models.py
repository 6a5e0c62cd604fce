from django.conf import settings
from django.db import models

from agents.refunds.contracts import Policy


class Version(models.Model):
    """It is never changed, as runs and approvals name it."""

    number = models.PositiveIntegerField(primary_key=True)
    rules = models.JSONField()  # The fields of a `Policy`, but for its version.
    wording = models.JSONField(default=dict)  # Only the phrases that differ from the standard ones.
    note = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "policy version"
        default_permissions = ("view",)
        permissions = (("edit_policy", "Can save a version of the policy, and make one live"),)

    def __str__(self) -> str:
        return f"Version {self.number}"

    @property
    def policy(self) -> Policy:
        return Policy(version=self.number, **self.rules)


class Release(models.Model):
    """Each time that a version was made live. The latest holds."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="releases")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Version {self.version_id} from {self.at}"
