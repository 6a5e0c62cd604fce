"""Replies that give the policy's result. A proposal is always told as waiting for a person."""

from django.utils.translation import gettext as _

from agents.claims import facts_in
from agents.contracts import Intent
from agents.refunds.contracts import Policy, RefundProposal, Rule, Ruling
from agents.triage.replies.facts import explain, plan_standing, refunds_on
from agents.triage.replies.records import about, day, item_names, paid_for
from agents.triage.replies.wording import phrase
from ledger.money import format_money


def proposed(ruling: Ruling) -> str:
    facts = facts_in(ruling.claims)
    plan = facts.subscriptions.get(ruling.target.subscription or "")
    if not isinstance(ruling.proposal, RefundProposal):
        return phrase("cancellation", plan=plan and plan.plan)
    charge = facts.charges[ruling.proposal.charge]
    fields = about(charge, facts) | {
        "refund": format_money(ruling.proposal.amount_minor, ruling.proposal.currency),
        "items": item_names(ruling.proposal.items) if ruling.proposal.items else paid_for(charge, facts),
        "cancelled": day(plan.cancel_requested_at) if plan and plan.cancel_requested_at else "",
    }
    return phrase(ruling.rule, **fields)


def explained(intent: Intent, ruling: Ruling, policy: Policy) -> str:
    facts = facts_in(ruling.claims)
    if ruling.target.charge is None:
        plan = facts.subscriptions[str(ruling.target.subscription)]
        return plan_standing(plan)
    charge = facts.charges[ruling.target.charge]
    if ruling.rule == Rule.ALREADY_REFUNDED and intent == Intent.DUPLICATE_CHARGE:
        return " ".join(
            [
                _("Yes, {amount} was charged in error on {date}.").format(**about(charge, facts)),
                *refunds_on(charge, facts),
            ]
        )
    if ruling.rule == Rule.ALREADY_REFUNDED and intent == Intent.REFUND_REQUEST:
        waiting = any(giveback.status == "reserved" for giveback in charge.givebacks)
        ending = (
            _("I'll write on the ticket where you first asked as soon as there's news.")
            if waiting
            else _("So there's nothing more to refund on that.")
        )
        if charge.withheld_minor and not waiting:
            ending = _("That is what our team approved. If you'd like a person to look again, just ask for one.")
        return " ".join([*refunds_on(charge, facts), ending])
    if ruling.rule == Rule.NEVER_SUCCEEDED and charge.status == "failed":
        return _("The payment of {amount} on {date}, for {purchase}, failed, so there's nothing to refund.").format(
            **about(charge, facts)
        )
    if ruling.rule == Rule.NEVER_SUCCEEDED:
        return _(
            "The payment of {amount} on {date}, for {purchase}, hasn't gone through, so there's nothing to refund."
        ).format(**about(charge, facts))
    if ruling.rule == Rule.SUBSCRIPTION_WINDOW_PASSED:
        return phrase(ruling.rule, days=policy.subscription_days, **about(charge, facts))
    if ruling.rule == Rule.GOODS_WINDOW_PASSED and (order := facts.orders[str(charge.order)]).delivered_at:
        name = "sent_goods_window_passed" if order.delivery_assumed else ruling.rule
        return phrase(name, number=order.id, date=day(order.delivered_at), days=policy.goods_days)
    if ruling.rule == Rule.NOT_WANTED:
        return f"{explain([charge], facts)} " + _(
            "As you wished, I haven't asked for a refund. Tell me if you'd like one."
        )
    return explain([charge], facts)


def why_a_person(rule: Rule) -> str:
    return {
        Rule.NOT_DELIVERED: _("That order hasn't been delivered, so I can't arrange its refund myself."),
        Rule.OLD_MISTAKE: _("That charge is too old for me to put right myself."),
        Rule.OTHER_AMOUNT: _("I can't arrange a refund of part of the price myself."),
        Rule.OVER_THE_CEILING: _("I can't arrange a refund of that size myself."),
    }.get(rule, "")


def the_policy(policy: Policy) -> str:
    return phrase("the_policy", goods_days=policy.goods_days, subscription_days=policy.subscription_days)
