"""Stripe's SDK, set up so that it never repeats a write by itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import stripe
from django.conf import settings

from approvals.gateways.base import Unavailable

Object = dict[str, Any]
PAGE = 100
READ: stripe.RequestOptions = {"max_network_retries": 2}
stripe.enable_telemetry = False


def api() -> Any:
    if not settings.STRIPE_KEY:
        raise Unavailable("SEAMDESK_STRIPE_KEY is not set for this process.")
    return _client(settings.STRIPE_KEY, settings.STRIPE_URL, settings.STRIPE_TIMEOUT).v1


@cache
def _client(key: str, url: str, timeout: float) -> stripe.StripeClient:
    http = stripe.RequestsClient(timeout=timeout)
    return stripe.StripeClient(key, base_addresses={"api": url}, max_network_retries=0, http_client=http)


@contextmanager
def calling_stripe() -> Iterator[None]:
    """Turns the SDK's errors into one whose message is fit for staff."""
    try:
        yield
    except stripe.AuthenticationError as error:  # Its own message quotes part of the key.
        raise Unavailable("Stripe does not accept SEAMDESK_STRIPE_KEY.") from error
    except stripe.PermissionError as error:
        raise Unavailable("SEAMDESK_STRIPE_KEY lacks a permission that this needs.") from error
    except stripe.APIConnectionError as error:
        raise Unavailable("Stripe did not answer.") from error
    except stripe.StripeError as error:
        raise Unavailable(f"Stripe answered with {error.http_status} {error.code or type(error).__name__}.") from error


def retrieve(resource: str, object_id: str) -> Object | None:
    """None if Stripe has no such object."""
    with calling_stripe():
        try:
            found: Object = getattr(api(), resource).retrieve(object_id, options=READ).to_dict()
        except stripe.InvalidRequestError as error:
            if error.code == "resource_missing":
                return None
            raise
    return found


def pages(resource: str, after: str = "", **params: object) -> Iterator[list[Object]]:
    """Newest first, from the object after `after`."""
    while True:
        with calling_stripe():
            cursor = {"starting_after": after} if after else {}
            page = getattr(api(), resource).list({"limit": PAGE, **cursor, **params}, READ).to_dict()
        if page["data"]:
            yield page["data"]
        if not page["has_more"]:
            return
        after = page["data"][-1]["id"]


def every(resource: str, **params: Any) -> Iterator[Object]:
    return (found for page in pages(resource, **params) for found in page)
