"""Filling the demo's database, once."""

from datetime import datetime

from django.conf import settings
from django.db import transaction

from ledger.importing import import_ledger
from support.demo.shop import STORIES, shop_ledger
from support.environment import kept_secret
from support.operations.staff import GROUPS, create_staff
from support.tickets.intake import open_ticket
from support.tickets.models import Message, Ticket

STAFF_EMAIL = "staff@example.com"


def staff_password() -> str:
    """Kept beside the demo's data, so that each start can print it."""
    return kept_secret(settings.HOME / "staff_password", length=12)


@transaction.atomic
def stock_the_shop(now: datetime) -> list[Ticket]:
    """Returns the tickets opened: one for each story on the first start, and none after it."""
    if not create_staff(STAFF_EMAIL, list(GROUPS), staff_password()):
        return []
    ledger = shop_ledger(now)
    import_ledger([ledger])
    # The last customers write these, which leaves the first ones fresh for the visitor.
    return [
        open_ticket(customer_email=customer.email, body=story.message, channel=Message.Channel.PORTAL, now=now)
        for customer, story in zip(ledger.customers[-len(STORIES) :], STORIES, strict=True)
    ]
