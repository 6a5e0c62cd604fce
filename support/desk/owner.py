"""Triage as the owner of a ticket's runs. The decisions are in `agents.triage`; this stores their effects."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from pydantic import ValidationError

from agents.refunds.contracts import DEFAULT_POLICY, RefundsFinding
from agents.triage import closing, memory, news
from agents.triage.case import Case
from agents.triage.decisions import Conclude, Customer, Delegate, Escalate, Propose
from agents.triage.replies.letter import passed_to_a_person, write_reply
from agents.triage.supervisor import decide
from approvals.proposals import add_caution
from approvals.states import ApprovalChanged
from handoffs import hops, runs
from handoffs.contracts import Summary
from handoffs.models import Event, Run
from ledger.reservations import lock_records
from support.desk import money
from support.tickets.models import Message, Ticket
from support.tickets.staff_actions import HandedBack
from support.tickets.status import save_with_status

Change = Callable[[Case], Case]


class TicketOwner:
    def read(self, run: Run, events: list[Event]) -> list[Change]:
        return [_change_for(event) for event in events if event.kind != HandedBack.kind]

    def absorb(self, run: Run, readings: list[Change], now: datetime) -> None:
        ticket, case = _load(run)
        for change in readings:
            case = change(case)
        # At once, in the transaction that marks the message as read: nobody can approve in between.
        case = money.withdraw_unwanted(case, ticket, now)
        if case.remark:  # Only a message leaves one.
            money.requote(ticket, case, now)
        ticket.case = case.stored()
        ticket.save(update_fields=["case"])

    def lock_evidence(self, finding: object) -> None:
        if isinstance(finding, RefundsFinding):
            targets = [ruling.target for ruling in finding.determined]
            lock_records(charges=[t.charge for t in targets], subscriptions=[t.subscription for t in targets])

    def advance(self, run: Run, now: datetime) -> None:
        ticket, case = _load(run)
        if ticket.taken_over_by_id:
            _close(run, ticket, closing.handed_over(case), "taken_over", now)
        elif runs.has_unread_message(ticket.key):
            # Nothing goes out before the new message is read. The requests stay open for the next run.
            _close(run, ticket, case, "superseded", now)
        else:
            customer = Customer(ticket.customer.id, ticket.customer.plan_tier) if ticket.customer else None
            decision = decide(case, customer, hops.progress_of(run), DEFAULT_POLICY)
            if isinstance(decision, Delegate):
                hops.delegate(run, decision.agent, decision.brief, now)
            else:
                _conclude(run, ticket, case, decision, now)

    def give_up(self, run: Run, reason: str, now: datetime) -> None:
        ticket = Ticket.objects.get(id=run.subject_id)
        summary = Summary(reason=f"Triage stopped: {reason}.")
        with suppress(ValidationError):  # The stored state may be the very thing that cannot be read.
            case = Case.model_validate(ticket.case)
            summary = closing.summary_on_stopping(case, hops.progress_of(run), summary.reason)
            ticket.case = closing.given_up(case).stored()
        add_caution(ticket.approvals, "Triage could not work the latest turn of this ticket. Read the ticket first.")
        _escalate(run, ticket, summary, now)
        if not ticket.taken_over_by_id:
            _reply(run, ticket, passed_to_a_person(), now)
        runs.close_run(run, "gave_up", now)
        save_with_status(ticket)


def _change_for(event: Event) -> Change:
    if event.kind == ApprovalChanged.kind:
        return partial(news.hear_update, update=money.update_for(ApprovalChanged.model_validate(event.payload)))
    # Imported here, so that only a process that reads tickets loads the reader's libraries.
    from agents.triage.reader.local import read

    message = Message.objects.select_related("ticket").get(
        id=runs.MessageArrived.model_validate(event.payload).message_id
    )
    is_first = not message.ticket.messages.filter(id__lt=message.id).exists()
    subject = message.ticket.subject if is_first else ""
    reading = read(message.body, subject=subject, message_id=message.id, sent_at=message.created_at)
    return partial(memory.hear_message, reading=reading, message_id=message.id, sent_at=message.created_at)


def _conclude(run: Run, ticket: Ticket, case: Case, conclusion: Conclude, now: datetime) -> None:
    proposals = [outcome for outcome in conclusion.outcomes if isinstance(outcome, Propose)]
    pledges = money.queue_proposals(run, ticket, proposals, DEFAULT_POLICY, now)
    if escalations := [outcome for outcome in conclusion.outcomes if isinstance(outcome, Escalate)]:
        _escalate(run, ticket, closing.summary_for_staff(escalations), now)
    _reply(run, ticket, write_reply(case, conclusion, DEFAULT_POLICY), now)
    _close(run, ticket, closing.after(case, conclusion, pledges), "concluded", now)


def _load(run: Run) -> tuple[Ticket, Case]:
    ticket = Ticket.objects.select_related("customer").get(id=run.subject_id)
    return ticket, Case.model_validate(ticket.case)


def _escalate(run: Run, ticket: Ticket, summary: Summary, now: datetime) -> None:
    hops.transfer(run, "staff", summary.reason, summary, now)
    ticket.escalated = True


def _reply(run: Run, ticket: Ticket, body: str, now: datetime) -> None:
    if body:
        ticket.messages.create(author=Message.Author.TRIAGE, body=body, run=run, created_at=now)


def _close(run: Run, ticket: Ticket, case: Case, ending: str, now: datetime) -> None:
    runs.close_run(run, ending, now)
    ticket.case = case.stored()
    save_with_status(ticket)
