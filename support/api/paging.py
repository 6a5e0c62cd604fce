from collections.abc import Callable
from typing import Any

from django.db import DataError
from ninja.errors import ValidationError
from ninja.pagination import CursorPagination, paginate


class Cursors(CursorPagination):
    def paginate_queryset(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().paginate_queryset(*args, **kwargs)
        except (OverflowError, DataError):  # A made-up cursor can hold a time that no database can.
            raise ValidationError([{"cursor": "Invalid Cursor"}]) from None


def paged(*ordering: str) -> Callable[..., Any]:
    return paginate(Cursors, ordering=ordering, page_size=50, max_page_size=200)
