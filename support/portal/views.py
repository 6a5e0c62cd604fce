from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from ledger.models import Customer
from ledger.money import format_money
from ledger.queries import read_account
from support.portal.session import customer_required
from support.tickets import intake
from support.tickets.models import Message, Ticket

RECENT_PAYMENTS = 6


@customer_required
def home(request: HttpRequest, customer: Customer) -> HttpResponse:
    problem = ""
    if request.method == "POST":
        try:
            ticket = intake.open_ticket(customer_email=customer.email, **_message(request))
            return redirect("portal:ticket", ticket.id)
        except intake.BadMessage as error:
            problem = error.problem
    tickets = customer.tickets.prefetch_related("messages").order_by("-created_at")
    return _page(request, "portal/home.html", problem, customer=customer, tickets=tickets, payments=_payments(customer))


@customer_required
def conversation(request: HttpRequest, customer: Customer, ticket_id: UUID) -> HttpResponse:
    ticket, problem = get_object_or_404(Ticket, id=ticket_id, customer=customer), ""
    if request.method == "POST":
        try:
            intake.add_message(ticket, **_message(request))
            return redirect(request.path)
        except intake.BadMessage as error:
            problem = error.problem
    return _page(request, "portal/ticket.html", problem, customer=customer, ticket=ticket)


@never_cache
@customer_required
def thread(request: HttpRequest, customer: Customer, ticket_id: UUID) -> HttpResponse:
    """The part of the ticket's page that its script keeps fresh."""
    return render(request, "portal/thread.html", {"ticket": get_object_or_404(Ticket, id=ticket_id, customer=customer)})


def _message(request: HttpRequest) -> dict[str, Any]:
    return {"body": request.POST.get("body", ""), "channel": Message.Channel.PORTAL, "now": timezone.now()}


def _page(request: HttpRequest, template: str, problem: str, **context: Any) -> HttpResponse:
    draft = request.POST.get("body") or request.GET.get("draft", "")
    return render(request, template, context | {"problem": problem, "draft": draft}, status=400 if problem else 200)


def _payments(customer: Customer) -> list[dict[str, Any]]:
    account = read_account(customer.id)
    return [
        {
            "charge": charge,
            "amount": format_money(charge.amount_minor, charge.currency),
            "order": account.orders.get(charge.order or ""),
            "plan": account.subscriptions.get(charge.subscription or ""),
            "refunds": [(format_money(g.amount_minor, charge.currency), g.status) for g in charge.givebacks],
        }
        for charge in list(account.charges.values())[::-1][:RECENT_PAYMENTS]
    ]
