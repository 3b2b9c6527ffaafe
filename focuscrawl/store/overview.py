"""A look at a crawl as it runs: its hosts, the top of its queue, its latest pages and a map. Each reads few rows."""

import heapq
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Select, func, select

from focuscrawl.store.folder import Folder
from focuscrawl.store.orders import block_on, read_orders
from focuscrawl.store.records import State, decode_priority
from focuscrawl.store.schema import hosts, pages, topics, urls

ROWS = 10
MAP_PAGES = 300

_MOST_ANCESTORS = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class HostRow:
    """`blocked_as` is the blocked name that covers it, if any."""

    name: str
    pages: int
    relevant: int
    problem: str
    blocked_as: str


@dataclass(frozen=True, slots=True, kw_only=True)
class QueuedRow:
    url: str
    host: str
    score: float
    anchor: str


@dataclass(frozen=True, slots=True, kw_only=True)
class PageRow:
    """`id` and `parent` are ids of URLs. `parent` is the page that led to it."""

    id: int
    parent: int | None
    url: str
    title: str
    relevance: float
    relevant: bool
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """`hosts` are those with most pages, and all that are blocked. `map` is the latest pages, and the ways to them."""

    hosts: list[HostRow]
    queue: list[QueuedRow]
    latest: list[PageRow]
    map: list[PageRow]


def overview(path: str | Path) -> Overview:
    with Folder(path) as folder:
        blocked = read_orders(folder).blocked
        latest = _page_rows(folder, _pages().order_by(pages.c.id.desc()).limit(MAP_PAGES))
        return Overview(
            hosts=_hosts(folder, blocked), queue=_queue(folder, blocked), latest=latest[:ROWS], map=_map(folder, latest)
        )


def _hosts(folder: Folder, blocked: frozenset[str]) -> list[HostRow]:
    db, shown = folder.db, select(*hosts.c["id", "name", "pages", "problem"])
    busiest = shown.where(hosts.c.pages > 0).order_by(hosts.c.pages.desc(), hosts.c.id).limit(ROWS)
    rows = {name: HostRow(name=name, pages=0, relevant=0, problem="", blocked_as=name) for name in sorted(blocked)}
    for number, name, fetched, problem in [*db.execute(busiest), *db.execute(shown.where(hosts.c.name.in_(blocked)))]:
        relevant = db.scalar(select(func.count()).where(pages.c.host_id == number, pages.c.relevant)) or 0
        rows[name] = HostRow(
            name=name, pages=fetched, relevant=relevant, problem=problem, blocked_as=block_on(name, blocked)
        )
    return sorted(rows.values(), key=lambda row: -row.pages)


def _queue(folder: Folder, blocked: frozenset[str]) -> list[QueuedRow]:
    """The queue's index is by host, so the best URLs are sought on the hosts whose best URL is best."""
    rows = []
    every_host = folder.db.scalars(select(hosts.c.name)).all() if blocked else ()
    covered = {name for name in every_host if block_on(name, blocked)}
    for lane in folder.db.scalars(select(topics.c.id)).all():
        line = urls.c.state == State.QUEUED, urls.c.lane == lane
        best = select(func.max(urls.c.score)).where(*line, urls.c.host_id == hosts.c.id).scalar_subquery().label("best")
        leading = select(hosts.c.id, hosts.c.name, best).where(hosts.c.problem == "")
        found = folder.db.execute(leading.order_by(best.desc().nulls_last()).limit(ROWS + len(covered)))
        for number, name, _ in [row for row in found if row.name not in covered][:ROWS]:
            front = select(*urls.c["url", "score", "anchors"]).where(*line, urls.c.host_id == number)
            rows += [
                QueuedRow(url=url, host=name, score=score, anchor=next(iter(anchors), ""))
                for url, score, anchors in folder.db.execute(front.order_by(urls.c.score.desc()).limit(ROWS))
            ]
    best_rows = heapq.nlargest(ROWS, rows, key=lambda row: row.score)
    return [replace(row, score=decode_priority(row.score)) for row in best_rows]


def _map(folder: Folder, latest: list[PageRow]) -> list[PageRow]:
    shown, level = {row.id: row for row in latest}, latest
    while wanted := {row.parent for row in level if row.parent} - shown.keys():
        if len(shown) + len(wanted) > MAP_PAGES + _MOST_ANCESTORS:
            break
        level = _page_rows(folder, _pages().where(pages.c.url_id.in_(wanted)))
        shown |= {row.id: row for row in level}
    return sorted(shown.values(), key=lambda row: row.id)


def _pages() -> Select[Any]:
    columns = (
        urls.c.id,
        urls.c.parent_id.label("parent"),
        urls.c.url,
        *pages.c["title", "relevance", "relevant", "note"],
    )
    return select(*columns).join_from(pages, urls, urls.c.id == pages.c.url_id)


def _page_rows(folder: Folder, query: Select[Any]) -> list[PageRow]:
    return [PageRow(**row) for row in folder.db.execute(query).mappings()]
