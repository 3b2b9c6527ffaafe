"""The names inside a crawl folder, and how far its contents have come.

Importing SQLAlchemy would take half the time of a search from the command line, so this does without.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct, json

from focuscrawl.errors import FocusError, NoCrawlError
from focuscrawl.parsing.fields import Field
from focuscrawl.store.sqlite_connection import connect_reader

DATABASE = "crawl.sqlite"
LINK = "database.json"
LOCK = "crawl.lock"
WARC_FOLDER = "warc"
INDEX_FOLDER = "index"
INDEX_LOCK = f"{INDEX_FOLDER}/writer.lock"

VERSION_QUERY = (
    "SELECT (SELECT max(revision) FROM pages), (SELECT max(revision) FROM documents), (SELECT setup FROM search_setup)"
)


class Setup(Struct, frozen=True):
    """What the search index is built for. `language` is its stemmer's."""

    language: str = "en"
    fields: tuple[Field, ...] = ()


class Version(Struct, frozen=True):
    """The latest revisions of a folder's pages and documents."""

    pages: int
    documents: int
    setup: Setup


def version_from(pages: int | None, documents: int | None, setup: str | None) -> Version:
    return Version(pages or 0, documents or 0, json.decode(setup or "{}", type=Setup))


def peek_version(path: Path) -> Version | None:
    """None if anything is amiss: opening the Folder then says what."""
    rows = _peek_rows(path, VERSION_QUERY)
    try:
        return version_from(*rows[0]) if rows else None
    except ValueError:
        return None


def peek_warc_sizes(path: Path) -> dict[int, int]:
    """Return the committed size of each WARC file by ID, or nothing if `path` has no readable SQLite file."""
    return dict(_peek_rows(path, "SELECT id, size FROM warc_files"))


def _peek_rows(path: Path, query: str) -> list[Any]:
    if not (path / DATABASE).is_file():
        return []
    try:
        with closing(connect_reader(path / DATABASE)) as db:
            return db.cursor().execute(query).fetchall()
    except sqlite3.Error:
        return []


def get_warc_path(crawl_directory: Path, file_id: int) -> Path:
    return crawl_directory / WARC_FOLDER / f"{file_id:05d}.warc.gz"


def is_crawl_folder(path: Path) -> bool:
    return (path / DATABASE).exists() or is_shared(path)


def is_shared(path: Path) -> bool:
    """Whether its tables are in PostgreSQL."""
    return (path / LINK).exists()


def not_a_crawl_folder(path: Path) -> FocusError:
    return NoCrawlError(f"{path} is not a crawl folder. Give the folder that 'crawl --out' or 'index' made.")
