"""A mail provider's webhooks, through Anymail: mail that came in, and news of mail that went out."""

import json
from contextlib import suppress
from typing import Any

from anymail.exceptions import AnymailAPIError, AnymailWebhookValidationFailure
from anymail.signals import inbound, tracking
from anymail.utils import get_request_basic_auth
from botocore.exceptions import BotoCoreError
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, transaction
from django.dispatch import receiver
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.urls import resolve
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt

from support.mail.bounces import mark_bounced
from support.mail.receiving import set_aside, store_mail
from support.mail.threads import mails_named_by

MAY_PASS = (OSError, DatabaseError, ImproperlyConfigured, AnymailAPIError, BotoCoreError)
NO_RETURN_PATH = {"Name": "Return-Path", "Value": "<>"}
CHALLENGE = {"WWW-Authenticate": 'Basic realm="Seamdesk"'}
UNDELIVERED = ("bounced", "rejected", "failed")


@csrf_exempt
def provider_webhook(request: HttpRequest, kind: str) -> HttpResponse:
    """Without a secret, Anymail would take mail from anyone, so these addresses then do not exist."""
    if not (settings.MAIL_PROVIDER and settings.ANYMAIL.get("WEBHOOK_SECRET")):
        raise Http404
    if not _has_the_secret(request):
        return HttpResponse(status=401, headers=CHALLENGE)
    view, body = resolve(f"/{settings.MAIL_PROVIDER}/{kind}/", "anymail.urls").func, request.body
    try:
        response: HttpResponse = view(request)
    except AnymailWebhookValidationFailure:  # Of a provider's own signature.
        return HttpResponse(status=401, headers=CHALLENGE)
    except MAY_PASS:
        raise  # The provider will send it again.
    except Exception as error:
        if kind != "inbound":
            return HttpResponseBadRequest("The body is not in the provider's format.")
        _keep_unread(request, body, error)
        return HttpResponse()
    return response


@receiver(inbound)
def store_inbound(event: Any, **kwargs: Any) -> None:
    if (message := event.message) is not None:
        # Folding would turn a long Message-ID into encoded words.
        raw = message.as_bytes(policy=message.policy.clone(refold_source="none", utf8=True, max_line_length=None))
        is_from_nobody = message.envelope_sender == "<>" or NO_RETURN_PATH in _field(event.esp_event, "Headers", [])
        store_mail(b"Return-Path: <>\n" * is_from_nobody + raw, timezone.now(), message.envelope_recipient or "")


@transaction.atomic
def _keep_unread(request: HttpRequest, body: bytes, error: Exception) -> None:
    """Anymail is stricter than our own reader. If the request holds the raw mail, that reader gets its turn."""
    raw = request.POST.get("body-mime") or _field(body, "RawEmail") or _field(_field(body, "Message"), "content")
    mail = store_mail(str(raw).encode(errors="replace") if raw else body, now := timezone.now())
    if not raw:
        set_aside(mail, f"the provider's request raised {type(error).__name__}. It is kept as it came", now)


def _has_the_secret(request: HttpRequest) -> bool:
    secrets: Any = settings.ANYMAIL["WEBHOOK_SECRET"]
    given = get_request_basic_auth(request) or ""
    return any(constant_time_compare(given, secret) for secret in ([secrets] if isinstance(secrets, str) else secrets))


def _field(record: Any, name: str, default: Any = None) -> Any:
    with suppress(ValueError, RecursionError):
        record = json.loads(record) if isinstance(record, str | bytes) else record
    return record.get(name) or default if isinstance(record, dict) else default


@receiver(tracking)
def note_bounce(event: Any, **kwargs: Any) -> None:
    if event.event_type in UNDELIVERED and event.message_id:
        reason = event.mta_response or event.description or event.reject_reason or event.event_type
        mark_bounced(mails_named_by([str(event.message_id)]), str(reason), timezone.now())
