"""Checkpoints, which map a time to the revisions that readers could already see at that time.

A row's own timestamp precedes its commit, by up to the length of a rescore, so it cannot tell whether an earlier
export saw the row. A checkpoint is timed after the commit. A missing one repeats rows in an export and loses none.
"""

import time
from typing import NamedTuple

from sqlalchemy import func, select, text

from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import checkpoints, documents, pages

_SELECT_CURRENT = select(
    *(
        select(func.coalesce(func.max(column), 0)).scalar_subquery()
        for column in (pages.c.revision, documents.c.revision, pages.c.id)
    )
)
# Textual SQL, so that a PostgreSQL worker does not take the write lock a second time for each commit.
_INSERT = text(
    "INSERT INTO checkpoints (page_revision, document_revision, page_count, visible_at) "
    "VALUES (:page_revision, :document_revision, :page_count, :visible_at) ON CONFLICT DO NOTHING"
)


class Checkpoint(NamedTuple):
    page_revision: int
    document_revision: int
    page_count: int


def record_checkpoint(store: Folder) -> None:
    """Call after each commit that may have changed pages or documents. Commits its own transaction."""
    checkpoint = _load_current(store)
    store.db.execute(_INSERT, checkpoint._asdict() | {"visible_at": _get_database_time(store)})
    store.db.commit()


def find_checkpoint(store: Folder, before: float) -> Checkpoint:
    """Return the latest checkpoint before the Unix time `before`, which is by this machine's clock."""
    if not store.is_migrated:  # Format 1 has only the timestamps of its rows.
        return _load_current(store)
    # The query's latency makes the offset too small, which errs towards an earlier checkpoint.
    clock_offset = _get_database_time(store) - time.time()
    query = select(*checkpoints.c[Checkpoint._fields]).where(checkpoints.c.visible_at < before + clock_offset)
    row = store.db.execute(query.order_by(*(column.desc() for column in checkpoints.primary_key)).limit(1)).first()
    return Checkpoint(*row) if row else Checkpoint(0, 0, 0)


def _load_current(store: Folder) -> Checkpoint:
    return Checkpoint(*store.db.execute(_SELECT_CURRENT).one())


def _get_database_time(store: Folder) -> float:
    """Workers' clocks may differ, so a shared crawl uses the server's."""
    if store.is_shared:
        return float(store.db.execute(text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())
    return time.time()
