"""SQL for groups of duplicates: loading a candidate, and demoting a stored original."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

from msgspec import structs
from sqlalchemy import Row, bindparam, select, update

from focuscrawl.store.folder import Folder
from focuscrawl.store.judging import apply_judge_to, save_judge, stored_judge
from focuscrawl.store.records import DUPLICATE
from focuscrawl.store.schema import pages, urls, user_marks
from focuscrawl.store.verdicts import revise_pages

type PageRow = Row[*tuple[Any, ...]]

_BATCH_SIZE = 5_000
_PAGES_WITH_URLS = select(*pages.c["id", "url_id", "title"], urls.c.url).join(urls, urls.c.id == pages.c.url_id)
_SELECT_CANDIDATE = _PAGES_WITH_URLS.add_columns(
    *pages.c["note", "duplicate_of", "sketches", "warc_file", "warc_offset"]
).where(pages.c.url_id == bindparam("url_id"))


class DuplicateRepository:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._db = folder, folder.db
        self._previous_duplicates: dict[int, tuple[int, float]] = {}

    def load_page(self, url_id: int) -> PageRow | None:
        return self._db.execute(_SELECT_CANDIDATE, {"url_id": url_id}).first()

    def load_text(self, url_id: int) -> str:
        return self._db.scalar(select(pages.c.text).where(pages.c.url_id == url_id)) or ""

    def iterate_originals(self) -> Iterator[Sequence[PageRow]]:
        """Yield batches of the URLs and titles of the pages that are not duplicates, in fetch order."""
        query, last_id = _PAGES_WITH_URLS.where(pages.c.note != DUPLICATE).order_by(pages.c.id).limit(_BATCH_SIZE), 0
        while rows := self._db.execute(query.where(pages.c.id > last_id)).all():
            yield rows
            last_id = rows[-1].id

    def find_originals(self, url_ids: Collection[int]) -> dict[int, int]:
        """Return the original of each of `url_ids` that is stored as a duplicate."""
        query = select(pages.c.url_id, pages.c.duplicate_of).where(pages.c.note == DUPLICATE)
        batches = batched(url_ids, _BATCH_SIZE, strict=False)
        return dict(row for batch in batches for row in self._db.execute(query.where(pages.c.url_id.in_(batch))).all())

    def snapshot_demotions(self) -> None:
        """Record the duplicates of later pages, so that demoting them again does not change their `changed_at`."""
        originals = pages.alias()
        query = select(*pages.c["url_id", "duplicate_of", "changed_at"])
        query = query.join(originals, originals.c.url_id == pages.c.duplicate_of).where(originals.c.id > pages.c.id)
        self._previous_duplicates = {row.url_id: (row.duplicate_of, row.changed_at) for row in self._db.execute(query)}

    def demote_page(self, url_id: int, original_id: int, now: float) -> None:
        """Make the page `url_id` and its duplicates point to `original_id`."""
        self.exclude_group(url_id, DUPLICATE, now, original_id)

    def exclude_group(self, url_id: int, note: str, now: float, original_id: int | None = None) -> None:
        """Set `note` and `duplicate_of` on the page `url_id` and on its duplicates."""
        query = select(*pages.c["url_id", "note", "duplicate_of"]).order_by(pages.c.id)
        is_member = (pages.c.url_id == url_id) | ((pages.c.duplicate_of == url_id) & (pages.c.note == DUPLICATE))
        member_ids = [
            row.url_id
            for row in self._db.execute(query.where(is_member)).all()
            if row.url_id != original_id and (row.note, row.duplicate_of) != (note, original_id)
        ]
        values = {"note": note, "relevant": False, "duplicate_of": original_id, "changed_at": now}
        revise_pages(self._folder, [values | {"of": member_id} for member_id in member_ids], now)
        for member_id in member_ids:
            previous = self._previous_duplicates.get(member_id)
            if previous and previous[0] == original_id:
                self._db.execute(update(pages).where(pages.c.url_id == member_id).values(changed_at=previous[1]))

    def transfer_labels(self, original_ids: Mapping[int, int]) -> None:
        """Move the user's label from each key of `original_ids` to its value, unless that page has its own."""
        classifier = stored_judge(self._folder)
        moves = {
            url_id: original_id
            for url_id, original_id in original_ids.items()
            if url_id in classifier.marks and original_id not in classifier.marks
        }
        if not moves:
            return
        for url_id, original_id in moves.items():
            self._db.execute(update(user_marks).where(user_marks.c.url_id == url_id).values(url_id=original_id))
        labels = {moves.get(url_id, url_id): label for url_id, label in classifier.marks.items()}
        classifier = structs.replace(classifier, serial=classifier.serial + 1, marks=labels)
        save_judge(self._folder, classifier)
        apply_judge_to(self._folder, classifier, list(moves.values()))
