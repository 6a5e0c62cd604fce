"""The pages that need no sign-in. None behaves differently for an address that has an account."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from ledger.models import email_key
from support.guards.rates import client_of
from support.mail import links
from support.mail.letters import mail_a_sign_in_link
from support.portal import forms
from support.portal.pages import page
from support.portal.session import Viewer, sign_in, sign_out, viewer_of
from support.tickets import intake
from support.tickets.models import Message, Ticket


def ask_for_a_link(request: HttpRequest) -> HttpResponse:
    form, now = forms.AddressForm(request.POST if request.method == "POST" else None), timezone.now()
    if form.is_valid():
        address = form.cleaned_data["email"]
        if form.spend(
            now, (forms.LINKS_FROM_A_CLIENT, client_of(request)), (forms.LINKS_TO_AN_ADDRESS, email_key(address))
        ):
            viewer = Viewer(address)
            on_file = viewer.customer.email if viewer.customer else address
            mail_a_sign_in_link(on_file, _ticket_of(viewer, request.GET.get("ticket", "")), now)
            return redirect("portal:check_your_email")
    return page(request, "sign_in", form)


def write_as_a_visitor(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("portal:home") if viewer_of(request) else page(request, "write", forms.VisitorForm())
    form, now = forms.VisitorForm(request.POST, request.FILES), timezone.now()

    def store(body: str, extras: intake.Extras) -> None:
        intake.open_ticket(customer_email=address, body=body, channel=Message.Channel.FORM, now=now, extras=extras)

    if form.is_valid():
        address = form.cleaned_data["email"]
        rates = (forms.VISITS_FROM_A_CLIENT, client_of(request)), (forms.VISITS_AS_AN_ADDRESS, email_key(address))
        if form.spend(now, *rates) and form.send(address, store):
            return redirect(reverse("portal:check_your_email", query={"written": 1}))
    return page(request, "write", form)


def check_your_email(request: HttpRequest) -> HttpResponse:
    return page(request, "check_your_email", has_written="written" in request.GET, minutes=links.SIGN_IN_MINUTES)


@never_cache
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the link up, as mail scanners open every link that they see."""
    link = links.find_link(token, now := timezone.now())
    if link and request.method != "POST":
        return page(request, "link", link=link)
    with transaction.atomic():
        if not (link and links.use_up(link)):
            response = page(request, "link_expired")
            response.status_code = 410
            return response
        if link.message and "confirm" in request.POST:
            intake.confirm(link.message, now)
            messages.success(request, "Thank you. Your message is confirmed.")
    sign_in(request, link.address)
    return redirect("portal:ticket", link.ticket_id) if link.ticket_id else redirect("portal:home")


@require_POST
def leave(request: HttpRequest) -> HttpResponse:
    sign_out(request)
    messages.success(request, "You are signed out.")
    return redirect("portal:sign_in")


def _ticket_of(viewer: Viewer, ticket_id: str) -> Ticket | None:
    try:
        return viewer.tickets.filter(id=UUID(ticket_id)).first()
    except ValueError:
        return None
