from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from support.portal.forms import MAX_FILES, MAX_FILES_MB, LimitedForm
from support.portal.session import viewer_of


def page(request: HttpRequest, template: str, form: LimitedForm | None = None, **context: Any) -> HttpResponse:
    context |= {"form": form, "viewer": viewer_of(request), "max_files": MAX_FILES, "max_files_mb": MAX_FILES_MB}
    return TemplateResponse(request, f"portal/{template}.html", context, **form.refusal if form else {})
