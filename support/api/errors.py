"""Every API error has one shape: {"error": {"code": ..., "message": ...}}."""

import json
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import page_not_found
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from ledger.file_format import BrokenLedger
from support.tickets.intake import BadMessage


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        self.response = error(status, code, message, headers)


def error(status: int, code: str, message: str, headers: dict[str, str] | None = None) -> HttpResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else headers
    return JsonResponse({"error": {"code": code, "message": message}}, status=status, headers=headers)


def is_for_the_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_the_api(request):
        return error(404, "not_found", "There is no such record or address.")
    return page_not_found(request, exception)


def one_error_shape(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware, for the errors that Django gives before or after a route: a wrong method or host, or a crash."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not is_for_the_api(request) or response.status_code < 400 or isinstance(response, JsonResponse):
            return response
        status = HTTPStatus(response.status_code)
        headers = {"Allow": response["Allow"]} if "Allow" in response else None
        return error(status, status.name.lower(), f"{status.description}.", headers)

    return middleware


def explain_errors(api: NinjaAPI) -> None:
    handlers: dict[type[Exception], Any] = {
        ApiError: lambda request, problem: problem.response,
        AuthenticationError: _unauthorised,
        HttpError: _unreadable,
        ValidationError: _invalid,
        BadMessage: lambda request, problem: error(422, "invalid", str(problem)),
        BrokenLedger: lambda request, problem: error(422, "invalid", str(problem)),
        Http404: not_found,
    }
    for exception, handler in handlers.items():
        api.add_exception_handler(exception, handler)


def _unauthorised(request: HttpRequest, problem: AuthenticationError) -> HttpResponse:
    if request.headers.get("Authorization", "").lower().startswith("bearer "):
        message = "This API key is not known, or is revoked. Make one with `seamdesk create_api_key NAME`."
        return error(401, "unauthorised", message)
    return error(401, "unauthorised", "Send an API key in the header `Authorization: Bearer KEY`.")


def _unreadable(request: HttpRequest, problem: HttpError) -> HttpResponse:
    cause = problem.__cause__
    where = f": {cause}" if isinstance(cause, json.JSONDecodeError) else " in UTF-8, or is nested too deeply"
    return error(400, "malformed_json", f"The request's body is not valid JSON{where}.")


def _invalid(request: HttpRequest, problem: ValidationError) -> HttpResponse:
    return error(422, "invalid", " ".join(map(_described, problem.errors[:10])))


def _described(item: dict[str, Any]) -> str:
    if "loc" not in item:
        return "cursor: Give one from the `next` or `previous` of an earlier page."
    # A location starts with the part of the request and, in a body, the view's parameter. Neither helps the caller.
    source, *place = item["loc"]
    field, message = ".".join(map(str, place[source == "body" :])), item["msg"].removeprefix("Value error, ")
    if field or item["type"] == "value_error":
        return f"{field or 'The body'}: {message}."
    return "The request's body must be a JSON object."
