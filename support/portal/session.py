"""Which address a browser has proved that it can read mail for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.cache import add_never_cache_headers

from ledger.models import Customer
from ledger.queries import customer_with_email
from support.tickets.models import Ticket, of_the_address

SESSION_KEY = "address"


@dataclass(frozen=True)
class Viewer:
    """A session holds an address and no account, so it loses an account whose address changes."""

    address: str

    @cached_property
    def customer(self) -> Customer | None:
        return customer_with_email(self.address)

    @property
    def tickets(self) -> QuerySet[Ticket]:
        return Ticket.objects.filter(of_the_address(self.address))


def sign_in(request: HttpRequest, who: Customer | str) -> None:
    request.session.cycle_key()
    request.session[SESSION_KEY] = who if isinstance(who, str) else who.email


def sign_out(request: HttpRequest) -> None:
    """Staff who try the portal stay signed in to the admin."""
    if request.session.pop(SESSION_KEY, None):
        request.session.cycle_key()


def viewer_of(request: HttpRequest) -> Viewer | None:
    address = request.session.get(SESSION_KEY)
    return Viewer(address) if address else None


def customer_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass the `Viewer` to the view, after the request."""

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if viewer := viewer_of(request):
            response = view(request, viewer, **kwargs)
        else:
            back = {"ticket": kwargs["ticket_id"]} if "ticket_id" in kwargs else None
            response = redirect(reverse("portal:sign_in", query=back))
        add_never_cache_headers(response)
        return response

    return guarded
