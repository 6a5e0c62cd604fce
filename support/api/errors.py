"""Every API error has one shape: {"error": {"code": ..., "message": ...}}."""

import json
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import page_not_found
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from support.tickets.intake import BadMessage


def error(status: int, code: str, message: str) -> HttpResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse({"error": {"code": code, "message": message}}, status=status, headers=headers)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return error(404, "not_found", "There is no such ticket or address.")
    return page_not_found(request, exception)


def explain_errors(api: NinjaAPI) -> None:
    handlers: dict[type[Exception], Any] = {
        AuthenticationError: _unauthorised,
        RequestDataTooBig: _too_large,
        HttpError: _unreadable,
        ValidationError: _invalid,
        BadMessage: lambda request, problem: error(422, "invalid", str(problem)),
        Http404: not_found,
    }
    for exception, handler in handlers.items():
        api.add_exception_handler(exception, handler)


def _unauthorised(request: HttpRequest, problem: AuthenticationError) -> HttpResponse:
    if request.headers.get("Authorization", "").lower().startswith("bearer "):
        return error(401, "unauthorised", "This API key is not known. Make one with `seamdesk create_api_key NAME`.")
    return error(401, "unauthorised", "Send an API key in the header `Authorization: Bearer KEY`.")


def _too_large(request: HttpRequest, problem: RequestDataTooBig) -> HttpResponse:
    return error(
        413, "too_large", f"The request is too large: the limit is {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."
    )


def _unreadable(request: HttpRequest, problem: HttpError) -> HttpResponse:
    cause = problem.__cause__
    where = f": {cause}" if isinstance(cause, json.JSONDecodeError) else " in UTF-8, or is nested too deeply"
    return error(400, "malformed_json", f"The request's body is not valid JSON{where}.")


def _invalid(request: HttpRequest, problem: ValidationError) -> HttpResponse:
    # A location starts with "body" and the view's parameter, which mean nothing to the caller.
    fields = [(".".join(map(str, item["loc"][2:])), item["msg"]) for item in problem.errors[:10]]
    messages = (
        f"{field}: {message}." if field else "The request's body must be a JSON object." for field, message in fields
    )
    return error(422, "invalid", " ".join(messages))
