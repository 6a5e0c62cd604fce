"""Who may make a call, and how often."""

import math
import time
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest
from ninja.security import HttpBearer

from support.api.errors import ApiError
from support.api.models import ApiKey, Scope, find_key

READS_FOR_EACH_WRITE = 20


class KeyAuth(HttpBearer):
    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        key = find_key(token.strip())
        if key:
            _count_call(key, is_a_write=request.method == "POST")
            if self.scope not in key.scopes:
                raise ApiError(403, "forbidden", f"This API key lacks the scope {self.scope}.")
        return key


def needs(scope: Scope) -> dict[str, Any]:
    """A route's options."""
    return {"auth": KeyAuth(scope), "by_alias": True, "description": f"Needs the scope `{scope}`."}


def key_of(request: HttpRequest) -> ApiKey:
    key: ApiKey = request.auth  # type: ignore[attr-defined]
    return key


def _count_call(key: ApiKey, *, is_a_write: bool) -> None:
    """In this process's memory, as a count in the database would make each read a write."""
    limit, now = settings.API_RATE * (1 if is_a_write else READS_FOR_EACH_WRITE), time.time()
    window = f"calls:{key.digest}:{is_a_write}"
    began = cache.get_or_set(window, now, 60) or now
    cache.add(counter := f"{window}:{began}", 0, 120)
    if cache.incr(counter) > limit:
        message = f"A key may make {limit:,} {'writes' if is_a_write else 'reads'} a minute."
        raise ApiError(429, "too_many_requests", message, {"Retry-After": str(max(math.ceil(began + 60 - now), 1))})
