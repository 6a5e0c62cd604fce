"""A refund that a person proposes, outside the policy. It joins the same queue, and someone else decides it."""

from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from approvals.authority import require_permission
from approvals.models import Approval
from approvals.proposals import add_to_queue
from approvals.states import Refused
from handoffs import runs
from ledger import reservations
from ledger.items import Item, dump_items
from ledger.money import format_money
from ledger.queries import read_charge

RULE = "outside_the_policy"


@transaction.atomic
def propose(
    approval_id: UUID,
    *,
    actor: User,
    subject: str,
    charge_id: str,
    amount_minor: int,
    reason: str,
    now: datetime,
    items: tuple[Item, ...] = (),
    customer_words: str = "",
) -> Approval:
    """The caller chooses the id before the form is shown, so that a form sent twice proposes once."""
    require_permission(actor, "propose_refund")
    runs.lock_subject(subject)
    if earlier := Approval.objects.filter(id=approval_id).first():
        if (earlier.subject_id, earlier.charge_id, earlier.proposed_minor or earlier.amount_minor) != (
            subject,
            charge_id,
            amount_minor,
        ):
            raise Refused(f"This form has already proposed “{earlier}”. Open a new one.")
        return earlier
    reservations.lock_records(charges=[charge_id])
    charge = read_charge(charge_id)
    if not reason.strip():
        raise Refused("Give a reason.")
    if charge.disputed:
        raise Refused("This charge is disputed. Answer the dispute at your payment provider.")
    if not 0 < amount_minor <= charge.remaining_minor:
        remaining = format_money(charge.remaining_minor, charge.currency)
        raise Refused(f"The amount must be above zero, and at most the {remaining} that remains on the charge.")
    try:
        reservations.reserve_refund(
            holder=str(approval_id), charge_id=charge_id, amount_minor=amount_minor, items=items, now=now
        )
    except reservations.CannotReserve as error:
        raise Refused("These items are refunded already, or their refund is under way.") from error
    approval = Approval(
        id=approval_id,
        subject_id=subject,
        kind=Approval.Kind.REFUND,
        charge_id=charge_id,
        charge_version=charge.version,
        amount_minor=amount_minor,
        currency=charge.currency,
        items=dump_items(items),
        customer_words=customer_words,
        rule=RULE,
        working=reason.strip(),
        policy_version=0,
        proposer=actor,
    )
    return add_to_queue(approval, now)
