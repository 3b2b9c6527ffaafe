"""A crawl's pages, as users get them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, select, true

from focuscrawl.store.checkpoints import Checkpoint
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import GONE, CrawledPage, timestamp
from focuscrawl.store.schema import page_changes, pages, urls


class Place(NamedTuple):
    """Where a page stands in its folder. `id` is its place in the fetch order."""

    id: int
    url_id: int
    warc_file: int
    warc_offset: int
    first_at: float


class Since(NamedTuple):
    """The start of an incremental export: a Unix time, and the last checkpoint before it."""

    time: float
    checkpoint: Checkpoint


def read_pages(path: str | Path, *, everything: bool = False) -> Iterator[CrawledPage]:
    """The relevant pages of a crawl, or with `everything` all its pages, in fetch order."""
    with Folder(path) as folder:
        yield from stored_pages(folder, everything=everything)


def stored_pages(folder: Folder, *, everything: bool = False, url_id: int | None = None) -> Iterator[CrawledPage]:
    return (page for page, _ in pages_with_places(folder, everything=everything, url_id=url_id))


def exported(*, everything: bool) -> ColumnElement[bool]:
    return pages.c.note != GONE if everything else pages.c.relevant


def pages_with_places(
    folder: Folder, *, everything: bool = False, url_id: int | None = None, since: Since | None = None
) -> Iterator[tuple[CrawledPage, Place]]:
    """With `since`, only those that have changed since then, among them any that are no longer to be exported."""
    parents, originals = urls.alias(), urls.alias()
    query = (
        select(
            *pages.c[Place._fields],
            *pages.c["title", "text", "topic", "relevance", "relevant", "session", "fetched_at"],
            *pages.c["language", "published", "note"],
            *urls.c["url", "score", "depth"],
            parents.c.url.label("parent"),
            originals.c.url.label("duplicate_of"),
        )
        .join_from(pages, urls, urls.c.id == pages.c.url_id)
        .outerjoin(parents, parents.c.id == urls.c.parent_id)
        .outerjoin(originals, originals.c.id == pages.c.duplicate_of)
        .order_by(pages.c.id)
    )
    if url_id is not None:
        query = query.where(pages.c.url_id == url_id)
    elif since is not None:
        query = query.where(_has_changed(folder, since), true() if everything else pages.c.was_relevant)
    else:
        query = query.where(exported(everything=everything))
    for row in folder.db.execute(query.execution_options(yield_per=100)).mappings():
        values = {**row, "fetched_at": timestamp(row["fetched_at"])}
        place = Place(*map(values.pop, Place._fields))
        yield CrawledPage(**values), place


def _has_changed(store: Folder, since: Since) -> ColumnElement[bool]:
    condition = (pages.c.changed_at >= since.time) | (pages.c.id > since.checkpoint.page_count)
    if not store.is_migrated:
        return condition
    return condition | exists().where(
        page_changes.c.url_id == pages.c.url_id,
        page_changes.c.changed_at == pages.c.changed_at,
        page_changes.c.revision > since.checkpoint.page_revision,
    )
