"""Which customer a browser has proved itself to be."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from ledger.models import Customer

SESSION_KEY = "customer_id"


def sign_in(request: HttpRequest, customer: Customer) -> None:
    request.session.cycle_key()
    request.session[SESSION_KEY] = customer.id


def customer_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass the signed-in customer to the view, after the request."""

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        customer = Customer.objects.filter(id=request.session.get(SESSION_KEY)).first()
        return view(request, customer, **kwargs) if customer else redirect("sign_in")

    return guarded
