"""A folder's own SQLite file."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from focuscrawl.errors import FocusError
from focuscrawl.store.database import ENGINE_OPTIONS, Access
from focuscrawl.store.layout import DATABASE, LOCK
from focuscrawl.store.locks import is_held, lock
from focuscrawl.store.sqlite_connection import BUSY_TIMEOUT_SECONDS, ConcurrentWriteError, connect_reader

_WRITERS_PRAGMAS = "journal_mode=WAL", "synchronous=NORMAL", "cache_size=-32000"


class Sqlite:
    def __init__(self, folder: Path) -> None:
        self._folder, self.name = folder, str(folder / DATABASE)
        self.insert: Callable[..., Any] = sqlite.insert
        self.patience = 0.0

    def connect(self, access: Access) -> Connection:
        is_writer = access in (Access.WRITE, Access.CRAWL)
        options: dict[str, Any] = {
            "connect_args": {"isolation_level": "IMMEDIATE" if is_writer else None, "timeout": BUSY_TIMEOUT_SECONDS}
        }
        if access is Access.READ:
            options = {"creator": lambda: connect_reader(self._folder / DATABASE)}
        engine = create_engine(URL.create("sqlite", database=self.name), **options, **ENGINE_OPTIONS)
        if not is_writer:  # Left to itself, the driver would run reads outside any transaction.
            begin = "BEGIN IMMEDIATE" if access is Access.AMEND else "BEGIN"
            event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
        return engine.connect()

    @contextmanager
    def held(self, db: Connection, access: Access) -> Iterator[None]:
        try:
            # `status` takes the lock for an instant, to see whether a crawl is running.
            held = lock(self._folder / LOCK).acquire(timeout=0.5)
        except Timeout:
            message = f"{self._folder} is in use by another crawl. Stop that one, or give another folder."
            raise FocusError(message) from None
        with held:
            for pragma in _WRITERS_PRAGMAS:
                db.exec_driver_sql(f"PRAGMA {pragma}").close()
            yield

    def is_in_use(self, db: Connection) -> bool:
        return is_held(self._folder / LOCK)

    def is_writing(self, db: Connection) -> bool:
        return bool(db.connection.in_transaction)

    def begin_writing(self, db: Connection) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE")

    def explain(self, error: DBAPIError) -> FocusError | None:
        if isinstance(error.orig, ConcurrentWriteError):
            return FocusError(f"Cannot use {self.name}: {error.orig}. Run the command again.")
        if type(error.orig) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            return None
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return FocusError(f"{self._folder} is being rescored or added to. Try again when that is done.")
        return FocusError(f"Cannot use {self.name}: {error.orig}. Check the folder and its disk.")
