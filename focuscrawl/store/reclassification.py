"""The SQL that keeps hosts consistent when stored pages are classified again."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import ColumnElement, bindparam, func, select, update

from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import DUPLICATE
from focuscrawl.store.schema import hosts, pages


def count_redundant_pages(store: Folder) -> Counter[int]:
    """Return the number of duplicates, soft errors and bot challenges by host ID."""
    is_redundant = pages.c.note.in_((DUPLICATE, PageKind.ERROR, PageKind.CHALLENGE))
    query = select(pages.c.host_id, func.count()).where(is_redundant).group_by(pages.c.host_id)
    return Counter(dict(store.db.execute(query).all()))


def reset_trap_statistics(store: Folder, host_ids: Collection[int]) -> None:
    if host_ids:
        statement = update(hosts).where(hosts.c.id == bindparam("host")).values(families={})
        store.db.execute(statement, [{"host": host_id} for host_id in host_ids])


def recount_host_pages(store: Folder) -> None:
    """Set each host's counts of relevant pages and of pages that need JavaScript from the rows of its pages."""

    def count_pages(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return select(func.count()).where(pages.c.host_id == hosts.c.id, condition).scalar_subquery()

    counts = {"relevant": count_pages(pages.c.relevant), "shells": count_pages(pages.c.note == PageKind.SHELL)}
    store.db.execute(update(hosts).where(hosts.c.pages > 0).values(counts))
