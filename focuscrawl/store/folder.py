"""Opening a crawl folder: whether it is ours, its lock, its format version and its database."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Table, inspect, select, text
from sqlalchemy.exc import DBAPIError

from focuscrawl.errors import FocusError, NoCrawlError
from focuscrawl.pages.response import Response
from focuscrawl.store import schema
from focuscrawl.store.address import Link, address_of, new_crawl_id, read_link, write_link
from focuscrawl.store.database import Access, Database
from focuscrawl.store.layout import (
    DATABASE,
    INDEX_FOLDER,
    LINK,
    LOCK,
    WARC_FOLDER,
    get_warc_path,
    is_crawl_folder,
    not_a_crawl_folder,
)
from focuscrawl.store.sqlite import Sqlite
from focuscrawl.store.stored_responses import StoredResponses, WarcUnavailableError

_OWN_FILES = {LOCK, LINK, *(DATABASE + suffix for suffix in ("", "-wal", "-shm", "-journal"))}
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
# Other processes take the crawl lock briefly, to test whether it is held.
_LOCK_TIMEOUT_SECONDS, _LOCK_POLL_SECONDS = 0.5, 0.05
# Alembic's `op` and `context` are process-wide.
_ALEMBIC_LOCK = threading.Lock()


def check_new(path: Path) -> None:
    names = {entry.name for entry in path.iterdir() if not entry.name.startswith(f".{LINK}")} if path.exists() else ()
    if set(names) - _OWN_FILES - _LEFT_BY_FILE_BROWSERS and not is_crawl_folder(path):  # A worker may have been first.
        raise FocusError(f"{path} is not empty and is not a crawl folder. Give a new or empty folder.")


def attach(folder: str | Path, db: str) -> None:
    """Make a folder, which may be new, stand for the crawl in a PostgreSQL database. No password is stored."""
    Folder(folder, db=db).close()


class Folder:
    """An open crawl folder. Its tables are in its own SQLite file, or else in the PostgreSQL database `db`.

    Opening migrates an older format. If that fails, `Access.READ` reads it in place, and `is_migrated` is false.
    """

    db: Connection

    def __init__(
        self, path: str | Path, access: Access = Access.READ, *, create: bool = False, db: str | None = None
    ) -> None:
        self.path = Path(path).expanduser()
        self.database: Database = Sqlite(self.path)
        with ExitStack() as stack, self.guard():
            if not is_crawl_folder(self.path):
                if not (create or db):
                    raise not_a_crawl_folder(self.path)
                check_new(self.path)
            link = read_link(self.path)
            self.is_shared = bool(db or link)
            if url := db or (link and link.url):
                self.database = self._postgres(url)
            elif create:
                self.path.mkdir(parents=True, exist_ok=True)
            self.db = stack.enter_context(self.database.connect(access))
            self.responses = StoredResponses(self.path, self.db)
            found = self._get_format(self.db)  # Refuses a stranger's database before adding a lock file beside it.
            self.is_migrated = True
            if found not in (None, schema.FORMAT):
                try:
                    self._migrate()
                except FocusError:
                    if access is not Access.READ:
                        raise
                    self.is_migrated = False
            if access in (Access.WRITE, Access.CRAWL):
                stack.enter_context(self.database.held(self.db, access))
            if found is None and not create:
                home = self.database.name if self.is_shared else self.path
                raise NoCrawlError(f"{home} holds no crawl yet. Start one with 'focuscrawl crawl'.")
            if found is None:
                self._create_tables()
            if self.is_shared:
                self._check_link(link)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        if isinstance(error, DBAPIError):
            with self.guard():
                raise error

    def close(self) -> None:
        """Anything not committed is dropped."""
        with suppress(DBAPIError):  # A server that has gone has dropped it already.
            self._resources.close()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn a failure of the disk or the database into a message."""
        try:
            yield
        except DBAPIError as error:
            if explained := self.database.explain(error):
                raise explained from None
            raise
        except OSError as error:
            raise FocusError(f"Cannot use {self.path}: {error.strerror}. Check the folder and its disk.") from None

    def begin_writing(self) -> None:
        """Until the commit nobody else writes, so what is read from here on stays true."""
        if not self.db.in_transaction():
            self.db.begin()
        if not self.database.is_writing(self.db):
            self.database.begin_writing(self.db)

    def put(self, table: Table, rows: Sequence[Mapping[str, Any]], *, add: bool = False) -> None:
        """Insert rows. Where the key is taken, their values replace those that are there, or are added to them."""
        if rows:
            statement = self.database.insert(table)
            given = {name: statement.excluded[name] for name in rows[0] if name not in table.primary_key}
            values = {name: table.c[name] + value for name, value in given.items()} if add else given
            self.db.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=values), rows)

    def settings(self, *names: str) -> dict[str, Any]:
        """With no names, all."""
        query = select(schema.settings).where(*[schema.settings.c.name.in_(names)] * bool(names))
        return {row.name: row.value for row in self.db.execute(query)}

    def crawl_settings(self) -> dict[str, Any]:
        """Refuses a folder that holds only what `index` has added."""
        settings = self.settings()
        if "strategy" not in settings:
            raise NoCrawlError(f"{self.path} holds only added documents, and no crawl. Try 'focuscrawl search' on it.")
        return settings

    def warc_path(self, number: int) -> Path:
        return get_warc_path(self.path, number)

    def response(self, warc_file: int, warc_offset: int) -> Response:
        return self.responses.load_response(warc_file, warc_offset)

    def find_response(self, warc_file: int, warc_offset: int) -> Response | None:
        """Return None if the record is lost or remote."""
        try:
            return self.response(warc_file, warc_offset)
        except WarcUnavailableError:
            return None

    def size(self) -> int:
        files = [*self.path.glob(f"{DATABASE}*"), *(self.path / WARC_FOLDER).glob("*")]
        size = 0
        for file in (*files, *(self.path / INDEX_FOLDER).glob("*/*")):
            with suppress(FileNotFoundError):  # The index merges its files as it goes.
                size += file.stat().st_size
        return size

    def owns(self, path: Path) -> bool:
        path, root = path.resolve(), self.path.resolve()
        is_inside = path.is_relative_to(root / WARC_FOLDER) or path.is_relative_to(root / INDEX_FOLDER)
        return is_inside or (path.parent == root and path.name in _OWN_FILES)

    def is_in_use(self) -> bool:
        return self.database.is_in_use(self.db)

    def _postgres(self, url: str) -> Database:
        address = address_of(url)
        if (self.path / DATABASE).exists():
            raise FocusError(f"{self.path} keeps its crawl in SQLite. Leave out --db, or give a new folder.")
        from focuscrawl.store.postgres import Postgres

        return Postgres(address)

    def _check_link(self, link: Link | None) -> None:
        own = Link(self.database.name, self.settings("crawl_id")["crawl_id"])
        sizes = (file.stat().st_size for name in (WARC_FOLDER, INDEX_FOLDER) for file in self.path.glob(f"{name}/*"))
        if link and link.crawl != own.crawl and any(sizes):
            raise FocusError(f"{self.path} belongs to another crawl than the one in {own.url}. Give a new folder.")
        if not link or Link(address_of(link.url).url, link.crawl) != own:
            write_link(self.path, own)

    def _get_format(self, connection: Connection) -> str | None:
        """The stored format, or None for a database that is new, or that a kill left empty."""
        tables = set(inspect(connection).get_table_names())
        if not tables:
            return None
        if not {"alembic_version", "urls", "pages", "topics"} <= tables:
            remedy = "Give an empty database." if self.is_shared else "Give another folder."
            raise FocusError(f"{self.database.name} is not a focuscrawl database. {remedy}")
        found = str(connection.scalar(text("SELECT version_num FROM alembic_version")))
        if not found.isdigit() or int(found) > int(schema.FORMAT):
            raise FocusError(
                f"{self.path} has format {found}, and this focuscrawl reads up to {schema.FORMAT}. Upgrade focuscrawl."
            )
        return found

    def _create_tables(self) -> None:
        """The tables are committed with the caller's first rows, so that a kill leaves both or neither."""
        self.begin_writing()  # The driver begins no transaction for a change of schema.
        if self._get_format(self.db) is None:
            _upgrade_schema(self.db)
            self.put(schema.settings, [{"name": "crawl_id", "value": new_crawl_id()}])
        else:  # Another worker created them first.
            self.db.commit()

    def _migrate(self) -> None:
        """Upgrade in one transaction on a separate connection, since `self.db` may be a read-only snapshot."""
        self.db.rollback()
        with self.guard(), self.database.connect(Access.AMEND) as connection:
            # Checked on `self.db`: `connection` would first wait for the older writer's transaction.
            deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
            while self._is_locked_by_older_version():
                if time.monotonic() > deadline:
                    raise FocusError(
                        f"{self.path} is in use by an older version of focuscrawl, so it cannot be migrated to format "
                        f"{schema.FORMAT}. Stop that process, then run this command again."
                    )
                time.sleep(_LOCK_POLL_SECONDS)
            if self._get_format(connection) != schema.FORMAT:  # Another process may have migrated it first.
                _upgrade_schema(connection)
                connection.commit()

    def _is_locked_by_older_version(self) -> bool:
        """This version migrates before it takes the lock, so only an older one holds it on an older format."""
        try:
            is_locked = self.is_in_use()
            self.db.rollback()  # The format must be read from a later snapshot than the lock.
            return is_locked and self._get_format(self.db) != schema.FORMAT
        finally:
            self.db.rollback()


def _upgrade_schema(connection: Connection) -> None:
    from alembic import command, config

    alembic_config = config.Config(attributes={"connection": connection})
    alembic_config.set_main_option("script_location", "focuscrawl.store:migrations")
    with _ALEMBIC_LOCK:
        command.upgrade(alembic_config, "head")
