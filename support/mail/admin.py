"""The outbox, and the mail that came in."""

from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone

from handoffs.pages import badge
from support.mail import outbox, rescuing
from support.mail.mime import Unreadable
from support.mail.models import IncomingMail, OutgoingMail, RawMail
from support.mail.parsing import parse_mail
from support.tickets.attachments import as_download
from support.tickets.inbox.base import InboxPageAdmin
from support.tickets.masking import masked
from support.tickets.staff_actions import NotNow

PREVIEW_LENGTH = 5000


@admin.register(OutgoingMail)
class OutboxAdmin(InboxPageAdmin[OutgoingMail]):
    list_title = "Outbox"
    page_template = "admin/mail/outgoing.html"
    list_display = ("subject", "delivery", "to", "kind", "created_at")
    list_filter = ("state", "kind")
    search_fields = ("to",)
    ordering = ("-created_at",)
    actions = ("send_again",)  # type: ignore[assignment]

    @admin.action(description="Try to send the selected mail", permissions=["answer"])
    def send_again(self, request: HttpRequest, mails: QuerySet[OutgoingMail]) -> None:
        self.message_user(request, f"Back in the queue: {outbox.send_again(mails, timezone.now())}.")

    def has_answer_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("tickets.answer_ticket")

    @admin.display(ordering="state")
    def delivery(self, mail: OutgoingMail) -> str:
        return badge(mail.state, mail.standing)

    def page_context(self, request: HttpRequest, mail: OutgoingMail) -> dict[str, Any]:
        # Whoever has a link can sign in as the customer.
        is_shown = mail.kind == OutgoingMail.Kind.REPLY or request.user.has_perm("mail.read_links")
        can_resend = mail.state in outbox.RESENDABLE and bool(mail.body)
        return {"mail": mail, "badge": self.delivery(mail), "is_shown": is_shown, "can_resend": can_resend}

    def act(self, request: HttpRequest, mail: OutgoingMail) -> HttpResponse:
        if not self.has_answer_permission(request):
            raise PermissionDenied
        if outbox.send_again(OutgoingMail.objects.filter(id=mail.id), timezone.now()):
            messages.success(request, "It is back in the queue.")
        return redirect(request.path)


@admin.register(IncomingMail)
class IncomingMailAdmin(InboxPageAdmin[IncomingMail]):
    list_title = "Incoming mail"
    page_template = "admin/mail/incoming.html"
    list_display = ("__str__", "outcome", "sender", "problem", "created_at")
    list_filter = ("state",)
    search_fields = ("sender", "subject")
    ordering = ("-id",)

    @admin.display(ordering="state")
    def outcome(self, mail: IncomingMail) -> str:
        return badge(mail.state, mail.get_state_display())

    def get_urls(self) -> list[URLPattern]:
        raw = path("<int:mail_id>/raw/", self.admin_site.admin_view(self.raw), name="mail_incomingmail_raw")
        return [raw, *super().get_urls()]

    def raw(self, request: HttpRequest, mail_id: int) -> HttpResponse:
        if not request.user.has_perm("mail.read_raw_mail"):
            raise PermissionDenied
        return as_download(f"mail-{mail_id}.eml", bytes(get_object_or_404(RawMail, mail=mail_id).data))

    def page_context(self, request: HttpRequest, mail: IncomingMail) -> dict[str, Any]:
        raw = RawMail.objects.filter(mail=mail).first()
        preview = _preview(bytes(raw.data)) if raw and mail.state in rescuing.RESCUABLE else None
        return {"mail": mail, "badge": self.outcome(mail), "has_raw": bool(raw), "preview": preview}

    def act(self, request: HttpRequest, mail: IncomingMail) -> HttpResponse:
        actor = cast(User, request.user)
        try:
            if "rescue" in request.POST:
                ticket = rescuing.rescue(mail, actor=actor, now=timezone.now())
                return redirect("admin:tickets_ticket_change", ticket.id)
            rescuing.dismiss(mail, actor=actor)
        except NotNow as refusal:
            messages.error(request, f"Nothing was done. {refusal}")
        return redirect(request.path)


def _preview(raw: bytes) -> str | None:
    try:
        return masked(parse_mail(raw).text[:PREVIEW_LENGTH]) or "(no text)"
    except Unreadable:
        return None
