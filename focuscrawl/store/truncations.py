"""The truncation codes of pages and sitemaps, and a running count of each code. Nothing here commits."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import batched

from sqlalchemy import bindparam, delete, insert, select

from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import truncation_counts, truncations

_BATCH_SIZE = 5_000
_DELETE = delete(truncations).where(truncations.c.url_id == bindparam("url"), truncations.c.code == bindparam("name"))
# Set when sitemaps and feeds are queued. Parsing a page again does not reproduce these, so it must not clear them.
_DISCOVERY_CODES = (Truncation.FEEDS, Truncation.ROBOTS_SITEMAPS)


def save_truncations(store: Folder, codes_by_url_id: Mapping[int, Collection[Truncation]]) -> None:
    """Replace the parser's codes for each URL id. An empty collection clears them."""
    for url_ids in batched(codes_by_url_id, _BATCH_SIZE, strict=False):
        query = select(truncations).where(truncations.c.url_id.in_(url_ids))
        stored = {(row.url_id, row.code) for row in store.db.execute(query)}
        current = {(url_id, code.value) for url_id in url_ids for code in codes_by_url_id[url_id]}
        added = sorted(current - stored)
        removed = [(url_id, code) for url_id, code in stored - current if code not in _DISCOVERY_CODES]
        if added:
            store.db.execute(insert(truncations), [{"url_id": url_id, "code": code} for url_id, code in added])
        if removed:
            store.db.execute(_DELETE, [{"url": url_id, "name": code} for url_id, code in removed])
        deltas = Counter(code for _, code in added)
        deltas.subtract(code for _, code in removed)
        store.put(truncation_counts, [{"code": code, "url_count": delta} for code, delta in deltas.items()], add=True)


def get_truncations(store: Folder, url_id: int) -> tuple[Truncation, ...]:
    if not store.is_migrated:
        return ()
    query = select(truncations.c.code).where(truncations.c.url_id == url_id)
    return tuple(sorted(map(Truncation, store.db.scalars(query))))


def get_truncation_counts(store: Folder) -> dict[str, int]:
    """Return the number of URLs with each code, most frequent first."""
    if not store.is_migrated:
        return {}
    rows = store.db.execute(select(truncation_counts).where(truncation_counts.c.url_count > 0))
    return dict(sorted(((row.code, row.url_count) for row in rows), key=lambda item: (-item[1], item[0])))
