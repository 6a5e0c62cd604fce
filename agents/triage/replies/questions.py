"""What triage asks when it is not sure."""

from django.utils.translation import gettext as _

from agents.billing.contracts import Gap
from agents.claims import facts_in
from agents.contracts import Intent
from agents.triage.decisions import Ask
from agents.triage.replies.records import describe


def question(ask: Ask) -> str:
    if ask.doubt is None:
        return _confirmation(ask)
    facts = facts_in(ask.doubt.claims)
    # Another customer's order and one that does not exist get these same words.
    lead = {
        Gap.NO_SUCH_RECORD: _("I can't find that on your account."),
        Gap.NO_SUCH_ITEM: _("I'm not sure which item you mean."),
    }.get(ask.doubt.gap, _("I want to get this right."))
    if ask.doubt.gap == Gap.UNCONFIRMED:
        things = "\n".join(describe(target, facts) for target in ask.doubt.targets)
        offer = _("Would you like me to ask for a refund of this? If so, just say yes.")
        if ask.request.intent == Intent.CHARGE_QUESTION:
            offer = _("It looks as if you were charged twice, and the charge below is the duplicate.") + f" {offer}"
        return f"{offer}\n{things}"
    candidates = [describe(target, facts) for target in ask.doubt.targets]
    if len(candidates) == 1:
        return f"{lead} {_('Do you mean this one?')}\n{candidates[0]}"
    numbered = "\n".join(f"{number}. {candidate}" for number, candidate in enumerate(candidates, 1))
    return f"{lead} {_('Which of these do you mean?')}\n{numbered}"


def _confirmation(ask: Ask) -> str:
    if ask.request.intent == Intent.REFUND_REQUEST and ask.request.references.about_goods:
        return _("I'm sorry to hear that. Would you like a refund? If you'd prefer something else, tell me what.")
    guess = {
        Intent.REFUND_REQUEST: _("Would you like a refund?"),
        Intent.CANCEL_SUBSCRIPTION: _("Would you like to cancel your subscription?"),
        Intent.DUPLICATE_CHARGE: _("Do you think you were charged twice?"),
        Intent.CHARGE_QUESTION: _("Would you like me to explain a charge?"),
        Intent.INVOICE_REQUEST: _("Would you like a copy of an invoice?"),
        Intent.PAYMENT_FAILED: _("Is this about a payment that didn't go through?"),
        Intent.REFUND_STATUS: _("Would you like to know where a refund stands?"),
        Intent.ORDER_STATUS: _("Would you like to know where your order is?"),
        Intent.SUBSCRIPTION_QUESTION: _("Would you like the details of your subscription?"),
        Intent.REFUND_POLICY: _("Would you like to know our refund policy?"),
    }[ask.request.intent]
    return _("I want to be sure I've understood. {guess} If not, tell me a little more.").format(guess=guess)
