from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "Nothing was sent. Go back, copy your text, and reload the page. Cookies must be allowed for this site."
    return render(request, "portal/notice.html", {"title": "That form has expired", "text": text}, status=403)
