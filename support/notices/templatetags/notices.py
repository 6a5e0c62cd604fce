from django import template
from django.contrib.auth.models import User

from support.notices.audiences import notices_for
from support.notices.models import Bookmark

register = template.Library()
MAX_COUNTED = 99


@register.simple_tag
def unseen_notices(user: User) -> str:
    last_seen = Bookmark.objects.filter(user=user).values_list("last_seen", flat=True).first() or 0
    count = notices_for(user).filter(id__gt=last_seen)[: MAX_COUNTED + 1].count()
    return f"{MAX_COUNTED}+" if count > MAX_COUNTED else str(count or "")
