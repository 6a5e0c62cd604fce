"""What the inbox's forms ask for."""

import hashlib
from datetime import datetime
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import QueryDict

from agents.contracts import Intent
from ledger.models import Customer, email_key
from support.tickets import staff_actions
from support.tickets.inbox.queues import answerers
from support.tickets.models import INTENT_CHOICES, Rollout, Ticket
from support.tickets.rollout import rollout
from support.tickets.staff_actions import NotNow
from support.tickets.status import locked


class RolloutForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for intent, mode in rollout().items():
            self.fields[intent.value] = forms.ChoiceField(
                label=INTENT_CHOICES[intent], choices=Rollout.Mode.choices, initial=mode, widget=forms.RadioSelect
            )

    def modes(self) -> dict[Intent, Rollout.Mode]:
        return {Intent(intent): Rollout.Mode(mode) for intent, mode in self.cleaned_data.items()}


def draft_digest(text: str) -> str:
    """Browsers change line ends, and that is no edit."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()


def version_of(ticket: Ticket) -> str:
    """It changes with whatever a reply or a resolution would settle."""
    latest = (ticket.messages.filter(held=False).last(), ticket.handoffs.filter(receiver="staff").last())
    return draft_digest(f"{[row and row.pk for row in latest]} {ticket.draft}")


def take_step(ticket: Ticket, typed: QueryDict, actor: User, now: datetime) -> str:
    """Do what the pressed button says, and return what to tell the person."""
    if "take_over" in typed:
        staff_actions.take_over(ticket, actor=actor, now=now)
        return "It is yours. Triage stays silent until you hand it back or resolve it."
    if "hand_back" in typed:
        staff_actions.hand_back(ticket, actor=actor, now=now)
        return "Handed back to triage."
    if "assignee" in typed:
        assignee = {str(user.pk): user for user in answerers()}.get(str(typed["assignee"]))
        if typed["assignee"] and not assignee:
            raise NotNow("That person may not answer tickets.")
        staff_actions.assign(ticket, actor=actor, assignee=assignee, now=now)
        return f"Assigned to {assignee or 'nobody'}."
    if "customer" in typed:
        staff_actions.link_customer(ticket, actor=actor, customer=_customer(str(typed["customer"])), now=now)
        return "Linked, and yours. Reply to it, or hand it back for triage to work."
    if "add_note" in typed:
        staff_actions.add_note(ticket, actor=actor, body=typed.get("note", ""), now=now)
        return "The note is saved. The customer cannot see it."
    with locked(ticket):
        return _answer(ticket, typed, actor, now)


def _answer(ticket: Ticket, typed: QueryDict, actor: User, now: datetime) -> str:
    body, given = typed.get("body", ""), typed.get("seen", "")
    seen = int(given) if given.isascii() and given.isdecimal() and len(given) < 18 else None
    if typed.get("version") not in (None, version_of(ticket)):
        staff_actions.require_seen(ticket, seen)
        raise NotNow("The ticket has changed since you loaded it: read it again.")
    is_the_draft = bool(body.strip()) and draft_digest(body) == draft_digest(ticket.draft)
    if is_the_draft and ticket.draft_question and "resolve" in typed:
        raise NotNow("The draft asks the customer a question. Send it without resolving.")
    if is_the_draft:
        staff_actions.send_draft(ticket, actor=actor, now=now)
    elif body.strip() or "resolve" not in typed:
        staff_actions.reply(ticket, actor=actor, body=body, now=now, last_seen_message=seen)
    if "resolve" in typed:
        staff_actions.resolve(ticket, actor=actor, last_seen_message=seen or 0, now=now)
        return "Resolved."
    return "The draft is on the ticket." if is_the_draft else "Your reply is on the ticket, and triage stays silent."


def _customer(typed: str) -> Customer:
    typed = "".join(filter(str.isprintable, typed)).strip()
    found = list(Customer.objects.filter(id=typed) or Customer.objects.filter(email_key=email_key(typed))[:10])
    if not found:
        raise NotNow("No customer has that id or address.")
    if len(found) > 1:
        raise NotNow(f"Several customers have that address. Give one id: {', '.join(f'{c.id} ({c})' for c in found)}.")
    return found[0]
