"""Real servers on free loopback ports. Each is ended by the process id that started it."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from celery.signals import before_task_publish, task_postrun


def eventually(condition, seconds=60):
    """Wait until the condition holds, and return its value. The limit only stops a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return value


_unfinished_tasks = set()


@before_task_publish.connect
def _task_sent(headers, **kwargs):
    _unfinished_tasks.add(headers["id"])


@task_postrun.connect
def _task_done(task_id, **kwargs):
    _unfinished_tasks.discard(task_id)


def tasks_under_way():
    """Those that this process has sent and its worker has not finished, counting any that the broker still holds."""
    return set(_unfinished_tasks)


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what}, and CI may not skip")
    pytest.skip(what)


def program(*names):
    """From PATH, or from where Debian keeps PostgreSQL."""
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    found = (shutil.which(name, path=os.pathsep.join(folders)) for name in names)
    return next(filter(None, found), None) or missing(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    process = subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, "stdin": subprocess.DEVNULL, **options})
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def postgresql():
    initdb, postgres = program("initdb"), program("postgres")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(
            [initdb, "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"],
            check=True,
            **options,
        )
        port = free_port()
        url = f"postgresql://test@127.0.0.1:{port}/postgres"
        with running(
            [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"], signal.SIGINT, **options
        ):
            eventually(lambda: _accepts(url))
            yield url


@contextmanager
def redis(port):
    with running([program("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]):
        eventually(lambda: is_listening(port))
        yield f"redis://127.0.0.1:{port}/0"


def _accepts(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True
