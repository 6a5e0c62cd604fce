from collections import defaultdict

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from ledger.models import Customer
from support.demo.shop import Story, story_of
from support.portal.session import sign_in


def pick_a_customer(request: HttpRequest) -> HttpResponse:
    """Sign in as anyone, with no proof. That is why the demo never shares a database."""
    if request.method == "POST":
        customer = get_object_or_404(Customer, id=request.POST.get("customer"))
        sign_in(request, customer)
        story = None if customer.tickets.exists() else story_of(customer.id)
        return redirect(reverse("portal:home", query={"draft": story.message} if story else None))
    cast: dict[Story | None, list[Customer]] = defaultdict(list)
    for customer in Customer.objects.annotate(ticket_count=Count("tickets")).order_by("id"):
        cast[story_of(customer.id)].append(customer)
    return render(request, "demo/pick.html", {"cast": cast.items()})
