from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email

from support.operations.staff import GROUPS, create_staff


class Command(BaseCommand):
    help = "Create a staff account and print its password, or add an existing account to groups."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument(
            "--group", action="append", dest="groups", required=True, type=str.capitalize, choices=list(GROUPS)
        )

    def handle(self, *args: Any, email: str, groups: list[str], **options: Any) -> None:
        try:
            validate_email(email)
        except ValidationError:
            raise CommandError(f"{email!r} is not an email address.") from None
        if len(email) > 150:
            raise CommandError("EMAIL may have at most 150 characters.")
        password = create_staff(email, groups)
        outcome = "Its password, shown only this once:" if password else "It existed already, and keeps its password."
        self.stderr.write(f"{email} is in {', '.join(groups)}. {outcome}", style_func=str)
        if password:
            self.stdout.write(password)
