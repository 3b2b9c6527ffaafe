"""SQL for the restrictions on URLs. A restriction is permanent, since anchors outlive the response that had them."""

from collections.abc import Collection, Iterable
from itertools import batched
from pathlib import Path
from typing import Any

from sqlalchemy import Select, delete, select, union_all

from focuscrawl.pages.privacy import Restriction, detect_restrictions
from focuscrawl.pages.response import Response
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import listings, pages, restrictions, urls
from focuscrawl.store.verdicts import update_pages

# The code of a format-1 response whose WARC record has not been inspected. It may have any restriction.
_UNVERIFIED = "unverified"
_BATCH_SIZE = 2_000


def save_restrictions(store: Folder, rows: Iterable[tuple[int, Restriction]]) -> None:
    """Each row is a URL id and a restriction. A stored page that gains one gets a new revision, for the index."""
    if values := [{"url_id": url_id, "code": code} for url_id, code in rows]:
        statement = store.database.insert(restrictions).on_conflict_do_nothing().returning(restrictions.c.url_id)
        update_pages(store, [{"of": url_id} for url_id in sorted(set(store.db.scalars(statement, values)))])


def select_restricted_ids(excluded: Collection[Restriction]) -> Select[Any]:
    """Select the ids of the URLs that have one of the restrictions `excluded`, and of their redirect targets.

    A signed URL to which an authenticated request was redirected needs no credentials, but is no more public.
    """
    codes = [*excluded, _UNVERIFIED] if set(excluded) - {Restriction.ADDED} else []
    restricted = select(restrictions.c.url_id).where(restrictions.c.code.in_(codes)).cte(recursive=True)
    targets = select(urls.c.redirect_id).join(restricted, restricted.c.url_id == urls.c.id)
    return select(restricted.union(targets.where(urls.c.redirect_id.is_not(None))).c.url_id)


def verify_format_1_responses(path: Path) -> int:
    """Derive the restrictions of format-1 responses from their WARC records. Return how many were read.

    One whose record is lost or remote stays unverified.
    """
    verified_count = 0
    unverified_ids = select(restrictions.c.url_id).where(restrictions.c.code == _UNVERIFIED)
    locations = (
        select(*table.c["url_id", "warc_file", "warc_offset"]).where(table.c.url_id.in_(unverified_ids))
        for table in (pages, listings)
    )
    with Folder(path) as reader:
        for batch in batched(reader.db.execute(union_all(*locations)).all(), _BATCH_SIZE, strict=False):
            verified: dict[int, set[Restriction]] = {}
            for url_id, warc_file, warc_offset in batch:
                if response := reader.find_response(warc_file, warc_offset):
                    verified[url_id] = _infer_restrictions(response)
            verified_count += len(verified)
            with Folder(path, Access.AMEND) as writer:
                save_restrictions(writer, ((url_id, code) for url_id, codes in verified.items() for code in codes))
                is_verified = restrictions.c.url_id.in_(verified), restrictions.c.code == _UNVERIFIED
                writer.db.execute(delete(restrictions).where(*is_verified))
                writer.db.commit()
    return verified_count


def _infer_restrictions(response: Response) -> set[Restriction]:
    """Format 1 does not record the credentials of earlier runs, so any sign of them in `response` counts."""
    varying_headers = {name.strip().lower() for name in ",".join(response.all_headers("vary")).split(",")}
    has_sign = b"[removed]" in response.body or not varying_headers.isdisjoint({"cookie", "authorization"})
    return detect_restrictions(response) | ({Restriction.AUTHENTICATED} if has_sign else set())
