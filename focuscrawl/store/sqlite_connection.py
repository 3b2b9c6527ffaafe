"""Opening a SQLite file for reading, also on a read-only or full disk, where it cannot create its -shm file."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

BUSY_TIMEOUT_SECONDS = 30

_STORAGE_ERROR_CODES = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)


class ConcurrentWriteError(sqlite3.OperationalError):
    """The database changed under a connection that holds no locks."""


def connect_reader(path: Path) -> sqlite3.Connection:
    """Return a connection that begins no transaction implicitly."""
    connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA schema_version").fetchall()
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode & 0xFF not in _STORAGE_ERROR_CODES or Path(f"{path}-journal").exists():
            raise
        return _UnlockedConnection(path)
    return connection


class _UnlockedConnection(sqlite3.Connection):
    """Takes no locks, so it checks after each read that the database and its write-ahead log are unchanged."""

    def __init__(self, path: Path) -> None:
        self._paths = path, Path(f"{path}-wal")
        self._signature = self._stat_files()
        # `immutable` would ignore the commits in a log. In exclusive mode, the log's index is in process memory.
        options = "mode=ro&vfs=unix-none" if self._paths[1] in self._signature else "immutable=1"
        super().__init__(
            f"{path.resolve().as_uri()}?{options}", uri=True, isolation_level=None, check_same_thread=False
        )
        self.execute("PRAGMA locking_mode=EXCLUSIVE").fetchall()

    def cursor(self, factory: Any = None) -> Any:
        return super().cursor(_ValidatingCursor)

    def check_unchanged(self) -> None:
        if self._stat_files() != self._signature:
            raise ConcurrentWriteError("another process wrote to it while it was read without locks")

    def _stat_files(self) -> dict[Path, tuple[int, int, int]]:
        signature = {}
        for path in self._paths:
            with suppress(FileNotFoundError):
                if (stat := path.stat()).st_size:
                    signature[path] = stat.st_ino, stat.st_size, stat.st_mtime_ns
        return signature


class _ValidatingCursor(sqlite3.Cursor):
    def execute(self, *arguments: Any) -> Self:
        self._call_and_validate(super().execute, *arguments)
        return self

    def fetchone(self) -> Any:
        return self._call_and_validate(super().fetchone)

    def fetchmany(self, size: int | None = 1) -> Any:
        return self._call_and_validate(super().fetchmany, size)

    def fetchall(self) -> Any:
        return self._call_and_validate(super().fetchall)

    def _call_and_validate(self, method: Any, *arguments: Any) -> Any:
        try:
            return method(*arguments)
        finally:  # A torn read may also fail as corruption.
            assert isinstance(self.connection, _UnlockedConnection)
            self.connection.check_unchanged()
