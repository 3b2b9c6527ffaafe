"""What a folder needs of its database. `sqlite` and `postgres` each give it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import Any, Protocol

from msgspec import json
from sqlalchemy import Connection, NullPool
from sqlalchemy.exc import DBAPIError

from focuscrawl.errors import FocusError

ENGINE_OPTIONS: dict[str, Any] = {
    "poolclass": NullPool,
    "json_serializer": lambda value: json.encode(value).decode(),
    "json_deserializer": json.decode,
}


class Access(Enum):
    READ = auto()
    """Sees one commit throughout."""
    AMEND = auto()
    """Writes briefly, beside any crawl. Each transaction is alone from its start."""
    WRITE = auto()
    """Shuts out all who would WRITE or CRAWL. A transaction begins at its first change, so amenders get their turn."""
    CRAWL = auto()
    """As WRITE, but on PostgreSQL it admits others who CRAWL."""


class Database(Protocol):
    name: str
    patience: float
    """The seconds for which a writing transaction may stand idle, if anyone could end it; 0 for no limit."""
    insert: Callable[..., Any]
    """The dialect's own, which can say what to do on a conflict."""

    def connect(self, access: Access) -> Connection: ...

    def held(self, db: Connection, access: Access) -> AbstractContextManager[None]:
        """The lock of one who may WRITE or CRAWL."""

    def is_in_use(self, db: Connection) -> bool:
        """Whether anyone holds that lock."""

    def is_writing(self, db: Connection) -> bool: ...

    def begin_writing(self, db: Connection) -> None: ...

    def explain(self, error: DBAPIError) -> FocusError | None:
        """None for a fault of our own."""
