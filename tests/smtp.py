"""A real SMTP server on loopback, which keeps what it is given."""

from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.servers import free_port


class Mailbox(list):
    refusing = False
    unknown = ()  # Addresses that it says do not exist.

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user here"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try later"
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def subjects(self):
        return [mail["Subject"].removeprefix("[Seamdesk] ") for mail in self]

    def to(self, address):
        return [mail for mail in self if mail["To"] == address]


@contextmanager
def smtp_server(settings=None):
    """With pytest-django's `settings`, this process sends through it."""
    mailbox = Mailbox()
    mailbox.port = free_port()
    server = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, server_hostname="localhost")
    if settings:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.SENDS_MAIL, settings.EMAIL_HOST, settings.EMAIL_PORT = True, server.hostname, server.port
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
