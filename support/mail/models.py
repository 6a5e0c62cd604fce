import secrets
import uuid

from django.db import models

from support.retrying import Retried
from support.tickets.models import Message, Ticket


class IncomingMail(Retried):
    """One mail as it was received. The row outlives the raw text, so that a copy is still known for one."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        DUPLICATE = "duplicate"
        AUTOMATIC = "automatic"
        BOUNCE = "bounce"
        SET_ASIDE = "set_aside", "Set aside"
        DISMISSED = "dismissed"

    state = models.CharField(max_length=16, choices=State, default=State.WAITING, db_index=True)
    digest = models.CharField(max_length=64, unique=True)  # Of its bytes.
    # Of what it says. A copy that came by another route has other bytes, and the same fingerprint.
    fingerprint = models.CharField(max_length=64, unique=True, null=True)  # noqa: DJ001
    envelope_to = models.TextField(blank=True)
    sender = models.TextField("from", blank=True)
    subject = models.TextField(blank=True)
    header_id = models.CharField(max_length=255, blank=True, db_index=True)  # Its Message-ID.
    references = models.TextField(blank=True)
    # It answers a mail that went to another address, as a responder that changes its address does.
    answers_anothers_mail = models.BooleanField(default=False)
    message = models.OneToOneField(Message, models.PROTECT, null=True, related_name="incoming_mail")

    class Meta(Retried.Meta):
        verbose_name_plural = "incoming mail"
        default_permissions = ("view",)
        permissions = (("read_raw_mail", "Can download raw mail, which is not masked"),)

    def __str__(self) -> str:
        return self.subject or "(no subject)"


class RawMail(models.Model):
    mail = models.OneToOneField(IncomingMail, models.CASCADE, primary_key=True, related_name="raw")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Raw text of mail {self.mail_id}"


def new_reply_token() -> str:
    return secrets.token_hex(16)


class OutgoingMail(Retried):
    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        KEPT = "kept", "Not sent: no mail server"
        CAPPED = "capped", "Not sent: too many automatic replies"
        FAILED = "failed"
        BOUNCED = "bounced"

    class Kind(models.TextChoices):
        REPLY = "reply"
        SIGN_IN = "sign_in", "Sign-in link"
        CONFIRMATION = "confirmation", "Confirmation link"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)  # It is also in the Message-ID.
    kind = models.CharField(max_length=16, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING, db_index=True)
    ticket = models.ForeignKey(Ticket, models.PROTECT, null=True, related_name="mails")
    # The reply that it carries, or the message that it asks to have confirmed.
    message = models.ForeignKey(Message, models.PROTECT, null=True, related_name="mails")
    to = models.TextField()
    subject = models.TextField()
    body = models.TextField(blank=True)  # That of a link is erased once it is sent.
    references = models.TextField(blank=True)
    is_automatic = models.BooleanField(default=True)
    reply_token = models.CharField(max_length=32, blank=True, db_index=True)
    provider_id = models.CharField(max_length=255, blank=True, db_index=True)  # Some replace our Message-ID with it.
    sent_at = models.DateTimeField(null=True)

    class Meta(Retried.Meta):
        verbose_name_plural = "outgoing mail"
        default_permissions = ("view",)
        permissions = (("read_links", "Can read sign-in and confirmation links that were not sent"),)

    def __str__(self) -> str:
        return self.subject

    @property
    def standing(self) -> str:
        return "Will be tried again" if self.state == self.State.WAITING and self.problem else self.get_state_display()


class Link(models.Model):
    """A single-use link that proves an address. Only a digest of its token is stored."""

    digest = models.CharField(primary_key=True, max_length=64)
    address = models.TextField()
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")  # The one that it confirms.
    ticket = models.ForeignKey(Ticket, models.CASCADE, null=True, related_name="+")  # Where it leads.
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Link until {self.expires_at}"


class MailboxCursor(models.Model):
    """How far an IMAP folder has been read."""

    mailbox = models.CharField(primary_key=True, max_length=64)  # A digest of its address and UIDVALIDITY.
    last_uid = models.PositiveBigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.mailbox
