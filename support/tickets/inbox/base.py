"""The inbox's look, which the pages for mail and for the policy share."""

from typing import TypeVar

from django.db.models import Model

from handoffs.pages import PageAdmin

M = TypeVar("M", bound=Model)


class InboxPageAdmin(PageAdmin[M]):
    class Media:
        css = {"all": ["tickets/inbox.css"]}  # noqa: RUF012  It adds to the base's.
