from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.utils import timezone

from support.demo.stocking import STAFF_EMAIL, staff_password, stock_the_shop
from support.operations.server import serve

WELCOME = """
The Seamdesk demo is running. Its shop is made up, and no money moves.

  Write a ticket     {url}/
  Approve refunds    {url}/admin/approvals/approval/
  Read the handoffs  {url}/admin/handoffs/handoff/
  See seam health    {url}/admin/handoffs/handoff/health/

  Staff email        {email}
  Staff password     {password}

Its data is kept in {home}. Stop it with Ctrl-C.
"""


class Command(BaseCommand):
    help = "Serve a made-up shop on 127.0.0.1, from a data folder of its own."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        serve("127.0.0.1", port, self.open_the_shop)

    def open_the_shop(self, url: str) -> None:
        stock_the_shop(timezone.now())
        self.stdout.write(WELCOME.format(url=url, email=STAFF_EMAIL, password=staff_password(), home=settings.HOME))
        self.stdout.flush()
