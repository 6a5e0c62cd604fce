"""Tags, and no context processor, as an error page is rendered without a request."""

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def desk() -> dict[str, object]:
    return {"name": settings.BUSINESS_NAME, "is_demo": settings.DEMO, "sends_mail": settings.SENDS_MAIL}
