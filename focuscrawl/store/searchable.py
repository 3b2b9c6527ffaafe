"""What search reads from a folder: its setup, and the pages and documents that have changed."""

import warnings
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from isal import isal_zlib
from msgspec import json
from sqlalchemy import Select, delete, exists, func, insert, select, text

from focuscrawl.errors import FocusWarning
from focuscrawl.pages.privacy import Restriction
from focuscrawl.pages.response import Response
from focuscrawl.parsing.fields import Field, Source, Values
from focuscrawl.store.checkpoints import find_checkpoint
from focuscrawl.store.folder import Folder
from focuscrawl.store.layout import VERSION_QUERY, Setup, Version, version_from
from focuscrawl.store.ledger import Ledger, decode_best_in_links
from focuscrawl.store.reading import Since, exported, pages_with_places
from focuscrawl.store.records import FOREIGN, GONE, CrawledPage, State, timestamp
from focuscrawl.store.restrictions import select_restricted_ids
from focuscrawl.store.schema import documents, pages, search_setup, urls
from focuscrawl.store.stored_responses import WarcUnavailableError
from focuscrawl.store.warc_files import check_warc_files

IS_PRESENT = documents.c.digest != ""

_ROWS_AT_ONCE = 50
_SEARCHABLE_NOTES = ("", FOREIGN)
# A crawled page stands for any added copy of it.
_IS_NOT_CRAWLED = ~exists().where(urls.c.key == documents.c.key, urls.c.state == State.FETCHED)


class Entry(NamedTuple):
    """A page or a document. `name` is a record's id, or else the URL. `topic` is empty unless it is on one."""

    name: str
    url: str
    title: str
    text: str
    anchors: Sequence[str]
    topic: str
    relevance: float
    relevant: bool
    language: str
    published: str | None
    fetched_at: float
    values: Values


class Change(NamedTuple):
    """`entry` is None for what search should not find. `reached` is the version that this change completes."""

    key: str
    entry: Entry | None
    reached: Version


def version_of(folder: Folder) -> Version:
    return version_from(*folder.db.execute(text(VERSION_QUERY)).one())


def save_setup(folder: Folder, setup: Setup) -> None:
    folder.db.execute(delete(search_setup))
    folder.db.execute(insert(search_setup), {"setup": json.encode(setup).decode()})


def suggest_language(folder: Folder, language: str) -> None:
    """It holds unless the folder has been set up for search already."""
    if folder.db.scalar(select(search_setup.c.setup)) is None:
        save_setup(folder, Setup(language))


def count_changes(folder: Folder, since: Version) -> int:
    tables = (pages, since.pages), (documents, since.documents)
    return sum(folder.db.scalar(select(func.count()).where(table.c.revision > last)) or 0 for table, last in tables)


def changes(folder: Folder, since: Version, excluded: Collection[Restriction] = ()) -> Generator[Change]:
    """What has one of the restrictions `excluded` gives no entry, and no anchor to another's."""
    restricted_ids = set(folder.db.scalars(select_restricted_ids(excluded))) if excluded else set()
    setup, last_document = since.setup, since.documents
    for row in _rows(folder, _documents().where(documents.c.revision > since.documents)):
        last_document, entry = row.revision, None
        if row.digest and Restriction.ADDED not in excluded:
            values = values_of(setup.fields, row.title, row.text, row.language, partial(load_document_response, row))
            about = row.language, row.published, row.added_at
            entry = Entry(row.name, row.url, row.title, row.text, (), "", 1.0, True, *about, values)
        yield Change(row.key, entry, Version(since.pages, last_document, setup))
    shown = "revision", "title", "text", "topic", "relevance", "relevant", "language", "published", "fetched_at", "note"
    query = select(*pages.c[*shown, "warc_file", "warc_offset"], *urls.c["id", "key", "url", "anchors", "evidence"])
    query = query.join_from(pages, urls, urls.c.id == pages.c.url_id).where(pages.c.revision > since.pages)
    for row in _rows(folder, query.order_by(pages.c.revision)):
        entry = None
        if row.note in _SEARCHABLE_NOTES and row.id not in restricted_ids:
            anchors = row.anchors
            if restricted_ids:  # Only the best in-links record the page that an anchor came from.
                links = decode_best_in_links(row.evidence)
                public_anchors = {link.anchor for link in links if link.source not in restricted_ids}
                anchors = [anchor for anchor in anchors if anchor in public_anchors]
            original = partial(_response, folder, row, row.url)
            values = values_of(setup.fields, row.title, row.text, row.language, original)
            verdict = row.topic if row.relevant else "", row.relevance, row.relevant
            about = row.language, row.published, row.fetched_at
            entry = Entry(row.url, row.url, row.title, row.text, anchors, *verdict, *about, values)
        yield Change(row.key, entry, Version(row.revision, last_document, setup))


class Collected(NamedTuple):
    """`number` is a page's place in the fetch order. Documents count on from the last page.

    `change` is "new", "changed" or "gone", where changes were asked for.
    """

    number: int
    page: CrawledPage
    original: Callable[[], Response]
    change: str = ""


def collected(folder: Folder, *, everything: bool = False, since: float | None = None) -> Iterator[Collected]:
    """The relevant pages, or all; then the added documents, as pages of session 0."""
    start = None if since is None else Since(since, find_checkpoint(folder, since))
    check_warc_files(folder)
    for page, place in pages_with_places(folder, everything=everything, since=start):
        change = ""
        if start:
            is_gone = page.note == GONE or not (everything or page.relevant)
            is_new = place.first_at >= start.time or place.id > start.checkpoint.page_count
            change = "gone" if is_gone else "new" if is_new else "changed"
        shown = replace(page, text="") if change == "gone" else page
        yield Collected(place.id, shown, partial(_response, folder, place, page.url), change)
    first = Ledger(folder).page_count() + 1
    same = {"topic": "", "relevance": 1.0, "relevant": True, "score": 0.0, "depth": 0, "session": 0, "note": ""}
    if start:  # Documents have one writer at a time, so their timestamps rise with their revisions.
        is_later = documents.c.revision > start.checkpoint.document_revision
        since = min(start.time, folder.db.scalar(select(func.min(documents.c.added_at)).where(is_later)) or start.time)
    wanted = IS_PRESENT if since is None else documents.c.added_at >= since
    for number, row in enumerate(_rows(folder, _documents().where(wanted)), first):
        own = {name: getattr(row, name) for name in ("url", "title", "text", "language", "published")}
        values: dict[str, Any] = same | own | {"fetched_at": timestamp(row.added_at)}
        change = "" if since is None else "gone" if not row.digest else "new" if row.first_at >= since else "changed"
        page = CrawledPage(**values, parent=None, duplicate_of=None)
        yield Collected(number, page, partial(load_document_response, row), change)


def count_documents(store: Folder) -> int:
    """Count the added documents that are searched and exported."""
    return store.db.scalar(select(func.count()).select_from(documents).where(IS_PRESENT, _IS_NOT_CRAWLED)) or 0


def count_restricted(store: Folder, restriction: Restriction) -> int:
    """Count the searchable pages or documents that have `restriction`."""
    if restriction is Restriction.ADDED:
        return count_documents(store)
    is_restricted = pages.c.url_id.in_(select_restricted_ids([restriction]))
    return store.db.scalar(select(func.count()).where(pages.c.note.in_(_SEARCHABLE_NOTES), is_restricted)) or 0


def count_exported(store: Folder) -> dict[str, int]:
    """Count the records of a default export and of a full one, and the added documents that both include."""
    document_count = count_documents(store)
    relevant_count, total_count = (
        document_count + (store.db.scalar(select(func.count()).where(exported(everything=everything))) or 0)
        for everything in (False, True)
    )
    return {"relevant": relevant_count, "all": total_count, "added": document_count}


def _response(folder: Folder, place: Any, url: str) -> Response:
    try:
        return folder.response(place.warc_file, place.warc_offset)
    except WarcUnavailableError as error:
        warnings.warn(f"Some pages are read without their markup. {error}", FocusWarning, stacklevel=2)
        return Response(url, 200, (("Content-Type", "text/plain"),))


def values_of(
    fields: Sequence[Field], title: str, body_text: str, language: str, original: Callable[[], Response]
) -> Values:
    """If the markup cannot be parsed, warn and leave the fields that read it empty."""
    if not fields:
        return {}
    from focuscrawl.parser_pool.pool import ParseFailure
    from focuscrawl.parsing.field_values import field_values
    from focuscrawl.parsing.isolated import extract_fields_isolated

    text_fields = [field for field in fields if field.source is Source.REGEX]
    values = field_values(text_fields, f"{title}\n{body_text}", language, original)
    if markup_fields := [field for field in fields if field.source is not Source.REGEX]:
        result = extract_fields_isolated(response := original(), markup_fields, language)
        if isinstance(result, ParseFailure):
            warnings.warn(f"Cannot extract the fields of {response.url}: {result.reason}.", FocusWarning, stacklevel=2)
        else:
            values |= result
    return values


def _documents() -> Select[Any]:
    return select(documents).where(_IS_NOT_CRAWLED).order_by(documents.c.revision)


def _rows(folder: Folder, query: Select[Any]) -> Iterator[Any]:
    with folder.db.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        yield from rows


def load_document_response(row: Any) -> Response:
    return Response(row.url, 200, (("Content-Type", row.content_type),), isal_zlib.decompress(row.body))
