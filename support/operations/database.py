"""Making sure that the database is there and up to date before a command uses it."""

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def prepare_database() -> None:
    """Embedded mode migrates by itself. Production leaves that to one deliberate `seamdesk migrate`."""
    try:
        if settings.EMBEDDED:
            with FileLock(settings.HOME / "migrate.lock"):
                if _is_behind():
                    call_command("migrate", verbosity=0)
        elif _is_behind():
            raise CommandError("the database is not up to date. Run `seamdesk migrate` first.")
    except DatabaseError as error:
        where = settings.DATABASES["default"]["NAME"] if settings.EMBEDDED else "at DATABASE_URL"
        raise CommandError(f"cannot use the database {where}: {error}") from error
    finally:
        connection.close()


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
