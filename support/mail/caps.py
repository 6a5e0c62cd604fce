"""Caps on automatic answers to mail. Holding back one reply is enough to end a loop."""

from datetime import datetime, timedelta

from django.db import transaction

from ledger.models import email_key
from support.guards.rates import Rate, TooOften
from support.mail.models import IncomingMail, OutgoingMail
from support.tickets.models import Ticket

DAY = timedelta(days=1)
TO_ONE_ADDRESS = Rate("automatic mail to one address", 20, DAY)
# A responder can make up addresses, but no accounts. A stranger's ticket is with staff, and loses only its receipt.
TO_STRANGERS_AT_ONE_DOMAIN = Rate("automatic mail to strangers at one domain", 10, timedelta(hours=1))
TO_ALL_STRANGERS = Rate("automatic mail to strangers", 100, DAY)


def may_answer(mail: IncomingMail, answer: OutgoingMail, ticket: Ticket, now: datetime) -> bool:
    address = email_key(ticket.address)
    counted = [(TO_ONE_ADDRESS, f"{answer.kind} {address}")]  # By kind, so that forged mail cannot use up the replies.
    if ticket.customer_id is None:
        if mail.answers_anothers_mail:
            return False
        counted += [(TO_STRANGERS_AT_ONE_DOMAIN, address.rpartition("@")[2]), (TO_ALL_STRANGERS, "")]
    try:
        with transaction.atomic():
            for rate, who in counted:
                rate.spend(who, now)
    except TooOften:
        return False
    return True
