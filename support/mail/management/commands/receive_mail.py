import json
import os
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError
from django.utils import timezone

from support.mail.mime import MAX_MAIL_BYTES, Unreadable
from support.mail.models import IncomingMail
from support.mail.parsing import parse_mail
from support.mail.receiving import read_waiting_mail, store_mail


class Command(BaseCommand):
    help = "Take in one raw mail, from a file or from standard input."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", nargs="?", default="-", help="default: standard input")
        parser.add_argument("--dry-run", action="store_true", help="print how it is read, and store nothing")

    def handle(self, *args: Any, file: str, dry_run: bool, **options: Any) -> None:
        name = "standard input" if file == "-" else file
        try:
            with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
                raw = source.read(MAX_MAIL_BYTES + 1)
            if not raw.strip() or len(raw) > MAX_MAIL_BYTES:
                raise Unreadable(f"it is larger than {MAX_MAIL_BYTES >> 20} MB" if raw.strip() else "it is empty")
            self.stdout.write(json.dumps(_as_read(raw) if dry_run else _received(raw)))
        except OSError as error:
            raise CommandError(f"{name} cannot be read: {error.strerror}") from error
        except Unreadable as error:
            raise CommandError(f"{name} cannot be read as mail: {error}") from error
        except DatabaseError as error:
            raise CommandError(f"cannot use the database: {error}", returncode=os.EX_TEMPFAIL) from error


def _as_read(raw: bytes) -> dict[str, object]:
    mail = parse_mail(raw)
    return {"from": mail.sender, "subject": mail.subject, "text": mail.text, "automatic": mail.is_automatic}


def _received(raw: bytes) -> dict[str, object]:
    mail = store_mail(raw, now := timezone.now())
    read_waiting_mail(now, IncomingMail.objects.filter(id=mail.id))
    mail.refresh_from_db()
    return {"state": mail.state, "ticket": mail.message and mail.message.ticket.key, "problem": mail.problem}
