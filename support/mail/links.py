"""Single-use links, which prove that someone reads the mail of an address."""

import hashlib
import re
import secrets
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.dispatch import receiver
from django.urls import reverse

from ledger.importing import addresses_changed
from ledger.models import email_key
from support.mail.models import Link, OutgoingMail
from support.tickets.models import Message, Ticket

SIGN_IN_MINUTES = 30
CONFIRMATION_DAYS = 7


def sign_in_link(address: str, ticket: Ticket | None, now: datetime) -> str:
    return _issue(Link(address=address, ticket=ticket, expires_at=now + timedelta(minutes=SIGN_IN_MINUTES)))


def confirmation_link(message: Message, now: datetime) -> str:
    ticket, expires_at = message.ticket, now + timedelta(days=CONFIRMATION_DAYS)
    return _issue(Link(address=ticket.address, ticket=ticket, message=message, expires_at=expires_at))


def find_link(token: str, now: datetime) -> Link | None:
    link = Link.objects.filter(digest=_digest(token), expires_at__gt=now).first()
    has_moved = link and link.message and email_key(link.message.ticket.address) != email_key(link.address)
    return None if has_moved else link


def is_live(mail: OutgoingMail, now: datetime) -> bool:
    """Whether the link in this mail would still work."""
    return any(find_link(token, now) for token in re.findall(r"/link/([\w-]+)/", mail.body))


@receiver(addresses_changed)
def revoke_tokens(old_addresses: dict[str, str], **kwargs: Any) -> None:
    """For good, even if the address later changes back."""
    OutgoingMail.objects.filter(ticket__customer__in=old_addresses).exclude(reply_token="").update(reply_token="")
    Link.objects.filter(Q(ticket__customer__in=old_addresses) | Q(address__in=old_addresses.values())).delete()


def use_up(link: Link) -> bool:
    """True for the one caller who got there first."""
    return bool(Link.objects.filter(digest=link.digest).delete()[0])


def forget_old_links(now: datetime) -> None:
    Link.objects.filter(expires_at__lte=now).delete()
    dead = OutgoingMail.objects.filter(kind=OutgoingMail.Kind.SIGN_IN, due_at=None)
    dead.filter(created_at__lt=now - timedelta(days=CONFIRMATION_DAYS)).delete()


def _issue(link: Link) -> str:
    token = secrets.token_urlsafe(32)
    link.digest = _digest(token)
    link.save(force_insert=True)
    return f"{settings.BASE_URL}{reverse('portal:link', args=[token])}"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
