"""What may come of a message that a reader need not understand."""


def is_right_or_asks(ticket, *right):
    return ticket.pending == list(right) or (ticket.status, ticket.pending) == ("waiting_customer", [])
