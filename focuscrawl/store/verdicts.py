"""Adding and changing pages, which keeps their sessions' counts and their revisions in step."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update

from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import page_changes, pages, sessions

type PageRow = Mapping[str, Any]

_VERDICT = pages.c["url_id", "session", "topic", "relevant", "note", "changed_at", "was_relevant"]


def session_of(number: int, session_size: int) -> int:
    return (number - 1) // session_size + 1


def add_pages(folder: Folder, rows: Sequence[dict[str, Any]], session_size: int) -> int:
    """Gives each row its `id` and `session`, since only the commit knows its place among workers. Returns the last."""
    folder.begin_writing()
    last = folder.db.scalar(select(func.max(pages.c.id))) or 0
    for number, row in enumerate(rows, last + 1):
        row.update(id=number, session=session_of(number, session_size), was_relevant=row["relevant"])
        row["changed_at"] = row.setdefault("first_at", row["fetched_at"])
    if rows:
        folder.db.execute(insert(pages), _revised(folder, rows))
        _count(folder, ((row, 1) for row in rows))
    return last + len(rows)


def revise_pages(folder: Folder, rows: Iterable[PageRow], now: float) -> None:
    """As `update_pages`, for rows that may change a verdict and may differ in their keys."""
    for some in batched(rows, 1_000, strict=False):
        folder.begin_writing()
        stored = folder.db.execute(select(*_VERDICT).where(pages.c.url_id.in_(row["of"] for row in some))).mappings()
        before: dict[int, dict[str, Any]] = {row["url_id"]: dict(row) for row in stored}
        rows_by_columns, counted, changed_ids = defaultdict(list), [], []
        for row in some:
            old = before[row["of"]]
            new = old | dict(row)
            changed_at = new["changed_at"] if new["relevant"] == old["relevant"] else now
            derived = {"changed_at": changed_at, "was_relevant": old["was_relevant"] or new["relevant"]}
            rows_by_columns[frozenset(row)].append({**row, **derived})
            counted += [(old, -1), (new, 1)]
            if changed_at != old["changed_at"] or new["relevant"] != old["relevant"]:
                changed_ids.append(row["of"])
        for revised in rows_by_columns.values():
            update_pages(folder, revised)
        changes = select(*pages.c["url_id", "changed_at", "revision"]).where(pages.c.url_id.in_(changed_ids))
        folder.put(page_changes, list(map(dict, folder.db.execute(changes).mappings())))
        _count(folder, counted)


def update_pages(folder: Folder, rows: Sequence[PageRow]) -> None:
    """Each row names its page's URL id as `of`, and all have the same keys. Search reads these pages again."""
    if rows:
        folder.db.execute(update(pages).where(pages.c.url_id == bindparam("of")), _revised(folder, rows))


def _revised(folder: Folder, rows: Sequence[PageRow]) -> list[dict[str, Any]]:
    folder.begin_writing()
    last = folder.db.scalar(select(func.max(pages.c.revision))) or 0
    return [{**row, "revision": revision} for revision, row in enumerate(rows, last + 1)]


def _count(folder: Folder, changes: Iterable[tuple[PageRow, int]]) -> None:
    """Each page is added to its session's counts, or with -1 taken from them."""
    totals: dict[int, dict[str, Any]] = defaultdict(lambda: {"pages": 0, "relevant": Counter(), "notes": Counter()})
    for page, sign in changes:
        total = totals[page["session"]]
        total["pages"] += sign
        total["relevant"][page["topic"]] += sign * page["relevant"]
        total["notes"][page["note"]] += sign * bool(page["note"])
    for old in folder.db.execute(select(sessions).where(sessions.c.id.in_(totals))).all():
        totals[old.id]["pages"] += old.pages
        totals[old.id]["relevant"].update(old.relevant)
        totals[old.id]["notes"].update(old.notes)
    rows = [
        {"id": number, "pages": total["pages"], "relevant": dict(+total["relevant"]), "notes": dict(+total["notes"])}
        for number, total in totals.items()
    ]
    folder.put(sessions, rows)
