from itertools import count

import pytest

from approvals.models import Errand
from tests.approvals.conftest import payout_held_back  # noqa: F401
from tests.servers import eventually
from tests.stripe import fake


@pytest.fixture
def stripe(settings):
    with fake.serving() as served:
        settings.STRIPE_URL, settings.STRIPE_KEY = served.url, fake.WRITE_KEY
        settings.STRIPE_WEBHOOK_SECRETS, settings.PAYOUT_GATEWAY = ["whsec_replaced", fake.WEBHOOK_SECRET], "stripe"
        yield served


@pytest.fixture
def ticket(stripe, shop, write):
    """A refund of $15.50, of a charge at Stripe, that waits for approval."""
    stripe.mirror(shop.order().load())
    ticket = write("Please refund the tuner")
    assert ticket.pending == [("ch_5001", 1550)]
    return ticket


@pytest.fixture
def webhook(stripe, desk, client):
    """Send an event about this object, and wait until the worker has acted on it."""
    numbers = count()

    def send(stripe_object, event_id=None):
        body, headers = fake.signed_event(event_id or f"evt_{next(numbers)}", stripe_object)
        assert client.post("/webhooks/stripe", body, "application/json", headers=headers).status_code == 200
        eventually(lambda: not Errand.objects.exclude(due_at=None).exists())

    return send
