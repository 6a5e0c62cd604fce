"""The staff's view of tickets: the thread, what triage handed over, and a reply box."""

from typing import Any, cast
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone

from approvals.states import Refused
from handoffs.contracts import Summary
from handoffs.pages import PageAdmin, badge
from support.tickets import corrections, staff_actions
from support.tickets.intake import BadMessage
from support.tickets.models import INTENT_CHOICES, Message, Ticket
from support.tickets.proposing import ProposalForm, choices_for


@admin.register(Ticket)
class TicketAdmin(PageAdmin[Ticket]):
    list_title = "Tickets"
    page_template = "admin/tickets/ticket.html"
    list_display = ("__str__", "customer_email", "standing", "created_at")
    list_filter = ("status",)
    search_fields = ("customer_email", "subject")
    ordering = ("-created_at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Ticket]:
        return (
            super()
            .get_queryset(request)
            .prefetch_related(Prefetch("messages", Message.objects.select_related("staff", "correction__staff")))
        )

    @admin.display(description="Status", ordering="status")
    def standing(self, ticket: Ticket) -> str:
        return badge(ticket.status)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<uuid:ticket_id>/propose/", guarded(self.propose), name="tickets_ticket_propose"),
            path("<uuid:ticket_id>/correct/<int:message_id>/", guarded(self.correct), name="tickets_ticket_correct"),
            *super().get_urls(),
        ]

    def propose(self, request: HttpRequest, ticket_id: UUID) -> HttpResponse:
        if not request.user.has_perms(["tickets.view_ticket", "approvals.propose_refund"]):
            raise PermissionDenied
        ticket = get_object_or_404(Ticket, id=ticket_id)
        if request.method == "POST":
            try:
                approval = ProposalForm(request.POST).propose(ticket, cast(User, request.user))
            except Refused as refusal:
                messages.error(request, f"Nothing was proposed. {refusal}")
            else:
                messages.success(request, f"{approval} waits for approval.")
                return redirect("admin:tickets_ticket_change", ticket.id)
        context = choices_for(ticket, request.GET.get("charge", "")) | {"ticket": ticket, "typed": request.POST}
        return self.render(request, "admin/tickets/propose.html", f"Propose a refund for {ticket.customer}", context)

    def page_context(self, request: HttpRequest, ticket: Ticket) -> dict[str, Any]:
        return {
            "ticket": ticket,
            "thread": corrections.thread_with_readings(ticket),
            "intents": INTENT_CHOICES,
            "badge": badge(ticket.status),
            "last_message": max(message.id for message in ticket.messages.all()),
            "summaries": [
                Summary.model_validate(handoff.brief) for handoff in ticket.handoffs.filter(receiver="staff")
            ],
            "approvals": [(approval, badge(approval.standing)) for approval in ticket.approvals],
            "draft": request.POST.get("body", ""),
        }

    def correct(self, request: HttpRequest, ticket_id: UUID, message_id: int) -> HttpResponse:
        if not request.user.has_perms(["tickets.view_ticket", "tickets.answer_ticket"]):
            raise PermissionDenied
        message = get_object_or_404(Message, id=message_id, ticket_id=ticket_id, author=Message.Author.CUSTOMER)
        if request.method == "POST":  # Signing in again leads here with a GET.
            intent = request.POST.get("intent", "")
            try:
                corrections.correct(message, intent, cast(User, request.user), timezone.now())
            except corrections.NoSuchIntent:
                messages.error(request, "Nothing was saved. Choose the message's main request.")
            else:
                done = "Saved for the reader's next training." if intent else "The correction is removed."
                messages.success(request, f"{done} The ticket itself has not changed.")
        return redirect("admin:tickets_ticket_change", ticket_id)

    def act(self, request: HttpRequest, ticket: Ticket) -> HttpResponse:
        actor, body, seen = cast(User, request.user), request.POST.get("body", ""), request.POST.get("seen", "")
        resolving = "resolve" in request.POST
        try:
            with transaction.atomic():
                if body.strip() or not resolving:
                    staff_actions.reply(ticket, actor=actor, body=body, now=timezone.now())
                if resolving:
                    staff_actions.resolve(
                        ticket, actor=actor, last_seen_message=int(seen) if seen.isdecimal() else 0, now=timezone.now()
                    )
        except BadMessage as error:
            messages.error(request, f"Nothing was sent. The reply {error.problem}")
        except staff_actions.CustomerWroteAgain:
            messages.error(request, "Nothing was sent. The customer has written again: read that first.")
        else:
            messages.success(
                request, "Resolved." if resolving else "Sent. Triage stays silent until you resolve the ticket."
            )
            return redirect(request.path)
        return self.page(request, self.get_queryset(request).get(id=ticket.id))
