"""The SQL by which workers share a crawl, with no coordinator. Nothing here commits.

A site's hosts and URLs are written only by the worker that leases it. Every commit begins with `renew`, under the
lock that lets one transaction write at a time. So a worker that has been struck off can commit nothing.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from sqlalchemy import Double, Row, bindparam, cast, delete, exists, extract, false, func, insert, select, true, update

from focuscrawl.errors import LostContactError
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.schema import handovers, hosts, lessons, pages, sites, urls, workers
from focuscrawl.store.warc_files import place_of

_AT_ONCE = 5_000
_LESSONS_KEPT = 1_000
# The server's clock, since the workers' may differ.
_NOW = cast(extract("epoch", func.clock_timestamp()), Double)


@dataclass(slots=True)
class Member:
    """`pages` and `requests` are its places in the budgets. `load` is the promise of its sites."""

    id: int
    pages: int = 0
    requests: int = 0
    load: float = 0.0
    is_idle: bool = False


def live_workers(folder: Folder) -> list[str]:
    query = select(workers.c.place).where(workers.c.expires_at > _NOW).order_by(workers.c.id)
    return list(folder.db.scalars(query)) if folder.is_shared else []


class Team:
    """One worker's view. It joins on being made, and strikes off the `dead` and those whose leases are over."""

    def __init__(self, folder: Folder, lease: float, dead: Collection[int]) -> None:
        self._folder, self._db, self._lease = folder, folder.db, lease
        folder.begin_writing()
        self._strike_off([*dead, *self._db.scalars(select(workers.c.id).where(workers.c.expires_at < _NOW))])
        self.token: int = folder.settings("last_token").get("last_token", 0) + 1
        Ledger(folder).save_settings(last_token=self.token)
        self.is_first = not self._db.scalar(select(func.count()).select_from(workers))
        self._cap_leases()
        own = {"id": self.token, "pages": 0, "requests": 0, "load": 0, "is_idle": False}
        self._db.execute(insert(workers).values(**own, place=place_of(folder), expires_at=_NOW))
        if self.is_first:  # A refresh works alone, and may have met new sites.
            known = select(hosts.c.site, true(), true()).distinct()
            adding = folder.database.insert(sites).from_select(["name", "is_news", "was_held"], known)
            self._db.execute(adding.on_conflict_do_nothing())

    def renew(self) -> dict[int, Member]:
        """Extend the lease, and strike off those whose leases have run out. Returns those that are left."""
        self._folder.begin_writing()
        rows = self._db.execute(select(workers.c.expires_at - _NOW, *workers.c[Member.__slots__])).all()
        left = {row.id: row[0] for row in rows}
        if self.token not in left:
            raise LostContactError("This worker stalled for longer than its lease, and others have its sites now.")
        self._db.execute(update(workers).where(workers.c.id == self.token).values(expires_at=_NOW + self._lease))
        # If this one has been kept waiting for the lock, so have the others.
        expired = [token for token, seconds in left.items() if seconds < 0] * (left[self.token] > self._lease / 2)
        self._strike_off(expired)
        return {row.id: Member(*row[1:]) for row in rows if row.id not in expired}

    def save(self, members: Iterable[Member]) -> None:
        rows = [{"token": each.id} | {name: getattr(each, name) for name in Member.__slots__[1:]} for each in members]
        self._db.execute(update(workers).where(workers.c.id == bindparam("token")), rows)

    def leave(self) -> None:
        self._strike_off([self.token])

    def news(self) -> dict[str, bool]:
        """The sites that it has been dealt since it last took some up, and whether each has been another's."""
        query = select(sites.c.name, sites.c.was_held).where(sites.c.worker_id == self.token, sites.c.is_news)
        return dict(self._db.execute(query).all())

    def take_up(self, names: Iterable[str]) -> None:
        for some in batched(names, _AT_ONCE, strict=False):
            self._db.execute(update(sites).where(sites.c.name.in_(some)).values(is_news=False, was_held=True))

    def free_sites(self) -> Sequence[str]:
        return self._db.scalars(select(sites.c.name).where(sites.c.worker_id.is_(None)).limit(_AT_ONCE)).all()

    def deal(self, tokens: Mapping[str, int]) -> None:
        if rows := [{"site": site, "worker_id": token, "is_news": True} for site, token in tokens.items()]:
            self._db.execute(update(sites).where(sites.c.name == bindparam("site")), rows)

    def send(self, messages: Sequence[tuple[str, bool, bytes]]) -> None:
        """Each is a site, whether it is weighed, and the message."""
        if not messages:
            return
        adding = self._folder.database.insert(sites).values(is_news=true(), was_held=false()).on_conflict_do_nothing()
        self._db.execute(adding, [{"name": name} for name in dict.fromkeys(site for site, _, _ in messages)])
        numbered = enumerate(messages, (self._db.scalar(select(func.max(handovers.c.id))) or 0) + 1)
        rows = [dict(zip(handovers.c.keys(), (number, *each), strict=True)) for number, each in numbered]
        self._db.execute(insert(handovers), rows)

    def mail(self) -> dict[int, bytes]:
        """What has been sent to its sites, in order. It stays until `acknowledge`."""
        own = select(*handovers.c["id", "message"]).join_from(handovers, sites, sites.c.name == handovers.c.site)
        own = own.where(sites.c.worker_id == self.token).order_by(handovers.c.id).limit(_AT_ONCE)
        return dict(self._db.execute(own).all())

    def acknowledge(self, ids: Collection[int], links: Mapping[int, list[int]], redirects: Mapping[int, int]) -> None:
        """Only a site's worker knows the ids of its URLs, so it fills them in where they were linked from."""
        if ids:
            self._db.execute(delete(handovers).where(handovers.c.id.in_(ids)))
        stored = select(*pages.c["url_id", "links"]).where(pages.c.url_id.in_(links))
        if rows := links and [
            {"of": source, "links": list(dict.fromkeys(old + links[source]))}
            for source, old in self._db.execute(stored)
        ]:
            self._db.execute(update(pages).where(pages.c.url_id == bindparam("of")), rows)
        if rows := [{"of": source, "redirect_id": target} for source, target in redirects.items()]:
            self._db.execute(update(urls).where(urls.c.id == bindparam("of")), rows)

    def has_mail(self) -> bool:
        """For anyone."""
        return bool(self._db.scalar(select(exists(handovers.select()))))

    def has_news(self) -> bool:
        """Whether any site waits for a worker, or for its worker to take it up."""
        return bool(self._db.scalar(select(exists().where(sites.c.is_news))))

    def teach(self, by_page: Mapping[int, bytes]) -> None:
        if rows := [{"id": number, "worker_id": self.token, "lesson": each} for number, each in by_page.items()]:
            self._db.execute(insert(lessons), rows)
            self._db.execute(delete(lessons).where(lessons.c.id < max(by_page) - _LESSONS_KEPT))

    def lessons(self, after: int, most: int) -> list[Row[int, bytes]]:
        """The latest that the others have given since that page, in order."""
        others = select(lessons.c.id, lessons.c.lesson).where(lessons.c.id > after, lessons.c.worker_id != self.token)
        found: Any = self._db.execute(others.order_by(lessons.c.id.desc()).limit(most)).all()
        return list(reversed(found))

    def _cap_leases(self) -> None:
        """Shorten the leases that were renewed while the server's clock was ahead."""
        settings = self._folder.settings("max_lease", "last_run")
        others_lease = settings.get("max_lease") or settings.get("last_run", {}).get("lease", 0)
        max_lease = self._lease if self.is_first else max(self._lease, others_lease)
        Ledger(self._folder).save_settings(max_lease=max_lease)
        is_too_late = workers.c.expires_at > _NOW + max_lease
        self._db.execute(update(workers).where(is_too_late).values(expires_at=_NOW + max_lease))

    def _strike_off(self, tokens: Collection[int]) -> None:
        if tokens:
            self._db.execute(delete(workers).where(workers.c.id.in_(tokens)))
            freed = {"worker_id": None, "is_news": True}
            self._db.execute(update(sites).where(sites.c.worker_id.in_(tokens)).values(freed))
