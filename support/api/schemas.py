"""What the API takes and gives. Webhooks carry the same shapes."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, RootModel

from approvals.models import State
from support.api.models import Scope
from support.tickets.intake import MAX_BODY_LENGTH, MAX_SUBJECT_LENGTH
from support.tickets.models import Message, Status, Ticket


class NewMessage(BaseModel):
    body: str = Field(description=f"The customer's words. Up to {MAX_BODY_LENGTH:,} characters.")


class NewTicket(NewMessage):
    customer_email: str = Field(examples=["alice@example.com"])
    subject: str | None = Field(None, description=f"Up to {MAX_SUBJECT_LENGTH} characters.")
    by_mail: bool = Field(False, description="Whether Seamdesk is to mail the replies to the customer.")


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, populate_by_name=True)


class Problem(Output):
    code: str
    message: str


class ErrorOut(Output):
    error: Problem


class AttachmentOut(Output):
    id: UUID
    name: str
    size: int


class MessageOut(Output):
    id: int
    ticket_id: UUID
    author: Message.Author
    body: str
    created_at: datetime
    held: bool = Field(description="It came with no proof of its sender, and waits for the customer to confirm it.")
    attachments: Annotated[
        list[AttachmentOut], BeforeValidator(lambda rows: rows.all() if hasattr(rows, "all") else rows)
    ]


class HandoffOut(Output):
    run_id: UUID
    hop: int
    sender: str = Field(serialization_alias="from")
    receiver: str = Field(serialization_alias="to")
    reason: str
    outcome: str


class LoggedHandoffOut(HandoffOut):
    id: int
    ticket_id: str
    mode: str = Field(description="The failure mode, if a check rejected it.")
    created_at: datetime


class ApprovalFields(Output):
    id: UUID
    subject_id: str = Field(serialization_alias="ticket_id")
    state: State
    created_at: datetime


class RefundOut(ApprovalFields):
    kind: Literal["refund"]
    charge_id: str = Field(serialization_alias="charge")
    amount_minor: int
    currency: str


class CancellationOut(ApprovalFields):
    kind: Literal["cancel_subscription"]
    subscription_id: str = Field(serialization_alias="subscription")


class ApprovalOut(RootModel[RefundOut | CancellationOut]):
    model_config = ConfigDict(from_attributes=True)


class TicketSummaryOut(Output):
    id: UUID
    status: Status
    customer_email: str = Field(validation_alias="present_email")
    subject: str
    created_at: datetime
    abandoned: bool = Field(description="The customer never answered a question.")


class TicketOut(TicketSummaryOut):
    messages: list[MessageOut] = Field(description=f"Empty without the scope {Scope.READ_TICKETS}.")
    handoffs: list[HandoffOut] = Field(description=f"Empty without the scope {Scope.READ_HANDOFFS}.")
    approvals: list[ApprovalOut] = Field(description=f"Empty without the scope {Scope.READ_APPROVALS}.")

    @classmethod
    def of(cls, ticket: Ticket, scopes: Collection[str] = Scope.values) -> "TicketOut":
        """The status was read first. So if it is not `working`, the lists hold all that the run stored."""
        messages = ticket.messages.defer("stripped").prefetch_related("attachments")
        lists: dict[str, Any] = {
            "messages": messages if Scope.READ_TICKETS in scopes else [],
            "handoffs": ticket.handoffs.defer("brief", "finding") if Scope.READ_HANDOFFS in scopes else [],
            "approvals": ticket.approvals if Scope.READ_APPROVALS in scopes else [],
        }
        return cls.model_validate(dict(TicketSummaryOut.model_validate(ticket)) | lists)


class ImportOut(Output):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
