"""The `seamdesk` command: Django's `manage.py`, which first prepares the database."""

import os
import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, get_commands

NEED_NO_DATABASE = {"check", "classify", "makemigrations", "migrate", "prepare_reader", "showmigrations", "sqlmigrate"}


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "support.settings")
    if command == "demo":
        os.environ["SEAMDESK_DEMO"] = "1"
    try:
        settings.INSTALLED_APPS  # noqa: B018  Reads the environment, and reports what is wrong in it.
        django.setup()
        if command in get_commands().keys() - NEED_NO_DATABASE and not {"-h", "--help"} & {*sys.argv}:
            from support.operations.database import prepare_database

            prepare_database()
    except (ImproperlyConfigured, CommandError) as error:
        sys.exit(f"seamdesk: {error}")
    try:
        execute_from_command_line(["seamdesk", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # As in `seamdesk export_ledger | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
