"""The handoff log."""

import json
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from handoffs.models import Handoff
from handoffs.pages import PageAdmin, badge, subject_url


class ReceiverFilter(admin.AllValuesFieldListFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = "receiver"  # The field is labelled "to", which would give "By to".


@admin.register(Handoff)
class HandoffAdmin(PageAdmin[Handoff]):
    list_title = "Handoff log"
    page_template = "admin/handoffs/handoff.html"
    list_display = ("created_at", "of_run", "hop", "sender", "receiver", "reason", "result")
    list_display_links = ("reason",)
    list_filter = (("receiver", ReceiverFilter), "outcome", "created_at")
    search_fields = ("run__subject__key",)
    search_help_text = "A run's id, or its subject's."
    ordering = ("-id",)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Handoff], search_term: str
    ) -> tuple[QuerySet[Handoff], bool]:
        matches = Q(run__subject_id=search_term.strip())
        with suppress(ValueError):
            matches |= Q(run_id=UUID(search_term.strip()))
        return queryset.filter(matches) if search_term else queryset, False

    @admin.display(description="Run")
    def of_run(self, handoff: Handoff) -> str:
        return format_html('<a href="?q={}"><code>{}</code></a>', handoff.run_id, str(handoff.run_id)[:8])

    @admin.display(description="Outcome", ordering="outcome")
    def result(self, handoff: Handoff) -> str:
        return badge(handoff.outcome)

    def page_context(self, request: HttpRequest, handoff: Handoff) -> dict[str, Any]:
        return {
            "handoff": handoff,
            "badge": badge(handoff.outcome),
            "hops": handoff.run.handoffs.order_by("hop").defer("brief", "finding"),
            "subject_url": subject_url(handoff.run.subject_id),
            "brief": json.dumps(handoff.brief, indent=2, ensure_ascii=False),
            "finding": handoff.finding and json.dumps(handoff.finding, indent=2, ensure_ascii=False),
        }
