"""The pages themselves are in `support.tickets.inbox`."""

from django.contrib import admin

from support.tickets.inbox.admin import TicketAdmin
from support.tickets.models import Ticket

admin.site.register(Ticket, TicketAdmin)
