"""The SQL of `refresh`: what is known of how each page changes, and the new links that wait to be fetched."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

from msgspec import json
from sqlalchemy import Select, delete, func, select

from focuscrawl.freshness.history import History, first_history
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import GONE, State
from focuscrawl.store.schema import histories, listings, new_links, pages, urls

_AT_ONCE = 5_000
_SAMPLE_PAGES = 1_000
_VERDICT = "relevance", "relevant", "first_at"
_HISTORIES = json.Decoder(History)


def history_of(row: Any) -> History:
    return _HISTORIES.decode(row.history) if row.history else first_history(row.fetched_at, row.etag, row.last_modified)


def _with_history(table: Any, *columns: str) -> Select[Any]:
    query = select(*table.c["url_id", "fetched_at", "etag", "last_modified", *columns], histories.c.history)
    return query.outerjoin_from(table, histories, histories.c.url_id == table.c.url_id)


def sample(folder: Folder) -> Sequence[Any]:
    """Rows of pages from all through the crawl, each with its verdict and the time of its first fetch."""
    total = folder.db.scalar(select(func.max(pages.c.id))) or 0
    ids = {1 + place * total // _SAMPLE_PAGES for place in range(_SAMPLE_PAGES)}
    query = _with_history(pages, *_VERDICT)
    return folder.db.execute(query.where(pages.c.id.in_(ids), pages.c.note != GONE)).all()


class Histories:
    """A history that has been changed must be `put`, and is written by the next `save`."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._db = folder, folder.db
        self._unsaved: dict[int, History] = {}

    def get(self, url_ids: Collection[int]) -> dict[int, History]:
        """For those that are pages or listings."""
        found = {}
        for some in batched(url_ids, _AT_ONCE, strict=False):
            for table in (pages, listings):
                for row in self._db.execute(_with_history(table).where(table.c.url_id.in_(some))):
                    found[row.url_id] = self._unsaved.get(row.url_id) or history_of(row)
        return found

    def put(self, url_id: int, history: History) -> None:
        self._unsaved[url_id] = history

    def save(self) -> None:
        rows = [{"url_id": url_id, "history": json.encode(each).decode()} for url_id, each in self._unsaved.items()]
        self._folder.put(histories, rows)
        self._unsaved.clear()

    def all_pages(self) -> Iterator[Sequence[Any]]:
        """In batches, each row with its verdict and its URL's depth and parent."""
        self.save()
        query = _with_history(pages, "id", *_VERDICT).add_columns(*urls.c["depth", "parent_id"])
        query, last = query.join(urls, urls.c.id == pages.c.url_id).order_by(pages.c.id).limit(_AT_ONCE), 0
        while rows := self._db.execute(query.where(pages.c.id > last)).all():
            yield rows
            last = rows[-1].id

    def relevant_children(self) -> Counter[int | None]:
        parents = select(urls.c.parent_id).join_from(pages, urls, urls.c.id == pages.c.url_id).where(pages.c.relevant)
        return Counter(self._db.scalars(parents))

    def all_listings(self) -> dict[int, History]:
        return {row.url_id: history_of(row) for row in self._db.execute(_with_history(listings))}

    def load_page(self, url_id: int) -> Any:
        """Return the columns of the page with which a new response is compared."""
        content = pages.c["title", "text", "published", "language", "note", "duplicate_of", "links"]
        query = select(*content, *pages.c["fetched_at", "warc_file", "warc_offset"])
        return self._db.execute(query.where(pages.c.url_id == url_id)).one()

    def iterate_host_histories(self, host_id: int) -> Iterator[History]:
        """Yield the histories of the host's pages that are not retired."""
        self.save()
        rows = self._db.execute(_with_history(pages).where(pages.c.host_id == host_id, pages.c.note != GONE))
        return map(history_of, rows)

    def is_response_lost(self, url_id: int, *, is_listing: bool) -> bool:
        """Return whether the WARC record of a stored page or listing is damaged or missing."""
        table = listings if is_listing else pages
        row = self._db.execute(select(*table.c["warc_file", "warc_offset"]).where(table.c.url_id == url_id)).first()
        return row is not None and self._folder.responses.is_lost(*row)

    def copies_of(self, url_id: int) -> Sequence[int]:
        return self._db.scalars(select(pages.c.url_id).where(pages.c.duplicate_of == url_id)).all()

    def add_new_links(self, hubs: Mapping[int, int]) -> None:
        self._folder.put(new_links, [{"url_id": url_id, "hub_id": hub} for url_id, hub in hubs.items()])

    def new_links(self, limit: int) -> dict[int, int]:
        """The hub of each of the best that are queued. Those that are done with are dropped."""
        state = select(urls.c.state).where(urls.c.id == new_links.c.url_id).scalar_subquery()
        self._db.execute(delete(new_links).where(state.not_in((State.QUEUED, State.UNAVAILABLE))))
        queued = select(new_links).join(urls, urls.c.id == new_links.c.url_id).where(urls.c.state + "" == State.QUEUED)
        return dict(self._db.execute(queued.order_by(urls.c.score.desc(), urls.c.id).limit(limit)).all())
