"""A psycopg connection that gives up on a hung server when asked to stop, and detection of transaction pooling."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from math import inf
from typing import Any

import psycopg

from focuscrawl.store.cancellation import stop_requested

STOP_TIMEOUT_SECONDS = 3.0

_PROBE_TIMEOUT_SECONDS, _PROBE_ROUNDS = 3.0, 3


class QueryAbandonedError(psycopg.OperationalError):
    """The server did not answer in time, and the connection has been closed."""


class InterruptibleConnection(psycopg.Connection[Any]):
    """Abandons a query after `query_timeout` seconds, or `STOP_TIMEOUT_SECONDS` after a stop request."""

    query_timeout = inf

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._apply_deadline(gen), *arguments, **options)

    def _apply_deadline(self, operation: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes `operation` when the socket is ready, and with no ready event after each poll interval."""
        deadline, ready_events = time.monotonic() + self.query_timeout, None
        while True:
            try:
                awaited_events = operation.send(ready_events)
            except StopIteration as result:
                return result.value
            if not (ready_events := (yield awaited_events)):
                if stop_requested.is_set():
                    deadline = min(deadline, time.monotonic() + STOP_TIMEOUT_SECONDS)
                if time.monotonic() > deadline:
                    self.close()
                    raise QueryAbandonedError("the server did not answer")


def is_pooled(connection: InterruptibleConnection) -> bool:
    """A pooler announces a process ID of its own."""
    return _get_backend_pid(connection) != connection.info.backend_pid


def has_transaction_pooling(connect: Callable[[], InterruptibleConnection]) -> bool:
    """Return whether two clients of a pooler share a server session, or one client moves between sessions."""
    with closing(connect()) as first, closing(connect()) as second:
        first.autocommit = True
        first.query_timeout = second.query_timeout = _PROBE_TIMEOUT_SECONDS
        try:
            first_pid = _get_backend_pid(first)
            for _ in range(_PROBE_ROUNDS):
                # `second` is in a transaction, so it keeps its session while `first` asks again.
                if _get_backend_pid(second) == first_pid or _get_backend_pid(first) != first_pid:
                    return True
                second.rollback()
        except QueryAbandonedError:  # A session pool that has no free session.
            return False
    return False


def _get_backend_pid(connection: InterruptibleConnection) -> int:
    [(pid,)] = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()
    return int(pid)
