from django.contrib import admin
from django.http import HttpRequest

from support.api.models import ApiKey


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin[ApiKey]):
    """For revoking a key, by deleting it. Keys are made on the command line."""

    list_display = ("name", "created_at")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
