from typing import Any

from django.db import migrations
from django.db.models import F


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Give the approvals that are already stored the state of their payout, and their refund in the ledger."""
    approvals, refunds = apps.get_model("approvals", "Approval").objects, apps.get_model("ledger", "Refund").objects
    for state, payout in (("paid", "succeeded"), ("failed", "failed"), ("unknown", "unknown")):
        approvals.filter(state=state).update(payout=payout)
    approvals.filter(state__in=["paying", "unknown"]).update(sent_at=F("created_at"))
    for approval in approvals.filter(state="paid", kind="refund").order_by("created_at"):
        ours = refunds.filter(
            charge=approval.charge_id, amount_minor=approval.amount_minor, reference=approval.reference
        )
        free = ours.exclude(id__in=approvals.exclude(refund=None).values("refund"))
        approvals.filter(id=approval.id).update(refund=free.filter(id=f"re_{approval.id}").first() or free.first())


class Migration(migrations.Migration):
    dependencies = [("approvals", "0003_authority_and_payout_states")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
