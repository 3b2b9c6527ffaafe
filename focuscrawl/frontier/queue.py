"""The known URLs, and each host's queued ones in order. Only the best and the busiest are in memory.

Memory is a cache and nothing more: the order is the same whatever it holds, so a resumed crawl keeps it.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from operator import attrgetter

from focuscrawl.pages.urls import site_of, split
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import Host, State, Url

CAPACITY = 50_000
MAX_ANCHORS = 6
_FIRST_LOAD, _LARGEST_LOAD = 2, 256

type Place = tuple[float, int]
"""(-score, id): the smallest goes first."""

type LineId = tuple[int, int]
"""(host id, lane)"""


def _place(url: Url) -> Place:
    return -url.score, url.id


class _Line:
    """`heap` may hold outdated places. Nothing that is only on disk stands ahead of `on_disk`.

    `load_size` grows while the line is in demand. Of many hosts, most give a URL or two before they leave memory.
    """

    __slots__ = ("heap", "load_size", "members", "on_disk")

    def __init__(self, on_disk: Place | None = None) -> None:
        self.members: dict[int, Url] = {}
        self.heap: list[Place] = []
        self.on_disk, self.load_size = on_disk, _FIRST_LOAD

    def add(self, url: Url) -> None:
        self.members[url.id] = url
        heappush(self.heap, _place(url))
        if len(self.heap) > 3 * len(self.members) + 64:
            self.rebuild()

    def rebuild(self) -> None:
        self.heap = list(map(_place, self.members.values()))
        heapify(self.heap)

    def front(self) -> Place | None:
        heap = self.heap
        while heap and ((url := self.members.get(heap[0][1])) is None or url.score != -heap[0][0]):
            heappop(heap)
        if self.on_disk and (not heap or self.on_disk < heap[0]):
            return self.on_disk
        return heap[0] if heap else None


class UrlQueue:
    """`touched` collects the lines whose front may have changed.

    `suspended_host_additions` collects the host id and the scheme of each URL that is queued for a suspended host.
    """

    def __init__(self, ledger: Ledger, capacity: int = CAPACITY) -> None:
        self._ledger, self._capacity = ledger, capacity
        self.hosts: dict[int, Host] = {}
        self._hosts_by_name: dict[str, Host] = {}
        self._lines: dict[LineId, _Line] = {}
        self.touched: set[LineId] = set()
        self._fronts: list[tuple[Place, LineId]] = []
        self._unranked: set[LineId] = set()
        self._url_ids, self._host_ids = ledger.new_ids("urls"), ledger.new_ids("hosts")
        self._all_in_memory = ledger.is_empty()
        self._by_key: dict[str, Url] = {}
        self._done: dict[int, Url] = {}
        self._taken: set[Url] = set()
        self._changed_urls: set[Url] = set()
        self._newly_named: set[int] = set()
        self.changed_hosts: set[Host] = set()
        self.seeded_host_ids: set[int] = set()
        self.paused_host_ids: set[int] = set()
        self.suspended_host_additions: set[tuple[int, str]] = set()
        self._load()

    def look_up(self, keys: Sequence[str]) -> list[Url | None]:
        if not self._all_in_memory:
            for url in self._ledger.urls_by_key([key for key in keys if key not in self._by_key]):
                self._admit(url)
        return list(map(self._by_key.get, keys))

    def create(self, address: str, key: str) -> Url:
        """A new URL, which is in no line until `put`."""
        url = self._by_key[key] = Url(next(self._url_ids), key, address, self.host_of(address).id)
        self._changed_urls.add(url)
        return url

    def host_of(self, address: str) -> Host:
        name = split(address)[1]
        if name not in self._hosts_by_name:
            host = self._hosts_by_name[name] = Host(next(self._host_ids), name, site_of(name))
            self.hosts[host.id] = host
            self.changed_hosts.add(host)
        return self._hosts_by_name[name]

    def stored(self, url_id: int) -> Url:
        """A URL that is done, for reading only."""
        return self._done.get(url_id) or self._ledger.url(url_id)

    def has_queued_url(self, host: Host, scheme: str) -> bool:
        """Return whether a URL of `host` with `scheme` is queued or in flight."""
        self.save()
        return self._ledger.has_queued_url(host.id, scheme)

    def get_destination(self, url: Url) -> Url:
        """Return the URL at which the saved redirects of `url` end, for reading only."""
        return self._ledger.destination(url) if url.state == State.REDIRECTED else url

    def is_taken(self, url: Url) -> bool:
        return url in self._taken

    def put(self, url: Url, lane: int, score: float) -> None:
        """Give a URL a new place. One that is not queued only keeps the score for later."""
        if lane != url.lane:
            self._leave_line(url)
        url.lane, url.score = lane, score
        self._changed_urls.add(url)
        if url.state == State.QUEUED:
            self._taken.discard(url)
            self._join_line(url)

    def mark_changed(self, url: Url) -> None:
        self._changed_urls.add(url)

    def add_anchor(self, url: Url, anchor: str) -> None:
        """Keep a link's text if it has a word that the URL's others lack."""
        if anchor and len(url.anchors) < MAX_ANCHORS and anchor not in url.anchors:
            known = " ".join(url.anchors).casefold().split()
            if not set(anchor.casefold().split()).issubset(known):
                url.anchors = (*url.anchors, anchor)
                self._changed_urls.add(url)
                if url.state == State.FETCHED:
                    self._newly_named.add(url.id)

    def take(self, url: Url) -> None:
        """Out of its line until `put` or `finish`. On disk it stays queued, so a kill cannot lose it."""
        self._leave_line(url)
        self._taken.add(url)
        url.score = url.priority

    def finish(self, url: Url, state: State, reason: str = "") -> None:
        self._leave_line(url)
        self._taken.discard(url)
        url.state, url.reason, url.score = state, reason, url.priority
        self._done[url.id] = url
        self._changed_urls.add(url)

    def reopen(self, url: Url) -> None:
        url.state, url.reason = State.QUEUED, ""
        self.put(url, url.lane, url.score)

    def best_score(self, line_id: LineId) -> float | None:
        """No URL of the line scores higher. It is exact after `first`."""
        front = line_id in self._lines and self._lines[line_id].front()
        return -front[0] if front else None

    def first(self, line_id: LineId) -> Url | None:
        line = self._lines[line_id]
        while (front := line.front()) and front is line.on_disk:
            loaded = self._ledger.line(*line_id, -front[0], front[1], line.load_size + 1)
            line.on_disk = _place(loaded.pop()) if len(loaded) > line.load_size else None
            line.load_size = min(_LARGEST_LOAD, 4 * line.load_size)
            for url in loaded:
                if url.key not in self._by_key:  # Otherwise memory has the later word.
                    self._admit(url)
        return line.members[front[1]] if front else None

    def leaders(self, count: int) -> list[Url]:
        """The best queued URLs of all lines, in order. The cost does not grow with the queue."""
        # `_fronts` holds for each ranked line a place that its front does not precede.
        if len(self._fronts) > 2 * len(self._lines) + 64:
            self._fronts, self._unranked = [], set(self._lines)
        leaders: list[Url] = []
        while len(leaders) < count:
            while self._unranked:
                if front := self._lines[line_id := self._unranked.pop()].front():
                    heappush(self._fronts, (front, line_id))
            if not self._fronts:
                break
            place, line_id = heappop(self._fronts)
            if (url := self.first(line_id)) and _place(url) == place:
                leaders.append(self._lines[line_id].members.pop(url.id))
            self._unranked.add(line_id)
        for url in leaders:
            self._join_line(url)
        return leaders

    def save(self) -> None:
        self._ledger.save_urls(sorted(self._changed_urls, key=attrgetter("id")))
        self._ledger.save_hosts(self.changed_hosts)
        self._ledger.rename_pages(sorted(self._newly_named))
        self._newly_named.clear()
        self._changed_urls.clear()
        self.changed_hosts.clear()
        if len(self._by_key) > self._capacity:
            self._evict()

    def _load(self) -> None:
        self._add_hosts(hosts := self._ledger.hosts())
        self._add_lines(hosts)

    def _add_hosts(self, hosts: list[Host]) -> None:
        for host in hosts:
            self.hosts[host.id] = self._hosts_by_name[host.name] = host
            if host.has_paused_pattern:
                self.paused_host_ids.add(host.id)

    def _add_lines(self, hosts: list[Host]) -> None:
        for host_id, lane, score in self._ledger.best_scores(host.id for host in hosts):
            self._lines[host_id, lane] = _Line((-score, 0))
            self.touched.add((host_id, lane))
            self._unranked.add((host_id, lane))

    def _admit(self, url: Url) -> None:
        self._by_key[url.key] = url
        if url.state == State.QUEUED:
            self._join_line(url)

    def _join_line(self, url: Url) -> None:
        line_id = url.host_id, url.lane
        if line_id not in self._lines:
            self._lines[line_id] = _Line()
        self._lines[line_id].add(url)
        if self.hosts[url.host_id].problem:
            self.suspended_host_additions.add((url.host_id, split(url.url)[0]))
        self.touched.add(line_id)
        self._unranked.add(line_id)

    def _leave_line(self, url: Url) -> None:
        line_id = url.host_id, url.lane
        if line_id in self._lines and self._lines[line_id].members.pop(url.id, None) is not None:
            self.touched.add(line_id)

    def _evict(self) -> None:
        self._all_in_memory = False
        self._done.clear()
        waiting = sorted((url for line in self._lines.values() for url in line.members.values()), key=_place)
        kept = self._capacity // 2
        thinned = set()
        for url in waiting[kept:]:
            line = self._lines[url.host_id, url.lane]
            del line.members[url.id]
            line.on_disk = min(line.on_disk or _place(url), _place(url))
            thinned.add(line)
        for line in thinned:
            line.rebuild()
            line.load_size = _FIRST_LOAD
        self._by_key = {url.key: url for url in (*waiting[:kept], *self._taken)}
