"""Serving HTTP, and ending a long-running command."""

import errno
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from support.operations.repeating import running_watcher
from support.operations.telemetry import flush_telemetry
from support.operations.worker import working

logger = logging.getLogger(__name__)
# Past this, waitress refuses a request before storing it. Smaller ones get the API's own error.
MAX_REQUEST_BYTES = 32 * 1024 * 1024


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. In embedded mode this process works the tickets too."""
    listener = _listen(host, port)  # First, so that a taken port is reported at once.
    with until_stopped(), listener, working() if settings.EMBEDDED else running_watcher():
        server = create_server(
            get_wsgi_application(),
            sockets=[listener],
            threads=8,
            asyncore_use_poll=True,
            max_request_body_size=MAX_REQUEST_BYTES,
            url_scheme="https" if settings.HTTPS else "http",
        )
        on_ready(f"http://{host}:{listener.getsockname()[1]}")
        server.run()
        logger.info("Stopping, once the tasks under way are done.")


@contextmanager
def until_stopped() -> Iterator[None]:
    """Treat SIGTERM like Ctrl-C, and both as a clean end."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
    abandon_hung_tasks()


def abandon_hung_tasks() -> None:
    """Python waits for a hung thread for ever. Its lease will expire, so leaving it loses nothing."""
    if any(thread.name == "worker" for thread in threading.enumerate()):
        sys.stdout.flush()
        flush_telemetry()
        os._exit(0)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=1024)
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is already in use on {host}. Choose another with --port, or PORT= for make."
            ) from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}") from error
