"""The SQL of a running crawl. Nothing here commits: a batch's rows go in together or not at all."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import batched, count, product
from typing import Any

from msgspec import convert, msgpack, to_builtins
from sqlalchemy import Boolean, Row, and_, bindparam, case, delete, func, insert, or_, select, true, update

from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store import schema
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import Host, InLink, PatternStats, State, Url
from focuscrawl.store.schema import hosts, pages, url_counts, urls
from focuscrawl.store.truncations import save_truncations
from focuscrawl.store.verdicts import update_pages

_BY_KEYS = select(urls).where(urls.c.key.in_(bindparam("keys", expanding=True)))
_BY_ID = select(urls).where(urls.c.id == bindparam("url_id"))
_IN_ORDER = urls.c.score.desc(), urls.c.id
_LINE_IDS = select(urls.c.id).where(
    urls.c.state == State.QUEUED,
    urls.c.host_id == bindparam("host"),
    urls.c.lane == bindparam("in_lane"),
    urls.c.score <= bindparam("at_score"),
    or_(urls.c.score < bindparam("at_score"), urls.c.id >= bindparam("first_id")),
)
_LINE = select(urls).where(urls.c.id.in_(_LINE_IDS.order_by(*_IN_ORDER).limit(bindparam("limit")))).order_by(*_IN_ORDER)
_STORED = select(*pages.c["id", "url_id", "warc_file", "warc_offset", "note", "duplicate_of", "reasons", "sketches"])
# Where a redirect leads to another worker's site, it is that worker who fills in its target.
_KEPT_REDIRECT = case((bindparam("is_redirected", type_=Boolean), urls.c.redirect_id))
_REDIRECT = func.coalesce(bindparam("redirect", type_=schema.Id), _KEPT_REDIRECT)
_UPDATE_URL = update(urls).where(urls.c.id == bindparam("url_id")).values(redirect_id=_REDIRECT)
_FIXED = "id", "key", "host_id", "redirect_id"
_AT_ONCE = 5_000
_IDS_A_BLOCK = 10_000
# The entries of `hosts.families` that hold `Host.url_patterns` and `Host.delayed_at`.
_PATTERNS_KEY, _DELAYED_AT_KEY = "patterns", "delayed_at"


def url_of(row: Row[*tuple[Any, ...]]) -> Url:
    *columns, evidence = row
    links, *sums = msgpack.decode(evidence)
    best = list(map(InLink._make, links))
    totals, peaks = sums or [best[0].evidence] * 2
    return Url(*columns, totals, peaks, best, (row.state, row.reason))  # type: ignore[call-arg]


def decode_best_in_links(evidence: bytes) -> list[InLink]:
    return list(map(InLink._make, msgpack.decode(evidence)[0]))


def _evidence(url: Url) -> bytes:
    """Most URLs have one in-link, whose evidence is their totals and their peaks too."""
    return msgpack.encode((url.best,) if url.in_links == 1 else (url.best, url.totals, url.peaks))


def _changeable(url: Url) -> dict[str, Any]:
    return {
        "url": url.url,
        "state": url.state,
        "reason": url.reason,
        "lane": url.lane,
        "score": url.score,
        "depth": url.depth,
        "parent_id": url.parent_id,
        "hops": url.hops,
        "in_links": url.in_links,
        "is_listing": url.is_listing,
        "via_copy": url.via_copy,
        "anchors": url.anchors,
        "evidence": _evidence(url),
    }


def _decode_host(row: Row[*tuple[Any, ...]]) -> Host:
    host = Host(*row)
    host.url_patterns = convert(host.families.pop(_PATTERNS_KEY, {}), dict[str, PatternStats])
    host.delayed_at = convert(host.families.pop(_DELAYED_AT_KEY, None), float | None)
    return host


def _encode_host(host: Host) -> dict[str, Any]:
    row = {column.name: getattr(host, column.name) for column in hosts.c}
    extra_fields = {_PATTERNS_KEY: to_builtins(host.url_patterns), _DELAYED_AT_KEY: host.delayed_at}
    return row | {"families": host.families | extra_fields}


class Ledger:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._db = folder, folder.db

    def new_ids(self, table_name: str) -> Iterator[int]:
        """Workers share the numbers, so there each takes a block at a time."""
        table = schema.metadata.tables[table_name]
        while True:
            if self._folder.is_shared:
                self._folder.begin_writing()
            first = (self._db.scalar(select(func.max(table.c.id))) or 0) + 1
            if not self._folder.is_shared:
                yield from count(first)
            name = f"next_{table.name}_id"
            first = max(first, self._folder.settings(name).get(name, 0))
            self.save_settings(**{name: first + _IDS_A_BLOCK})
            yield from range(first, first + _IDS_A_BLOCK)

    def is_empty(self) -> bool:
        return self._db.scalar(select(urls.c.id).limit(1)) is None

    def lanes(self) -> int:
        return self._db.scalar(select(func.count()).select_from(schema.topics)) or 1

    def page_count(self) -> int:
        return self._db.scalar(select(func.max(pages.c.id))) or 0

    def get_last_fetch_time(self) -> float:
        return self._db.scalar(select(pages.c.fetched_at).order_by(pages.c.id.desc()).limit(1)) or 0.0

    def hosts(self, sites: Collection[str] | None = None) -> list[Host]:
        wanted = [true()] if sites is None else map(hosts.c.site.in_, batched(sites, _AT_ONCE, strict=False))
        queries = (select(hosts).where(condition).order_by(hosts.c.id) for condition in wanted)
        return [_decode_host(row) for query in queries for row in self._db.execute(query)]

    def url(self, url_id: int) -> Url:
        return url_of(self._db.execute(_BY_ID, {"url_id": url_id}).one())

    def destination(self, url: Url) -> Url:
        """Where its redirects end."""
        seen = set()
        while url.redirect_id and url.id not in seen:
            seen.add(url.id)
            url = self.url(url.redirect_id)
        return url

    def urls_by_key(self, keys: Iterable[str]) -> Iterator[Url]:
        for some in batched(keys, _AT_ONCE, strict=False):
            yield from map(url_of, self._db.execute(_BY_KEYS, {"keys": some}).all())

    def urls_by_id(self, ids: Iterable[int]) -> Iterator[Url]:
        for some in batched(ids, _AT_ONCE, strict=False):
            yield from map(url_of, self._db.execute(select(urls).where(urls.c.id.in_(some))).all())

    def best_scores(self, host_ids: Iterable[int]) -> Iterator[tuple[int, int, float]]:
        """(host id, lane, best score) for each line that has a queued URL. Each is one look into the index."""
        for some, lane in product(batched(host_ids, _AT_ONCE, strict=False), range(self.lanes())):
            in_line = urls.c.state == State.QUEUED, urls.c.host_id == hosts.c.id, urls.c.lane == lane
            best = select(func.max(urls.c.score)).where(*in_line).scalar_subquery()
            found = self._db.execute(select(hosts.c.id, best).where(hosts.c.id.in_(some))).all()
            yield from ((host_id, lane, score) for host_id, score in found if score is not None)

    def line(self, host_id: int, lane: int, score: float, first_id: int, limit: int) -> list[Url]:
        """A line's queued URLs in order, from the place (score, first id) on."""
        place = {"host": host_id, "in_lane": lane, "at_score": score, "first_id": first_id, "limit": limit}
        return list(map(url_of, self._db.execute(_LINE, place).all()))

    def pages_after(self, number: int, limit: int) -> Sequence[Row[*tuple[Any, ...]]]:
        """Where stored pages are and how they were read, in fetch order."""
        return self._db.execute(_STORED.where(pages.c.id > number).order_by(pages.c.id).limit(limit)).all()

    def page_of(self, url_id: int) -> Row[*tuple[Any, ...]] | None:
        return self._db.execute(_STORED.where(pages.c.url_id == url_id)).first()

    def listings(self) -> Sequence[Row[*tuple[Any, ...]]]:
        return self._db.execute(select(schema.listings).order_by(*schema.listings.c["warc_file", "warc_offset"])).all()

    def add_listing(self, url_id: int, record: Mapping[str, Any]) -> None:
        self._folder.put(schema.listings, [{"url_id": url_id, **record}])

    def keys_in_state(self, state: State, host_id: int) -> Sequence[str]:
        query = select(urls.c.key).where(urls.c.state == state, urls.c.host_id == host_id).order_by(urls.c.id)
        return self._db.scalars(query).all()

    def has_queued_url(self, host_id: int, scheme: str) -> bool:
        is_queued = urls.c.state == State.QUEUED, urls.c.host_id == host_id, urls.c.url.startswith(f"{scheme}:")
        return self._db.scalar(select(urls.c.id).where(*is_queued).limit(1)) is not None

    def load_failed_urls(self, reasons: Collection[str]) -> Iterator[Url]:
        query = select(urls.c.id).where(urls.c.state == State.FAILED, urls.c.reason.in_(reasons)).order_by(urls.c.id)
        return self.urls_by_id(self._db.scalars(query).all())

    def load_deferred_keys(self, host_id: int) -> Sequence[str]:
        is_deferred = urls.c.state == State.QUEUED, urls.c.lane.in_(range(self.lanes())), urls.c.score < 0
        return self._db.scalars(select(urls.c.key).where(urls.c.host_id == host_id, *is_deferred)).all()

    def links_of(self, url_ids: Collection[int]) -> list[str]:
        """The keys of the queued URLs that these URLs' pages link to."""
        targets = {
            each
            for links in self._db.scalars(select(pages.c.links).where(pages.c.url_id.in_(url_ids)))
            for each in links
        }
        queued = select(urls.c.key).where(urls.c.state == State.QUEUED)
        batches = batched(sorted(targets), _AT_ONCE, strict=False)
        return [key for some in batches for key in self._db.scalars(queued.where(urls.c.id.in_(some)))]

    def strategy_states(self) -> dict[int, Any]:
        return {row.id: row.state for row in self._db.execute(select(schema.strategy_states))}

    def reopen(self, states: Sequence[State]) -> None:
        """Queue again the URLs that are in these states."""
        self._reopen_by_column("state", states)

    def reopen_by_reason(self, reasons: Sequence[str]) -> None:
        if self._db.scalar(select(url_counts.c.reason).where(url_counts.c.reason.in_(reasons)).limit(1)):
            self._reopen_by_column("reason", reasons, hops=0)

    def _reopen_by_column(self, column: str, values: Sequence[str], **changes: Any) -> None:
        queued = {"state": State.QUEUED, "reason": "", "redirect_id": None} | changes
        moved = self._db.execute(update(urls).where(urls.c[column].in_(values)).values(queued)).rowcount
        self._db.execute(delete(url_counts).where(url_counts.c[column].in_(values)))
        self._count({(State.QUEUED, ""): moved})

    def release_hosts(self, *, forget_robots: bool) -> None:
        self._db.execute(update(hosts).where(hosts.c.problem != "").values(problem=""))
        if forget_robots:
            self._db.execute(update(hosts).values(robots={}))

    def forget_evidence(self) -> None:
        self._db.execute(update(urls).values(lane=0, in_links=0, evidence=_evidence(Url(0, "", "", 0))))
        self._db.execute(delete(schema.handovers).where(schema.handovers.c.is_weighed))
        self._db.execute(delete(schema.lessons))

    def pass_on_redirected_scores(self) -> None:
        """A queued URL that is known only through a redirect scores as the URL that led to it."""
        source = urls.alias()
        is_target = and_(source.c.state == State.REDIRECTED, source.c.redirect_id == urls.c.id)
        unlinked = and_(urls.c.state == State.QUEUED, urls.c.in_links == 0, urls.c.depth > 0)
        copied = {name: source.c[name] for name in ("lane", "score", "in_links", "evidence")}
        self._db.execute(update(urls).where(unlinked, is_target).values(copied))

    def save_urls(self, changed: Iterable[Url]) -> None:
        new, old, counts = [], [], Counter[tuple[str, str]]()
        for url in changed:
            if url.saved_as:
                counts[url.saved_as] -= 1
                redirect = {"redirect": url.redirect_id, "is_redirected": url.state == State.REDIRECTED}
                old.append(_changeable(url) | {"url_id": url.id} | redirect)
            else:
                new.append(_changeable(url) | {name: getattr(url, name) for name in _FIXED})
            url.saved_as = url.state, url.reason
            counts[url.saved_as] += 1
        for statement, rows in ((insert(urls), new), (_UPDATE_URL, old)):
            if rows:
                self._db.execute(statement, rows)
        self._count(counts)

    def save_hosts(self, changed: Iterable[Host]) -> None:
        self._folder.put(hosts, list(map(_encode_host, changed)))

    def rename_pages(self, url_ids: Iterable[int]) -> None:
        """Their anchors have changed, so search must read them again."""
        update_pages(self._folder, [{"of": url_id} for url_id in url_ids])

    def save_gists(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._folder.put(schema.gists, rows)

    def save_truncations(self, codes_by_url_id: Mapping[int, Collection[Truncation]]) -> None:
        save_truncations(self._folder, codes_by_url_id)

    def save_strategy_states(self, states: Sequence[Any]) -> None:
        self._folder.put(schema.strategy_states, [{"id": lane, "state": state} for lane, state in enumerate(states)])

    def save_settings(self, **values: Any) -> None:
        self._folder.put(schema.settings, [{"name": name, "value": value} for name, value in values.items()])

    def _count(self, gains: Mapping[tuple[str, str], int]) -> None:
        rows = [{"state": state, "reason": reason, "urls": gain} for (state, reason), gain in gains.items() if gain]
        self._folder.put(url_counts, rows, add=True)
