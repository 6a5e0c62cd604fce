"""Stripe's webhooks. An event is trusted for one thing only: which record to read again."""

import json

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from approvals.errands import add_errand

TOLERANCE_SECONDS = 300
ID = r"^[\w.-]{1,200}$"


class Subject(BaseModel):
    object: str
    id: str | None = Field(None, pattern=ID)
    charge: str | None = Field(None, pattern=ID)


class Data(BaseModel):
    object: dict[str, object]


class Event(BaseModel):
    id: str = Field(pattern=ID)
    data: Data


@csrf_exempt
@require_POST
def stripe_webhook(request: HttpRequest) -> HttpResponse:
    if not _is_signed(request.body, request.headers.get("Stripe-Signature", "")):
        return JsonResponse({"error": "The signature is missing, wrong or too old."}, status=400)
    try:
        event = Event.model_validate(json.loads(request.body))
        kind = event.data.object.get("object")
        if kind in ("charge", "subscription", "customer", "refund", "dispute"):
            subject = Subject.model_validate(event.data.object)
            kind, record = ("charge", subject.charge) if kind in ("refund", "dispute") else (subject.object, subject.id)
            if record:
                add_errand(event.id, kind, record, timezone.now())
    except (ValueError, ValidationError):
        return JsonResponse({"error": "This is not a Stripe event with a snapshot payload."}, status=400)
    return JsonResponse({"received": True})


def _is_signed(body: bytes, header: str) -> bool:
    """Several secrets may be set while one is being replaced. With none, nothing is signed."""
    import stripe

    for secret in settings.STRIPE_WEBHOOK_SECRETS:
        try:
            return bool(stripe.WebhookSignature.verify_header(body, header, secret, TOLERANCE_SECONDS))
        except (stripe.SignatureVerificationError, ValueError):
            continue
    return False
