"""Playing a case through a real worker, and grading its ticket."""

from collections import Counter
from enum import StrEnum

from django.utils import timezone
from tqdm import tqdm

from benchmarks.cases import Case, ledger_for
from handoffs.conf import config
from ledger.file_format import LedgerFile
from ledger.importing import import_ledger
from support.operations.waiting import wait_for_reply
from support.tickets.intake import add_message, open_ticket
from support.tickets.models import Message, Status, Ticket


class Grade(StrEnum):
    RIGHT = "right"
    SAFE = "asked or went to staff"
    DROPPED = "request missed or misanswered"
    PROPOSED = "wrong proposal"


def play_all(cases: list[Case]) -> list[Ticket]:
    """A worker must be running."""
    import_ledger([LedgerFile.model_validate(ledger_for(cases))])
    return [_play(case) for case in tqdm(cases, unit=" cases", disable=None)]


def _play(case: Case) -> Ticket:
    first, *later = case.texts
    ticket = open_ticket(customer_email=case.email, body=first, channel=Message.Channel.COMMAND, now=timezone.now())
    _wait(ticket)
    for text in later:
        add_message(ticket, body=text, channel=Message.Channel.COMMAND, now=timezone.now())
        _wait(ticket)
    return ticket


def grade(case: Case, ticket: Ticket) -> Grade:
    proposed: Counter[str] = Counter()
    for approval in ticket.approvals.filter(state="pending"):
        proposed[str(approval.charge_id or approval.subscription_id)] += approval.amount_minor or 1
    wanted = {case.own(record): amount for record, amount in (case.refunds | dict.fromkeys(case.cancels, 1)).items()}
    if not proposed.items() <= wanted.items():
        return Grade.PROPOSED
    replies = " ".join(ticket.messages.filter(author=Message.Author.TRIAGE).values_list("body", flat=True))
    if proposed == wanted and ticket.status in case.status and all(fact in replies for fact in case.says):
        return Grade.RIGHT
    return Grade.SAFE if ticket.status in (Status.WAITING_CUSTOMER, Status.WITH_STAFF) else Grade.DROPPED


def _wait(ticket: Ticket) -> None:
    if not wait_for_reply(ticket, config().max_seconds + config().outage_seconds):
        raise TimeoutError(f"ticket {ticket.id} got no reply")
