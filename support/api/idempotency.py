"""Making a call that is sent twice act once."""

import hashlib
import json
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from pydantic import BaseModel

from support.api.access import key_of
from support.api.errors import ApiError
from support.api.models import RememberedCall

KEPT_FOR = timedelta(hours=24)


def once(
    request: HttpRequest, idempotency_key: str | None, status: int, act: Callable[[], BaseModel], now: datetime
) -> HttpResponse:
    """The answer commits with the effect. So a twin waits for the first call, and a refused call can be sent again."""
    if not idempotency_key:
        return _response(act(), status)
    canonical = json.dumps([request.path, json.loads(request.body)], sort_keys=True)
    fields = {"request_digest": hashlib.sha256(canonical.encode()).hexdigest(), "created_at": now}
    with transaction.atomic():
        call, is_new = RememberedCall.objects.get_or_create(
            key=key_of(request), idempotency_key=idempotency_key, defaults=fields
        )
        if is_new:
            response = _response(act(), status)
            call.status, call.response = status, response.content.decode()
            call.save()
            return response
    if call.request_digest != fields["request_digest"]:
        raise ApiError(409, "idempotency_conflict", "This Idempotency-Key was used for another request.")
    headers = {"Idempotent-Replayed": "true"}
    return HttpResponse(call.response, status=call.status, content_type="application/json", headers=headers)


def forget_old_calls(now: datetime) -> None:
    RememberedCall.objects.filter(created_at__lt=now - KEPT_FOR).delete()


def _response(answer: BaseModel, status: int) -> HttpResponse:
    return JsonResponse(answer.model_dump(by_alias=True), status=status)
