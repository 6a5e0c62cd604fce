from uuid import UUID

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import NinjaAPI, Status
from ninja.security import HttpBearer

from support.api.errors import explain_errors
from support.api.models import ApiKey, find_key
from support.api.schemas import NewMessage, NewTicket, TicketOut
from support.tickets import intake
from support.tickets.models import Message, Ticket


class KeyAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        return find_key(token.strip())


api = NinjaAPI(title="Seamdesk", version="1", auth=KeyAuth(), docs_url=None)
explain_errors(api)


@api.post("/tickets", response={201: TicketOut}, by_alias=True)
def create_ticket(request: HttpRequest, payload: NewTicket) -> Status[TicketOut]:
    ticket = intake.open_ticket(
        customer_email=payload.customer_email,
        subject=payload.subject or "",
        body=payload.body,
        channel=Message.Channel.API,
        now=timezone.now(),
    )
    return Status(201, TicketOut.of(ticket))


@api.post("/tickets/{ticket_id}/messages", response=TicketOut, by_alias=True)
def create_message(request: HttpRequest, ticket_id: str, payload: NewMessage) -> TicketOut:
    intake.add_message(_ticket(ticket_id), body=payload.body, channel=Message.Channel.API, now=timezone.now())
    return TicketOut.of(_ticket(ticket_id))


@api.get("/tickets/{ticket_id}", response=TicketOut, by_alias=True)
def get_ticket(request: HttpRequest, ticket_id: str) -> TicketOut:
    return TicketOut.of(_ticket(ticket_id))


def _ticket(ticket_id: str) -> Ticket:
    try:
        return get_object_or_404(Ticket, id=UUID(ticket_id))
    except ValueError:
        raise Http404 from None
