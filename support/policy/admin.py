from datetime import timedelta
from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils import timezone

from support.policy import versions
from support.policy.backtesting import backtest
from support.policy.forms import PolicyForm
from support.policy.models import Version
from support.policy.preview import preview_of
from support.tickets.inbox.base import InboxPageAdmin

PERIODS = (30, 90, 365)
CHANGES_SHOWN = 200


@admin.register(Version)
class VersionAdmin(InboxPageAdmin[Version]):
    """Its pages are all its own, as the standard version has no row."""

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("", guarded(self.listing), name="policy_version_changelist"),
            path("<int:number>/", guarded(self.one), name="policy_version_change"),
            path("<int:number>/edit/", guarded(self.edit), name="policy_version_edit"),
            path("<int:number>/backtest/", guarded(self.backtest), name="policy_version_backtest"),
        ]

    def listing(self, request: HttpRequest) -> HttpResponse:
        self._require_to_view(request)
        return self._show(request, "list", "Refund policy", versions=versions.all_versions())

    def one(self, request: HttpRequest, number: int) -> HttpResponse:
        version, now = self._version(request, number), timezone.now()
        if request.method == "POST":
            versions.make_live(version, actor=cast(User, request.user), now=now)
            messages.success(request, f"{version} is live. Approvals that already wait keep their own version.")
            return redirect(request.path)
        preview = preview_of(version, versions.live_at(now), now)
        return self._show(request, "version", str(version), version=version, preview=preview)

    def edit(self, request: HttpRequest, number: int) -> HttpResponse:
        based_on, now = self._version(request, number), timezone.now()
        if not request.user.has_perm("policy.edit_policy"):
            raise PermissionDenied
        form = PolicyForm(request.POST or None, based_on)
        if form.is_valid() and "save" in request.POST:
            saved = versions.save_version(form.version(), actor=cast(User, request.user), now=now)
            messages.success(request, f"{saved} is saved. It does nothing until you make it live.")
            return redirect("admin:policy_version_change", saved.number)
        preview = preview_of(form.version() if form.is_valid() else based_on, versions.live_at(now), now)
        return self._show(request, "edit", f"A new version, from version {number}", form=form, preview=preview)

    def backtest(self, request: HttpRequest, number: int) -> HttpResponse:
        version, now = self._version(request, number), timezone.now()
        days = {str(period): period for period in PERIODS}.get(request.GET.get("days", ""), 90)
        result = backtest(version.policy, versions.live_at(now).policy, now - timedelta(days=days))
        shown = {"version": version, "days": days, "periods": PERIODS, "changes": result.changes[::-1][:CHANGES_SHOWN]}
        return self._show(request, "backtest", f"Past requests under version {number}", result=result, **shown)

    def _version(self, request: HttpRequest, number: int) -> Version:
        self._require_to_view(request)
        if (version := versions.numbered(number)) is None:
            raise Http404
        return version

    def _require_to_view(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied

    def _show(self, request: HttpRequest, page: str, title: str, **context: Any) -> HttpResponse:
        context["live"] = versions.live_at(timezone.now())
        return self.render(request, f"admin/policy/{page}.html", title, context)
