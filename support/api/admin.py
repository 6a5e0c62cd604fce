from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from support.api.models import ApiKey, revoke


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin[ApiKey]):
    """For revoking keys. They are made on the command line."""

    list_display = ("name", "ends_in", "may", "created_at", "revoked_at")
    readonly_fields = list_display[1:]
    actions = ("revoke_keys",)

    def may(self, key: ApiKey) -> str:
        return ", ".join(key.scopes)

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke_keys(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"Revoked: {revoke(keys, timezone.now())}.")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
