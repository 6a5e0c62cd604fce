"""Emptying the database between tests. Django's own way makes every permission again, which is a tenth of the suite."""

from django.db import connection, transaction

from approvals.guards import APPROVAL_GUARDS
from ledger.guards import LEDGER_GUARDS, lift_on_sqlite

GUARDS = (*LEDGER_GUARDS, *APPROVAL_GUARDS)
KEPT = {"auth_group", "auth_group_permissions", "auth_permission", "django_content_type"}


def empty_the_database():
    """The audit trail refuses deletes, so its guards are lifted. All are put back, as a test may have removed one."""
    with transaction.atomic(), connection.cursor() as cursor:
        lift_on_sqlite(GUARDS)
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")
        for table in {*connection.introspection.django_table_names()} - KEPT:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
        for guard in GUARDS:
            for statement in guard.statements(connection.vendor):
                cursor.execute(statement)
