"""How a crawl stands."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select

from focuscrawl.freshness.rates import expected_state
from focuscrawl.store import schema
from focuscrawl.store.folder import Folder
from focuscrawl.store.histories import history_of, sample
from focuscrawl.store.records import State
from focuscrawl.store.schema import hosts, urls
from focuscrawl.store.team import live_workers
from focuscrawl.store.truncations import get_truncation_counts


class Phase(StrEnum):
    """Whether a crawl is running, or else why it stopped."""

    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"
    BUDGET = "budget"
    REQUESTS = "max-requests"
    TIME = "max-time"
    DISK = "max-disk"
    DISK_FULL = "disk-full"
    OFFLINE = "offline"
    EXHAUSTED = "exhausted"
    WAITING = "waiting"
    NO_SEED = "no-seed"
    INTERRUPTED = "interrupted"
    KILLED = "killed"


LIVE = (Phase.RUNNING, Phase.PAUSED)


class Progress(NamedTuple):
    """`dropped` counts this run's requests that gave no page. `waits_until` is a Unix time, if no host is ready.

    `ending` is why this run stopped, once it has. Other workers may go on.
    """

    pages: int
    relevant: int
    max_pages: int
    dropped: int
    waits_until: float | None = None
    is_offline: bool = False
    ending: Phase | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    session: int
    pages: int
    relevant: int
    precision: float


@dataclass(frozen=True, slots=True, kw_only=True)
class CycleReport:
    """Of the pages that were `visited`, those not counted further gave no usable answer, or their first 404."""

    started_at: str
    visited: int
    unchanged: int
    changed: int
    gone: int
    new: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """`topics` counts relevant pages, `urls` counts URLs by state, `problems` those with no page by reason.

    `vectors` names the word vectors that its runs have used, or "none". `notes` counts the pages that cannot be
    relevant, by reason, and `needs_javascript` those of them that show nothing without it, by host.
    `truncations` counts the pages and sitemaps that were cut at a limit, by code.
    `freshness` is the estimated share of the relevant pages that are up to date, and `age` the mean seconds for which
    they have not been. `workers` are the places of those that run a shared crawl.
    """

    folder: str
    state: Phase
    strategy: str
    vectors: list[str]
    topics: dict[str, int]
    has_topic: bool
    max_pages: int
    pages: int
    relevant: int
    harvest: float
    requests: int
    queued: int
    urls: dict[str, int]
    problems: dict[str, int]
    notes: dict[str, int]
    needs_javascript: dict[str, int]
    truncations: dict[str, int]
    sessions: list[Session]
    freshness: float | None = field(compare=False)
    age: float | None = field(compare=False)
    last_cycle: CycleReport | None
    workers: list[str]


def status(path: str | Path) -> Status:
    """How a crawl stands. It may be running."""
    with Folder(path) as folder:
        db, settings = folder.db, folder.crawl_settings()
        by_topic = Counter(dict.fromkeys(db.scalars(select(schema.topics.c.name).order_by(schema.topics.c.id)), 0))
        sessions, notes = [], Counter[str]()
        shells = select(hosts.c.name, hosts.c.shells).where(hosts.c.shells > 0)
        for row in db.execute(select(schema.sessions).order_by(schema.sessions.c.id)):
            by_topic.update(row.relevant)
            notes.update(row.notes)
            relevant = sum(row.relevant.values())
            sessions.append(Session(session=row.id, pages=row.pages, relevant=relevant, precision=relevant / row.pages))
        by_state, problems = _url_counts(folder)
        rows, cycle = sample(folder), settings.get("last_cycle")
        sampled = list(map(history_of, [row for row in rows if row.relevant] or rows))
        freshness, age = expected_state(sampled, time.time()) if sampled else (None, None)
        phase, is_in_use = Phase(settings["phase"]), folder.is_in_use()
        fetched = sum(session.pages for session in sessions)
        return Status(
            folder=str(path),
            state=Phase.KILLED if phase in LIVE and not is_in_use else phase,
            strategy=settings["strategy"],
            vectors=settings["vectors_used"],
            topics=dict(by_topic),
            has_topic=settings["has_topic"],
            max_pages=settings["max_pages"],
            pages=fetched,
            relevant=by_topic.total(),
            harvest=by_topic.total() / fetched if fetched else 0.0,
            requests=settings["requests"],
            queued=by_state.get(State.QUEUED, 0),
            urls=by_state,
            problems=problems,
            notes=dict(notes.most_common()),
            needs_javascript=dict(db.execute(shells.order_by(hosts.c.shells.desc(), hosts.c.id)).all()),
            truncations=get_truncation_counts(folder),
            sessions=sessions,
            freshness=freshness,
            age=age,
            last_cycle=cycle and CycleReport(**cycle),
            workers=live_workers(folder) if is_in_use else [],
        )


def final_status(path: str | Path, last: Progress | None) -> Status:
    """With the state in which one run ended, which a worker or a cycle of `refresh` does not leave in the folder."""
    found = status(path)
    return replace(found, state=last.ending) if last and last.ending else found


def relevant_count(folder: Folder) -> int:
    return sum(sum(by_topic.values()) for by_topic in folder.db.scalars(select(schema.sessions.c.relevant)))


def _url_counts(folder: Folder) -> tuple[dict[str, int], dict[str, int]]:
    """By state, and of those that have no page by reason."""
    by_state, problems, counts = Counter[str](), Counter[str](), schema.url_counts
    for state, reason, count in folder.db.execute(select(counts).order_by(*counts.primary_key)):
        by_state[state] += count
        problems[reason] += count * bool(reason)
    waiting = select(func.count()).where(urls.c.state == State.QUEUED, urls.c.host_id == hosts.c.id).scalar_subquery()
    for reason, count in folder.db.execute(select(hosts.c.problem, waiting).where(hosts.c.problem != "")):
        problems[reason] += count
    return dict(+by_state), dict((+problems).most_common())
