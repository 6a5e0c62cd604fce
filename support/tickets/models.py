import uuid

from django.conf import settings
from django.db import models
from django.db.models import QuerySet
from django.utils.text import Truncator

from agents.contracts import Intent
from approvals.models import Approval
from handoffs.models import Handoff, Run
from ledger.models import Customer

MESSAGES_QUOTED = 8
NO_REQUEST = "none"
# What a message can be said to ask for.
INTENT_CHOICES = {intent.value: intent.replace("_", " ").capitalize() for intent in Intent} | {NO_REQUEST: "Nothing"}


class Status(models.TextChoices):
    WORKING = "working"
    WITH_STAFF = "with_staff"
    WAITING_CUSTOMER = "waiting_customer"
    WAITING_APPROVAL = "waiting_approval"
    WAITING_PAYOUT = "waiting_payout"
    RESOLVED = "resolved"


class Ticket(models.Model):
    """A conversation. Its id is the key of its subject in `handoffs`, whose lock guards every change to it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    customer_email = models.TextField()
    customer = models.ForeignKey(Customer, models.PROTECT, null=True, related_name="tickets")
    subject = models.TextField(blank=True)
    status = models.CharField(max_length=32, choices=Status, default=Status.WORKING)
    escalated = models.BooleanField(default=False)
    taken_over_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    case = models.JSONField(default=dict)  # An agents.triage.case.Case.
    created_at = models.DateTimeField()

    class Meta:
        indexes = (models.Index(fields=["status", "created_at"], name="ticket_queue"),)
        default_permissions = ("view",)
        permissions = (("answer_ticket", "Can reply to and resolve tickets"),)

    def __str__(self) -> str:
        first = None if self.subject else next(iter(self.messages.all()), None)
        return Truncator(first.body if first else self.subject).chars(80)

    @property
    def key(self) -> str:
        return str(self.id)

    @property
    def customer_words(self) -> str:
        """What an approver is shown. Of a long thread, the first message and the latest."""
        bodies = list(self.messages.filter(author=Message.Author.CUSTOMER).values_list("body", flat=True))
        if len(bodies) > MESSAGES_QUOTED:
            bodies = [bodies[0], "[…]", *bodies[1 - MESSAGES_QUOTED :]]
        return "\n\n".join(filter(None, [self.subject, *bodies]))

    @property
    def runs(self) -> QuerySet[Run]:
        return Run.objects.filter(subject_id=self.key)

    @property
    def handoffs(self) -> QuerySet[Handoff]:
        return Handoff.objects.filter(run__subject_id=self.key).order_by("id")

    @property
    def approvals(self) -> QuerySet[Approval]:
        return Approval.objects.filter(subject_id=self.key).order_by("created_at", "charge", "id")


class Message(models.Model):
    class Author(models.TextChoices):
        CUSTOMER = "customer"
        TRIAGE = "triage"
        STAFF = "staff"

    class Channel(models.TextChoices):
        """How a customer's message came, which is also what proves who wrote it."""

        API = "api"
        PORTAL = "portal"
        COMMAND = "command"

    ticket = models.ForeignKey(Ticket, models.PROTECT, related_name="messages")
    author = models.CharField(max_length=16, choices=Author)
    body = models.TextField()
    created_at = models.DateTimeField()
    channel = models.CharField(max_length=16, choices=Channel, blank=True)
    staff = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    run = models.OneToOneField(Run, models.PROTECT, null=True, related_name="reply")  # A run replies once at most.

    class Meta:
        default_permissions = ()
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.author} on {self.ticket_id}"


class Correction(models.Model):
    """What a person says that a customer's message mainly asks for. `seamdesk train` learns from these."""

    message = models.OneToOneField(Message, models.CASCADE, related_name="correction")
    intent = models.CharField(max_length=32)  # One of `INTENT_CHOICES`.
    staff = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.intent} for message {self.message_id}"
