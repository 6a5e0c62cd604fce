"""Replies that pass on a decision or a payout's outcome. Only "paid" says that money has moved."""

from django.utils.translation import gettext as _

from agents.triage.case import Update
from agents.triage.replies.wording import phrase
from ledger.money import format_money


def told(update: Update) -> str:
    if update.amount_minor is None:
        text = _of_cancellation()[update.state].format(plan=update.plan)
    else:
        amount = format_money(update.amount_minor, update.currency)
        text = (
            phrase("paid", amount=amount)
            if update.state == "paid"
            else _of_refund()[update.state].format(amount=amount)
        )
    if update.proposed_minor:
        proposed = format_money(update.proposed_minor, update.currency)
        text += " " + _("Our team approved less than the full {amount}.").format(amount=proposed)
    if update.state in ("rejected", "stopped") or update.proposed_minor:
        text += " " + _("Their reason: “{reason}”").format(reason=update.note)
    return text


def _of_refund() -> dict[str, str]:
    return {
        "approved": _("Your refund of {amount} is approved. I'll write again once it's paid."),
        "processing": _(
            "Your refund of {amount} is approved, and our payment provider is processing it. "
            "I'll write again once it's paid."
        ),
        "needs_action": _("Your refund of {amount} is approved, but our payment provider needs your bank details."),
        "reversed": _(
            "I'm sorry: our payment provider had confirmed your refund of {amount}, "
            "but has now told us that it failed. The money has not reached you."
        ),
        "rejected": _("I'm sorry, our team looked at the refund of {amount} and couldn't approve it."),
        "withdrawn": _("I've withdrawn the request for a refund of {amount}."),
        "lapsed": _(
            "Something changed on your purchase while the refund of {amount} was waiting. "
            "That refund has not been paid, and I've looked again."
        ),
        "failed": _("I'm sorry, your refund of {amount} couldn't be paid."),
        "unknown": _("We're still confirming your refund of {amount} with our payment provider. Our team is on it."),
        "elsewhere": _("A refund of {amount} is under way on another of your tickets, so I've alerted our team."),
        "stopped": _("I'm sorry, our team has stopped the refund of {amount} before it was paid."),
        "stopping": _("We won't try the refund of {amount} again, but it may already have been paid."),
        "unstoppable": _("The refund of {amount} was already on its way, so I couldn't stop it."),
    }


def _of_cancellation() -> dict[str, str]:
    return {
        "approved": _("Our team has approved cancelling your {plan} plan. I'll write again once it's done."),
        "paid": _(
            "Your {plan} plan is now cancelled and won't renew. "
            "You keep it until the end of the period you've paid for."
        ),
        "rejected": _("I'm sorry, our team couldn't approve cancelling your {plan} plan."),
        "withdrawn": _("I've withdrawn the request to cancel, so your {plan} plan carries on."),
        "lapsed": _("Something changed on your {plan} plan while the cancellation was waiting, so I've looked again."),
        "failed": _("I'm sorry, cancelling your {plan} plan didn't work."),
        "unknown": _("We're still confirming the cancellation of your {plan} plan. Our team is on it."),
        "elsewhere": _("You asked to cancel your {plan} plan on another ticket, so I've alerted our team."),
        "stopped": _("I'm sorry, our team has stopped the cancellation of your {plan} plan."),
        "stopping": _("We won't try again to cancel your {plan} plan, but it may already be cancelled."),
        "unstoppable": _("Cancelling your {plan} plan was already under way, so I couldn't stop it."),
    }
