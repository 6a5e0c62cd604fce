"""What the API takes and gives."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from approvals.models import Approval, State
from support.tickets.models import Message, Status, Ticket


class NewMessage(BaseModel):
    body: str


class NewTicket(NewMessage):
    customer_email: str
    subject: str | None = None


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, populate_by_name=True)


class MessageOut(Output):
    author: Message.Author
    body: str
    created_at: datetime


class HandoffOut(Output):
    run_id: UUID
    hop: int
    sender: str = Field(serialization_alias="from")
    receiver: str = Field(serialization_alias="to")
    reason: str
    outcome: str


class RefundOut(Output):
    id: UUID
    kind: Literal["refund"]
    state: State
    charge_id: str = Field(serialization_alias="charge")
    amount_minor: int
    currency: str


class CancellationOut(Output):
    id: UUID
    kind: Literal["cancel_subscription"]
    state: State
    subscription_id: str = Field(serialization_alias="subscription")


class TicketOut(Output):
    id: UUID
    status: Status
    customer_email: str
    subject: str
    messages: list[MessageOut]
    handoffs: list[HandoffOut]
    approvals: list[RefundOut | CancellationOut]

    @classmethod
    def of(cls, ticket: Ticket) -> "TicketOut":
        """The status was read first. So if it is not `working`, the lists hold all that the run stored."""
        return cls(
            id=ticket.id,
            status=Status(ticket.status),
            customer_email=ticket.customer_email,
            subject=ticket.subject,
            messages=[MessageOut.model_validate(message) for message in ticket.messages.all()],
            handoffs=[HandoffOut.model_validate(handoff) for handoff in ticket.handoffs.defer("brief", "finding")],
            approvals=[
                (RefundOut if approval.kind == Approval.Kind.REFUND else CancellationOut).model_validate(approval)
                for approval in ticket.approvals
            ],
        )
