"""The folder's Judge, and bringing the stored verdicts into line with it."""

import time
from collections.abc import Collection, Sequence
from itertools import batched
from typing import Any

from msgspec import json
from sqlalchemy import Row, delete, insert, select, update

from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import gists, judges, pages
from focuscrawl.store.verdicts import revise_pages
from focuscrawl.topics.judge import Judge

# Each page that changes is indexed again, and every mark moves nearly every page a little.
TOLERANCE = 0.05
_BATCH = 500


def judge_serial(folder: Folder) -> int:
    return folder.db.scalar(select(judges.c.serial)) or 0


def stored_judge(folder: Folder) -> Judge:
    return json.decode(folder.db.scalar(select(judges.c.judge)) or "{}", type=Judge)


def save_judge(folder: Folder, judge: Judge) -> None:
    folder.db.execute(delete(judges))
    folder.db.execute(insert(judges), {"serial": judge.serial, "applied_to": 0, "judge": json.encode(judge).decode()})


def gists_of(folder: Folder, url_ids: Collection[int]) -> list[Row[*tuple[Any, ...]]]:
    batches = batched(url_ids, 5_000, strict=False)
    return [row for some in batches for row in folder.db.execute(select(gists).where(gists.c.url_id.in_(some)))]


def apply_judge(folder: Folder, judge: Judge) -> bool:
    """To the next batch of pages. Whether any are left. It may run beside a crawl, and beside itself."""
    db = folder.db
    folder.begin_writing()
    last = db.scalar(select(judges.c.applied_to).where(judges.c.serial == judge.serial))
    if last is None:  # There is a newer judge, and whoever made it applies it.
        return False
    rows = db.execute(_judged().where(pages.c.id > last).order_by(pages.c.id).limit(_BATCH)).all()
    if rows:
        _rejudge(folder, judge, rows)
        db.execute(update(judges).values(applied_to=rows[-1].id))
    return len(rows) == _BATCH


def apply_judge_to(folder: Folder, judge: Judge, url_ids: Collection[int]) -> None:
    _rejudge(folder, judge, folder.db.execute(_judged().where(pages.c.url_id.in_(url_ids))).all())


def _judged() -> Any:
    verdict = pages.c["id", "url_id", "relevance", "relevant", "note"]
    return select(*verdict, *gists.c["prior", "gist"]).join_from(pages, gists, gists.c.url_id == pages.c.url_id)


def _rejudge(folder: Folder, judge: Judge, rows: Sequence[Any]) -> None:
    changed = []
    for row in rows:
        relevance = judge.relevance(row.url_id, row.prior, row.gist)
        relevant = relevance >= judge.threshold and not row.note
        is_exact = not judge.marks or row.url_id in judge.marks or row.relevance == 1
        has_crossed = (row.relevance >= judge.threshold) != (relevance >= judge.threshold)
        if relevant != row.relevant or has_crossed or abs(relevance - row.relevance) > TOLERANCE * (not is_exact):
            changed.append({"of": row.url_id, "relevance": relevance, "relevant": relevant})
    revise_pages(folder, changed, time.time())
