"""A base for admin pages that show a row and never edit it through a form."""

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html

from handoffs.conf import config

M = TypeVar("M", bound=Model)
if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin
else:

    class ModelAdmin(admin.ModelAdmin, Generic[M]):
        """Django's own takes a type argument only in its stubs."""


class PageAdmin(ModelAdmin[M]):
    list_title: str
    page_template: str
    actions = None
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    class Media:
        css = {"all": ["handoffs/admin.css", "handoffs/log.css"]}  # noqa: RUF012

    def page_context(self, request: HttpRequest, row: M, /) -> dict[str, Any]:
        raise NotImplementedError

    def act(self, request: HttpRequest, row: M, /) -> HttpResponse:
        """Handle a POST from the row's page. It must check its own permission."""
        raise PermissionDenied

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.list_title} | (extra_context or {}))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        row = self.get_object(request, unquote(object_id))
        if row is None:
            raise Http404
        return self.act(request, row) if request.method == "POST" else self.page(request, row)

    def page(self, request: HttpRequest, row: M) -> HttpResponse:
        return self.render(request, self.page_template, str(row), self.page_context(request, row))

    def render(self, request: HttpRequest, template: str, title: str, context: dict[str, Any]) -> HttpResponse:
        frame = {"title": title, "opts": self.opts, "media": self.media}
        return TemplateResponse(request, template, self.admin_site.each_context(request) | frame | context)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False


def badge(state: str, label: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', state.replace(" ", "_"), label or state.replace("_", " "))


def subject_url(key: str) -> str:
    return reverse(config().subject_url_name, args=[key]) if config().subject_url_name else ""
