from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import Max


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Give the tickets that are already stored what the portal, the queues and the report go by."""
    tickets, handoffs = apps.get_model("tickets", "Ticket").objects, apps.get_model("handoffs", "Handoff").objects
    for ticket in tickets.annotate(last_at=Max("messages__created_at")).iterator():
        last_at, last = ticket.last_at or ticket.created_at, ticket.messages.order_by("id").last()
        is_owed = ticket.status == "with_staff" and not (last and last.author == "staff")
        tickets.filter(id=ticket.id).update(
            email_key=ticket.customer_email.strip().lower(),
            assignee=ticket.taken_over_by_id,
            announced_status=ticket.status,
            reply_due_at=last_at + timedelta(hours=settings.REPLY_HOURS) if is_owed else None,
            silent_since=last_at if ticket.status == "waiting_customer" else None,
            resolved_at=last_at if ticket.status == "resolved" else None,
            needed_a_person=ticket.messages.filter(author="staff").exists()
            or handoffs.filter(run__subject=str(ticket.id), receiver="staff").exists(),
        )


class Migration(migrations.Migration):
    dependencies = [("tickets", "0003_inbox_and_channels")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
