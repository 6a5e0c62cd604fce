"""A signed-in customer's pages. Each reaches tickets only through `Viewer.tickets`."""

import hashlib
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from ledger.models import email_key
from support.portal import buttons, forms
from support.portal.pages import page
from support.portal.progress import progress_on
from support.portal.session import Viewer, customer_required
from support.tickets import intake
from support.tickets.accounts import purchase_named, recent_payments
from support.tickets.attachments import download
from support.tickets.models import Attachment, Message, Ticket

TICKETS_ON_A_PAGE = 20
PORTAL = Message.Channel.PORTAL


@customer_required
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = forms.TicketForm(*_typed(request), initial={"body": request.GET.get("draft", "")})
    if viewer.customer:
        form.offer_purchases_of(viewer.customer.id)

    def store(body: str, extras: intake.Extras) -> None:
        now, about = timezone.now(), form.purchase
        intake.open_ticket(
            customer_email=viewer.address, body=body, channel=PORTAL, now=now, extras=extras, about=about
        )

    if _may_send(form, viewer) and (message := form.send(viewer.address, store)):
        return _to_the_thread(message.ticket_id)
    tickets = Paginator(viewer.tickets.prefetch_related("messages").order_by("-created_at"), TICKETS_ON_A_PAGE)
    payments = recent_payments(viewer.customer.id) if viewer.customer else []
    return page(request, "home", form, tickets=tickets.get_page(request.GET.get("page")), payments=payments)


@customer_required
def conversation(request: HttpRequest, viewer: Viewer, ticket_id: UUID) -> HttpResponse:
    ticket, form = get_object_or_404(viewer.tickets, id=ticket_id), forms.MessageForm(*_typed(request))

    def store(body: str, extras: intake.Extras) -> None:
        intake.add_message(ticket, body=body, channel=PORTAL, now=timezone.now(), extras=extras)

    if _may_send(form, viewer) and form.send(viewer.address, store):
        return _to_the_thread(ticket.id)
    return page(request, "ticket", form, about=purchase_named(ticket), **_thread(ticket))


@customer_required
def thread(request: HttpRequest, viewer: Viewer, ticket_id: UUID) -> HttpResponse:
    """The part of the ticket's page that its script keeps fresh."""
    ticket = get_object_or_404(viewer.tickets, id=ticket_id)
    if request.GET.get("shown") == _version(ticket):
        return HttpResponse(status=204)
    return render(request, "portal/thread.html", _thread(ticket))


@customer_required
def click(request: HttpRequest, viewer: Viewer, ticket_id: UUID) -> HttpResponse:
    ticket, pressed, now = get_object_or_404(viewer.tickets, id=ticket_id), request.POST, timezone.now()
    if "helped" in pressed:
        buttons.say_whether_it_helped(ticket, pressed["helped"] == "yes")
    elif "person" in pressed:
        buttons.ask_for_a_person(ticket, now)
    elif "answer" in pressed and not buttons.answer(ticket, str(pressed["answer"]), now):
        messages.info(request, "That question has been answered, or has changed. This is how things stand now.")
    elif "confirm" in pressed:
        for message in ticket.messages.filter(held=True):
            if str(message.id) == pressed["confirm"]:
                intake.confirm(message, now)
    return _to_the_thread(ticket.id)


@customer_required
def attachment(request: HttpRequest, viewer: Viewer, ticket_id: UUID, attachment_id: UUID) -> HttpResponse:
    """A file from an unconfirmed message may be a stranger's, and must not reach the customer as ours."""
    ticket = get_object_or_404(viewer.tickets, id=ticket_id)
    return download(get_object_or_404(Attachment, id=attachment_id, message__ticket=ticket, message__held=False))


def _typed(request: HttpRequest) -> tuple[Any, Any]:
    return (request.POST, request.FILES) if request.method == "POST" else (None, None)


def _may_send(form: forms.MessageForm, viewer: Viewer) -> bool:
    return form.is_valid() and form.spend(timezone.now(), (forms.MESSAGES_OF_A_CUSTOMER, email_key(viewer.address)))


def _to_the_thread(ticket_id: UUID) -> HttpResponse:
    return redirect(reverse("portal:ticket", args=[ticket_id], query={"sent": 1}, fragment="latest"))


def _thread(ticket: Ticket) -> dict[str, Any]:
    return {
        "version": _version(ticket),  # First: it may be older than what is shown, and must never be newer.
        "ticket": ticket,
        "thread": ticket.messages.prefetch_related("attachments"),
        "answers": buttons.answers_on(ticket),
        "progress": progress_on(ticket),
        "may_ask_for_a_person": buttons.may_ask_for_a_person(ticket),
    }


def _version(ticket: Ticket) -> str:
    state = [ticket.status, ticket.helped, ticket.abandoned, buttons.may_ask_for_a_person(ticket)]
    rows = [*ticket.messages.values_list("id", "held"), *ticket.approvals.values_list("state", "payout")]
    return hashlib.sha256(repr([state, rows]).encode()).hexdigest()[:16]
