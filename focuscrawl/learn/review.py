"""Active learning: asking about the pages that the verdict is least sure of, and learning from the answers."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs
from sqlalchemy import delete, func, insert, select

from focuscrawl.crawl.seeds import find_url
from focuscrawl.errors import FocusError
from focuscrawl.store.checkpoints import record_checkpoint
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.judging import apply_judge, apply_judge_to, gists_of, save_judge, stored_judge
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.schema import pages, urls, user_marks
from focuscrawl.topics.judge import Judge

LEAD_CHARS = 600
STEPS = 20

_NEAR_PAGES = 150
_FLIPS_SHOWN = 5
# A running crawl waits for the database while a batch is written, and must get its turn.
_GAP_SECONDS = 0.02


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewedPage:
    """`lead` is the start of its text. `mark` is the user's, if there is one."""

    url: str
    title: str
    lead: str
    relevance: float
    relevant: bool
    mark: bool | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    """What a threshold would do. `histogram` counts pages in 20 steps of relevance; `flips` are the first to change."""

    threshold: float
    current_threshold: float
    relevant: int
    current_relevant: int
    histogram: list[int]
    flips: list[ReviewedPage]


class Review:
    """The marks of a folder. A crawl may be running there, and takes them up within seconds."""

    def __init__(self, folder: str | Path) -> None:
        self._path = folder
        with Folder(folder) as opened:
            opened.crawl_settings()

    def questions(self, count: int = 10, skip: Collection[str] = ()) -> list[ReviewedPage]:
        """The unmarked pages that lie nearest the threshold, the nearest first. `skip` holds URLs."""
        with Folder(self._path) as folder:
            judge = stored_judge(folder)
            # Stored relevances may be a little out of date, so these are judged again.
            near = _near(folder, judge.threshold, _NEAR_PAGES + count + len(skip))
            fresh = {row.url_id: judge.relevance(*row) for row in gists_of(folder, set(near) - judge.marks.keys())}
            order = sorted(fresh, key=lambda url_id: (abs(fresh[url_id] - judge.threshold), url_id))
            return [page for page in _shown(folder, order[: count + len(skip)], judge) if page.url not in skip][:count]

    def marks(self, limit: int | None = None) -> list[ReviewedPage]:
        """The marked pages, the latest first."""
        with Folder(self._path) as folder:
            return _shown(folder, list(reversed(_standing(folder)))[:limit], stored_judge(folder))

    def mark(self, url: str, relevant: bool | None, *, settle: bool = True) -> None:
        """None takes the page's mark away. Without `settle`, other pages keep their verdicts until it is called."""

        def record(folder: Folder) -> None:
            number = (folder.db.scalar(select(func.max(user_marks.c.id))) or 0) + 1
            folder.db.execute(insert(user_marks), {"id": number, "url_id": _page_id(folder, url), "relevant": relevant})

        self._change(record, settle)

    def undo(self, *, settle: bool = True) -> str:
        """Take back the latest mark. Returns its page's URL."""

        def forget(folder: Folder) -> str:
            last = folder.db.execute(select(user_marks).order_by(user_marks.c.id.desc()).limit(1)).first()
            if last is None:
                raise FocusError("There is no mark to undo. Give one first.")
            folder.db.execute(delete(user_marks).where(user_marks.c.id == last.id))
            return Ledger(folder).url(last.url_id).url

        return self._change(forget, settle)

    def preview(self, threshold: float | None = None) -> Preview:
        with Folder(self._path) as folder:
            judge, relevance, db = stored_judge(folder), pages.c.relevance, folder.db
            threshold = judge.threshold if threshold is None else _checked(threshold)
            edges = [step / STEPS for step in range(STEPS)] + [math.inf]
            counted = select(func.count()).where(pages.c.note == "")

            def between(low: float, high: float = math.inf) -> int:
                return db.scalar(counted.where(relevance >= low, relevance < high)) or 0

            low, high = sorted((threshold, judge.threshold))
            flipping = select(pages.c.url_id).where(pages.c.note == "", relevance >= low, relevance < high)
            flips = db.scalars(
                flipping.order_by(relevance if threshold < high else relevance.desc()).limit(_FLIPS_SHOWN)
            )
            return Preview(
                threshold=threshold,
                current_threshold=judge.threshold,
                relevant=between(threshold),
                current_relevant=between(judge.threshold),
                histogram=list(map(between, edges, edges[1:])),
                flips=_shown(folder, list(flips), judge),
            )

    def set_threshold(self, threshold: float, *, settle: bool = True) -> None:
        """The relevance from which a page counts as relevant."""
        with Folder(self._path, Access.AMEND) as folder, folder.guard():
            judge = stored_judge(folder)
            save_judge(folder, structs.replace(judge, serial=judge.serial + 1, threshold=_checked(threshold)))
            folder.db.commit()
        if settle:
            self.settle()

    def settle(self) -> None:
        """Bring every stored verdict into line with the marks and the threshold."""
        with Folder(self._path, Access.AMEND) as folder, folder.guard():
            judge = stored_judge(folder)
            while apply_judge(folder, judge):
                folder.db.commit()
                time.sleep(_GAP_SECONDS)
            folder.db.commit()
            record_checkpoint(folder)

    def _change[T](self, change: Callable[[Folder], T], settle: bool) -> T:
        from focuscrawl.learn.classifier import trained  # Before the database is locked: it takes a second.

        with Folder(self._path, Access.AMEND) as folder, folder.guard():
            result, before = change(folder), stored_judge(folder)
            marks = _standing(folder)
            judge = trained(structs.replace(before, serial=before.serial + 1), marks, gists_of(folder, marks))
            save_judge(folder, judge)
            apply_judge_to(folder, judge, {url_id for url_id, _ in before.marks.items() ^ marks.items()})
            folder.db.commit()
            record_checkpoint(folder)
        if settle:
            self.settle()
        return result


def _checked(threshold: float) -> float:
    if not 0 < threshold < 1:
        raise FocusError(f"The threshold cannot be {threshold:g}. Give a number between 0 and 1, such as 0.6.")
    return threshold


def _standing(folder: Folder) -> dict[int, bool]:
    """By URL id, the latest last."""
    marks: dict[int, bool] = {}
    for _, url_id, relevant in folder.db.execute(select(user_marks).order_by(user_marks.c.id)):
        marks.pop(url_id, None)
        if relevant is not None:
            marks[url_id] = relevant
    return marks


def _page_id(folder: Folder, url: str) -> int:
    ledger = Ledger(folder)
    found = find_url(ledger, url)
    page = found and ledger.page_of(ledger.destination(found).id)
    if not page:
        raise FocusError(f"This crawl has not fetched {url}. Give the URL of one of its pages.")
    if page.note:
        raise FocusError(f"{url} can never be relevant ({page.note}). Mark another page.")
    return int(page.url_id)


def _near(folder: Folder, threshold: float, each_side: int) -> list[int]:
    relevance, some = pages.c.relevance, select(pages.c.url_id).where(pages.c.note == "").limit(each_side)
    sides = (
        some.where(relevance >= threshold).order_by(relevance),
        some.where(relevance < threshold).order_by(relevance.desc()),
    )
    return [url_id for side in sides for url_id in folder.db.scalars(side)]


def _shown(folder: Folder, url_ids: list[int], judge: Judge) -> list[ReviewedPage]:
    lead = func.substr(pages.c.text, 1, LEAD_CHARS).label("lead")
    query = select(urls.c.url, pages.c.title, lead, pages.c.relevance, pages.c.relevant)
    query = query.join_from(pages, urls, urls.c.id == pages.c.url_id)
    rows: list[Any] = [folder.db.execute(query.where(pages.c.url_id == url_id)).mappings().one() for url_id in url_ids]
    return [ReviewedPage(**row, mark=judge.marks.get(url_id)) for url_id, row in zip(url_ids, rows, strict=True)]
