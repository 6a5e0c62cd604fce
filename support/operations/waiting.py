import time

from support.tickets.models import Status, Ticket


def wait_for_reply(ticket: Ticket, seconds: float) -> bool:
    """Reload the ticket until it is no longer being worked. False if the time runs out first."""
    deadline = time.monotonic() + seconds
    while True:
        ticket.refresh_from_db()
        if ticket.status != Status.WORKING or time.monotonic() > deadline:
            return ticket.status != Status.WORKING
        time.sleep(0.02)
