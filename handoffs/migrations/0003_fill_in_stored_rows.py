from typing import Any

from django.db import migrations
from django.db.models import F


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Give the rows that are already stored what the log filters by, and what the queue's age is counted from."""
    handoffs, runs = (apps.get_model("handoffs", name).objects for name in ("Handoff", "Run"))
    for row in handoffs.filter(outcome="rejected").only("violations").iterator():
        handoffs.filter(id=row.id).update(mode=row.violations[0]["mode"])
    handoffs.filter(receiver="staff").update(cause="not_recorded")
    handoffs.exclude(due_at=None).update(queued_at=F("created_at"))
    runs.exclude(due_at=None).update(queued_at=F("opened_at"))


class Migration(migrations.Migration):
    dependencies = [("handoffs", "0002_checks_budgets_and_recordings")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
