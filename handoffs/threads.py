"""Calling an agent so that it can be abandoned. Python cannot end a thread, but it need not wait for one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from django.db import connection

Result = TypeVar("Result")


class Overdue(Exception):
    """The call has not returned. Its thread is left behind, and the worker's own is free again."""


def call_within(seconds: float, work: Callable[[], Result]) -> Result:
    outcome: Future[Result] = Future()

    def call() -> None:
        try:
            try:
                result = work()
            finally:
                connection.close()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)

    give_back_connection()
    threading.Thread(target=copy_context().run, args=[call], name="agent", daemon=True).start()
    if not wait([outcome], seconds).done:
        raise Overdue
    return outcome.result()


def give_back_connection() -> None:
    """Before something slow. Otherwise a few waiting or hung agents would hold a whole pool."""
    if connection.settings_dict["OPTIONS"].get("pool") and not connection.in_atomic_block:
        connection.close()
