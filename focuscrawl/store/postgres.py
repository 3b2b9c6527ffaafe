"""A PostgreSQL database that workers share. As in SQLite, one transaction writes at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import PGconn, Ping, TransactionStatus
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, create_engine, event, text
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import DBAPIError

from focuscrawl.errors import FocusError, LostContactError
from focuscrawl.store.address import URL_FORM, Address
from focuscrawl.store.database import ENGINE_OPTIONS, Access
from focuscrawl.store.postgres_connection import (
    InterruptibleConnection,
    QueryAbandonedError,
    has_transaction_pooling,
    is_pooled,
)

# Advisory locks are named by two numbers. The second lets each schema of a database hold a crawl of its own.
_CRAWLING, _WRITING = 0x666F6301, 0x666F6302
_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
# What was read from here on stays true. The limits free both locks from a process that has frozen with them.
_BEGIN_WRITING = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {}; "
    "SET idle_session_timeout = {}; "
    f"SELECT pg_advisory_xact_lock({_WRITING}, {_SCHEMA}::int)"
)
_IN_USE = text(
    f"SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND classid = {_CRAWLING} AND objid = {_SCHEMA} "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
# Unless the URL says otherwise. A server that vanishes without a word must not hang its client.
_DEFAULTS = {
    "application_name": "focuscrawl",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}

_session_pooled_urls: set[str] = set()


class _TextWithoutNul(StrDumperUnknown):
    """Crawled text may hold the one character that PostgreSQL's may not."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


class Postgres:
    def __init__(self, address: Address) -> None:
        self._address, self.name = address, address.url
        self.insert: Callable[..., Any] = postgresql.insert
        self.patience = 0.0

    def connect(self, access: Access) -> Connection:
        level = "REPEATABLE READ" if access is Access.READ else "AUTOCOMMIT"
        engine = create_engine("postgresql+psycopg://", creator=self._open, isolation_level=level, **ENGINE_OPTIONS)
        if access is Access.AMEND:
            self.patience = 60
            event.listen(engine, "begin", self.begin_writing)
        elif access is not Access.READ:

            @event.listens_for(engine, "before_execute")
            def begin_at_first_change(db: Connection, statement: Any, *_: object) -> None:
                if getattr(statement, "is_dml", False) and not self.is_writing(db):
                    self.begin_writing(db)

        return engine.connect()

    @contextmanager
    def held(self, db: Connection, access: Access) -> Iterator[None]:
        kind = "_shared" * (access is Access.CRAWL)
        if not db.scalar(text(f"SELECT pg_try_advisory_lock{kind}({_CRAWLING}, {_SCHEMA}::int)")):
            users = "is being refreshed, rescored or added to" if kind else "has workers, or a refresh, running"
            raise FocusError(f"{self.name} {users}. Try again when that is over.")
        try:
            yield
        finally:  # The server may notice a closed connection only after the next command has asked for the lock.
            with suppress(DBAPIError):
                db.rollback()
                if not db.invalidated:
                    db.execute(text("SELECT pg_advisory_unlock_all()"))

    def is_in_use(self, db: Connection) -> bool:
        return bool(db.scalar(_IN_USE))

    def is_writing(self, db: Connection) -> bool:
        return bool(db.connection.pgconn.transaction_status != TransactionStatus.IDLE)

    def begin_writing(self, db: Connection) -> None:
        db.exec_driver_sql(_BEGIN_WRITING.format(round(1000 * self.patience), round(2000 * self.patience)))

    def explain(self, error: DBAPIError) -> FocusError | None:
        cause = error.orig
        if isinstance(cause, QueryAbandonedError):
            return FocusError(
                f"Stopped on request while {self.name} was not answering. Run the same command to resume."
            )
        if error.connection_invalidated:
            return LostContactError(f"Lost the connection to {self.name}. Try again when its server is back.")
        if isinstance(cause, psycopg.errors.InsufficientPrivilege):
            remedy = "Connect as the database's owner."
        elif isinstance(cause, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction):
            remedy = "Check the server and its disk."
        else:
            return None
        return FocusError(f"Cannot use {self.name}: {_first_line(cause)}. {remedy}")

    def _open(self) -> psycopg.Connection[Any]:
        parameters: Any = _DEFAULTS | conninfo_to_dict(self.name) | self._address.secrets
        conninfo = make_conninfo(**parameters | {"client_encoding": "UTF8"})
        with ExitStack() as stack:
            connection = stack.enter_context(closing(self._reach(conninfo)))
            connection.autocommit = True
            if self.name not in _session_pooled_urls and is_pooled(connection):
                connection.close()
                self._check_pool_mode(conninfo)
                return self._open()
            connection.adapters.register_dumper(str, _TextWithoutNul)
            if connection.info.parameter_status("server_encoding") != "UTF8":
                remedy = "Make a database with 'createdb --encoding UTF8 --template template0'."
                raise FocusError(f"{self.name} is not in UTF-8. {remedy}")
            if connection.execute("SELECT current_schema()").fetchone() == (None,):
                raise FocusError(f"{self.name} has no schema that this user may use. Connect as the database's owner.")
            connection.autocommit = False
            stack.pop_all()
        return connection

    def _check_pool_mode(self, conninfo: str) -> None:
        """The crawl lock is a session-level advisory lock, so each connection must keep its server session."""
        try:
            is_unsupported = has_transaction_pooling(lambda: self._reach(conninfo))
        except psycopg.errors.ProtocolViolation:  # Statement pooling refuses to begin a transaction.
            is_unsupported = True
        if is_unsupported:
            raise FocusError(
                f"{self.name} is behind a pooler such as PgBouncer with transaction or statement pooling, which cannot "
                "hold the crawl's lock. Connect to PostgreSQL directly, or set pool_mode = session."
            )
        _session_pooled_urls.add(self.name)

    def _reach(self, conninfo: str) -> InterruptibleConnection:
        # A failed connection has no error code. Only a server that is up both before and after it has refused.
        was_up = False
        while True:
            try:
                return InterruptibleConnection.connect(conninfo)
            except psycopg.Error as error:
                cause = _first_line(error).rpartition("failed: ")[2].removeprefix("FATAL: ").strip()
                is_silent = isinstance(error, psycopg.errors.ConnectionTimeout)
                answer = Ping.NO_RESPONSE if is_silent else PGconn.ping(conninfo.encode())
                if answer == Ping.NO_ATTEMPT:
                    raise FocusError(f"Cannot use {self.name}: {cause}. {URL_FORM}") from None
                if answer != Ping.OK:
                    message = f"Cannot reach {self.name}: {cause}. Check its host and port, and that it is running."
                    raise LostContactError(message) from None
                if was_up:
                    remedy = "Check the database's name and the user. Give a password in PGPASSWORD, ~/.pgpass or --db."
                    raise FocusError(f"{self.name} refused the connection: {cause}. {remedy}") from None
                was_up = True


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
