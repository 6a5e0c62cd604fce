from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from support.webhooks.delivering import send_again
from support.webhooks.destinations import NotAllowed, destination_of
from support.webhooks.models import Delivery, Endpoint, Event


class EndpointForm(forms.ModelForm[Endpoint]):
    events = forms.MultipleChoiceField(choices=Event.choices, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Endpoint
        fields = ("url", "events", "is_active")

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            if "url" in self.changed_data:
                destination_of(url)
        except NotAllowed as refusal:
            raise forms.ValidationError(str(refusal)) from None
        except OSError:
            raise forms.ValidationError("No host has that name.") from None
        return url


@admin.register(Endpoint)
class EndpointAdmin(admin.ModelAdmin[Endpoint]):
    form = EndpointForm
    list_display = ("url", "is_active")

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"events": Event.values}

    def get_readonly_fields(self, request: HttpRequest, obj: Endpoint | None = None) -> tuple[str, ...]:
        return ("secret",) if obj and self.has_change_permission(request, obj) else ()


@admin.register(Delivery)
class DeliveryAdmin(admin.ModelAdmin[Delivery]):
    list_display = ("event", "endpoint", "state", "attempts", "problem", "created_at", "due_at")
    list_filter = ("state", "event")
    readonly_fields = fields = (*list_display, "body")
    ordering = ("-created_at",)
    actions = ("deliver_again",)
    show_full_result_count = False

    @admin.action(description="Send the selected deliveries again", permissions=["change"])
    def deliver_again(self, request: HttpRequest, deliveries: QuerySet[Delivery]) -> None:
        self.message_user(request, f"Back in the queue: {send_again(deliveries, timezone.now())}.")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
