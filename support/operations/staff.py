"""Staff accounts and their groups."""

import secrets
from typing import Any

from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction

from ledger.models import email_key

RECORDS = ("view_charge", "view_order", "view_subscription")
GROUPS = {
    "Approvers": (
        "view_approval",
        "decide_approval",
        "pay_approval",
        "propose_refund",
        "export_approval",
        "pause_payouts",
        "view_ticket",
        "view_notice",
    ),
    "Support": ("view_ticket", "answer_ticket", "view_approval", "propose_refund", "view_notice"),
    "Engineers": ("view_handoff", "view_ticket", "view_approval", "view_notice", *RECORDS),
}


class StaffSignInForm(AdminAuthenticationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = "Email"

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        return typed if User.objects.filter(username=typed).exists() else email_key(typed)


def create_groups(**kwargs: Any) -> None:
    """Only adds, so that permissions which an administrator granted survive an upgrade."""
    for name, codenames in GROUPS.items():
        group, _ = Group.objects.get_or_create(name=name)
        group.permissions.add(*Permission.objects.filter(codename__in=codenames))


@transaction.atomic
def create_staff(email: str, groups: list[str], password: str | None = None) -> str | None:
    """Add the person to these groups. Returns the password if the account is new, and leaves an old one's alone."""
    user, is_new = User.objects.get_or_create(username=email_key(email), defaults={"email": email, "is_staff": True})
    user.groups.add(*Group.objects.filter(name__in=groups))
    if not is_new:
        return None
    password = password or secrets.token_urlsafe(15)
    user.set_password(password)
    user.save()
    return password
