"""Read-only pages for the records that claims cite."""

from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from ledger.models import Charge, Order, Refund, Subscription


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class RefundInline(ReadOnly, admin.TabularInline[Refund, Charge]):
    model = Refund
    fields = ("amount_minor", "status", "created_at", "items")

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.has_perm("ledger.view_charge")


@admin.register(Charge, Order, Subscription)
class RecordAdmin(ReadOnly, admin.ModelAdmin[Any]):
    list_display = ("id", "customer", "status")
    search_fields = ("=id", "=customer__email_key")
    show_full_result_count = False

    def get_inlines(self, request: HttpRequest, obj: Any) -> list[Any]:
        return [RefundInline] if self.model is Charge else []
