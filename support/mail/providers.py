"""A mail provider's webhooks, through Anymail: mail that came in, and news of mail that went out."""

import json
from typing import Any

from anymail.exceptions import AnymailWebhookValidationFailure
from anymail.signals import inbound, tracking
from django.conf import settings
from django.dispatch import receiver
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.urls import resolve
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from support.mail.bounces import mark_bounced
from support.mail.receiving import store_mail
from support.mail.threads import mails_named_by

UNDELIVERED = ("bounced", "rejected", "failed")


@csrf_exempt
def provider_webhook(request: HttpRequest, kind: str) -> HttpResponse:
    """Without a secret, Anymail would take mail from anyone, so these addresses then do not exist."""
    if not (settings.MAIL_PROVIDER and settings.ANYMAIL.get("WEBHOOK_SECRET")):
        raise Http404
    view = resolve(f"/{settings.MAIL_PROVIDER}/{kind}/", "anymail.urls").func
    try:
        response: HttpResponse = view(request)
    except AnymailWebhookValidationFailure:
        return HttpResponse(status=401, headers={"WWW-Authenticate": 'Basic realm="Seamdesk"'})
    except (json.JSONDecodeError, UnicodeDecodeError):
        return HttpResponseBadRequest("The body is not JSON in UTF-8.")
    return response


@receiver(inbound)
def store_inbound(event: Any, **kwargs: Any) -> None:
    """An error here becomes a 500, so the provider sends the mail again."""
    if (message := event.message) is not None:
        raw = message.as_bytes(policy=message.policy.clone(refold_source="none", utf8=True))
        store_mail(raw, timezone.now(), envelope_to=message.envelope_recipient or "")


@receiver(tracking)
def note_bounce(event: Any, **kwargs: Any) -> None:
    if event.event_type in UNDELIVERED and event.message_id:
        reason = event.mta_response or event.description or event.reject_reason or event.event_type
        mark_bounced(mails_named_by([str(event.message_id)]), str(reason), timezone.now())
