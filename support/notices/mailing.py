"""Mailing notices: each at once while they are few, and in digests when they are many."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db import transaction

from support.notices.audiences import AUDIENCES
from support.notices.models import Kind, Mailing, Notice

logger = logging.getLogger(__name__)
# Of each kind, so that a flood of escalations does not hold back the news of its cause.
MAILS_PER_WINDOW, WINDOW = 3, timedelta(minutes=5)
MAX_LISTED = 25
MAX_ATTEMPTS = 10
FIRST_RETRY = timedelta(minutes=1)  # Doubles each time. It is also the lease on an attempt.


def mail_notices(now: datetime) -> None:
    """Any number of processes may do this at once."""
    for kind in Notice.objects.filter(mailing=None).values_list("kind", flat=True).distinct():
        if Mailing.objects.filter(kind=kind, created_at__gt=now - WINDOW).count() < MAILS_PER_WINDOW:
            _gather(kind, now)
    for mailing in Mailing.objects.filter(due_at__lte=now).order_by("due_at"):
        if not _attempt(mailing, now):
            break  # The server is down, and each further try could take as long.


@transaction.atomic
def _gather(kind: str, now: datetime) -> None:
    untold = Notice.objects.filter(kind=kind, mailing=None)
    # The oldest row is the lock: a second process waits for it, and then finds it taken.
    if untold.select_for_update().order_by("id").first():
        untold.update(mailing=Mailing.objects.create(kind=kind, created_at=now, due_at=now))


def _attempt(mailing: Mailing, now: datetime) -> bool:
    row, attempts = Mailing.objects.filter(id=mailing.id), mailing.attempts + 1
    retry_at = now + FIRST_RETRY * 2**mailing.attempts
    if not row.filter(due_at=mailing.due_at).update(due_at=retry_at, attempts=attempts):
        return True
    recipients = _recipients(Kind(mailing.kind))
    if not settings.SENDS_MAIL or not recipients:
        row.update(state=Mailing.State.NO_RECIPIENT if settings.SENDS_MAIL else Mailing.State.NO_SERVER, due_at=None)
        return True
    try:
        _message(mailing, recipients).send()
    except Exception as error:  # A back end may raise anything.
        logger.warning("Attempt %d to mail staff failed: %s", attempts, type(error).__name__)
        if attempts >= MAX_ATTEMPTS:
            row.update(state=Mailing.State.FAILED, due_at=None)
        return False
    row.update(state=Mailing.State.SENT, due_at=None)
    return True


def _recipients(kind: Kind) -> list[str]:
    staff = User.objects.filter(is_active=True, is_staff=True).exclude(email="")
    chosen = staff.filter(groups__name=AUDIENCES[kind].group) or staff.filter(is_superuser=True)
    return sorted({user.email for user in chosen})


def _message(mailing: Mailing, recipients: list[str]) -> EmailMessage:
    count, listed = mailing.notices.count(), mailing.notices.order_by("id")[:MAX_LISTED]
    paragraphs = [f"{notice.text}\n{settings.BASE_URL}{notice.path}" for notice in listed]
    if count > MAX_LISTED:
        paragraphs.append(f"And {count - MAX_LISTED:,} more:\n{settings.BASE_URL}/admin/notices/notice/")
    label = mailing.get_kind_display()
    return EmailMessage(
        subject=f"[Seamdesk] {label}" if count == 1 else f"[Seamdesk] {label}: a digest of {count:,}",
        body="\n\n".join(paragraphs),
        to=recipients,
        # The id is the same on each attempt, so a mailbox can drop a copy sent again after a crash.
        headers={"Message-ID": f"<{mailing.id}@seamdesk>", "Auto-Submitted": "auto-generated"},
    )
