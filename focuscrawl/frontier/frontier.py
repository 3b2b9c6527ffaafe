"""What to ask for next: the best URL among the hosts that are ready, or the robots.txt that must come first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from heapq import heapify, heappop, heappush
from itertools import chain, islice, product

from focuscrawl.frontier.courtesy import WEAK, Courtesy
from focuscrawl.frontier.lanes import Lanes
from focuscrawl.frontier.origins import FailedOrigins
from focuscrawl.frontier.queue import LineId, UrlQueue
from focuscrawl.frontier.robots import LIFETIME_SECONDS
from focuscrawl.frontier.scope import Scope
from focuscrawl.frontier.traps import TrapDetector
from focuscrawl.frontier.url_patterns import get_url_pattern
from focuscrawl.pages.urls import split
from focuscrawl.store.orders import block_on
from focuscrawl.store.records import Host, State, Url

DISALLOWED = "disallowed by robots.txt"
HOLD_SECONDS = 900
MOST_HOLDS = 3

_HOSTS_LOOKED_AT = 16

type Offer = tuple[float, int, int]
"""(-score, the host's last turn, host id): the smallest goes first, so equals take turns."""


@dataclass(frozen=True, slots=True)
class Fetch:
    """A request to send: for the page `url`, or, if that is None, for the robots.txt of `host` and `scheme`.

    A probe asks for a robots.txt only to see whether the network is up.
    """

    address: str
    host: Host
    url: Url | None = None
    scheme: str = ""
    hops: int = 0
    sent_at: float = 0.0
    groups: tuple[str, ...] = ()
    is_probe: bool = False
    headers: tuple[tuple[str, str], ...] = ()


def _create_robots_fetch(host: Host, scheme: str) -> Fetch:
    return Fetch(f"{scheme}://{host.name}/robots.txt", host, scheme=scheme)


class Frontier:
    def __init__(self, queue: UrlQueue, scope: Scope, lanes: Lanes, courtesy: Courtesy, traps: TrapDetector) -> None:
        self.queue, self.lanes, self.courtesy = queue, lanes, courtesy
        self.origins = FailedOrigins(queue)
        self._scope, self._traps, self._waits = scope, traps, courtesy.pace.waits
        self._turn = max((host.turn for host in queue.hosts.values()), default=0)
        self._lane_numbers = sorted(lanes.in_turn())
        self._offers: list[list[Offer]] = [[] for _ in self._lane_numbers]
        self._offered: dict[LineId, Offer] = {}
        self._resting: list[tuple[float, int]] = []
        self._resting_ids: set[int] = set()
        self._retries: list[tuple[float, int, Url]] = []
        self._holds: list[tuple[float, int]] = []
        self._times_held: Counter[int] = Counter()
        self._crowded_out: dict[str, list[Host]] = defaultdict(list)
        self._blocked: set[int] = set()
        self._banned: frozenset[str] = frozenset()
        self._next_robots: dict[int, Fetch] = {}
        self._in_flight_ranks: dict[Url, int] = {}

    def next(self, now: float) -> Fetch | None:
        self._wake(now)
        # Deferred URLs go after the other URLs of all topics.
        for allow_deferred, lane in product((False, True), self.lanes.in_turn()):
            while url := self._best(lane, now):
                if now < self.courtesy.next_start:
                    return None
                if url.deferral_rank and (not allow_deferred or self._must_wait_for_responses(url)):
                    break
                if self._may_start(self.queue.hosts[url.host_id], now) and (fetch := self._fetch_for(url, now)):
                    return fetch
        return None

    def has_ready(self, now: float) -> bool:
        """Whether any host is ready and has a URL. It stands in for `next` before `next_wake`."""
        self._wake(now)
        return any(self._best(lane, now) for lane in self._lane_numbers)

    def next_wake(self) -> float | None:
        """After `next` gave nothing: when waiting will make a request possible, or None if it never will."""
        if self._offered:
            return self.courtesy.next_start
        return min((heap[0][0] for heap in (self._resting, self._retries) if heap), default=None)

    def probe(self, host: Host, now: float) -> Fetch | None:
        """None if it is not that host's time."""
        if now < max(host.ready_at, self.courtesy.next_start) or not self.courtesy.has_room(host):
            return None
        if self._is_banned(host):
            return None
        scheme = min(host.robots, key=lambda scheme: bool(self.origins.get_reason(host, scheme)))
        address = _create_robots_fetch(host, scheme).address
        return Fetch(address, host, sent_at=now, groups=self._start(host, now), is_probe=True)

    def release(self, fetch: Fetch, now: float, wait: float = 0.0) -> None:
        """A request has ended. The host rests from now, so the gap holds as the server sees it."""
        host = fetch.host
        self.courtesy.end(host, fetch.groups)
        if fetch.url:
            self._in_flight_ranks.pop(fetch.url, None)
        freed = [each for group in fetch.groups for each in self._crowded_out.pop(group, ())]
        for each in freed + [host] * (fetch.url is None):
            self._blocked.discard(each.id)
            self._touch(each)
        if rest := self._waits and max(wait, self.courtesy.gap(host)):
            host.delay_until(now + rest, now)
        self.queue.changed_hosts.add(host)
        self._touch(host)

    def rest(self, hosts: Iterable[Host], since: float) -> None:
        """Treat them as last asked at this time."""
        for host in hosts:
            if gap := self.courtesy.gap(host):
                host.delay_until(since + gap, since)

    def forget(self, host_ids: Set[int]) -> None:
        """Hosts that have left the queue. None may have a request in flight, or one to be retried."""
        self._offered = {line_id: offer for line_id, offer in self._offered.items() if line_id[0] not in host_ids}
        for heap in (self._resting, self._holds):
            heap[:] = sorted(each for each in heap if each[1] not in host_ids)
        for waiting in self._crowded_out.values():
            waiting[:] = [host for host in waiting if host.id not in host_ids]
        self._resting_ids -= host_ids
        self._blocked -= host_ids
        self._next_robots = {key: fetch for key, fetch in self._next_robots.items() if key not in host_ids}
        self.courtesy.forget(host_ids)
        self.origins.forget_hosts(host_ids)

    def suspend_origin(self, host: Host, scheme: str, reason: str, now: float) -> None:
        """Send `host` no request over `scheme`. If the crawl still runs much later, it gets a few more chances."""
        if host not in self.origins:
            self._times_held[host.id] += 1
            if self._waits and self._times_held[host.id] < MOST_HOLDS:
                heappush(self._holds, (now + HOLD_SECONDS, host.id))
        self.origins.record_failure(host, scheme, reason)
        if not host.problem:
            self.courtesy.health.pop(host.id, None)
        self._touch(host)

    def request_robots(self, host: Host, scheme: str) -> None:
        """Make the robots.txt of `scheme` the next request to `host`, even if no URL with that scheme is queued."""
        host.problem = ""
        self._next_robots[host.id] = _create_robots_fetch(host, scheme)
        self._touch(host)

    def ban(self, names: frozenset[str]) -> None:
        """The hosts that the user has blocked. Their URLs stay queued."""
        changed, self._banned = names ^ self._banned, names
        for host in self.queue.hosts.values() if changed else ():
            if block_on(host.name, changed):
                self._touch(host)

    def _is_banned(self, host: Host) -> bool:
        return bool(self._banned and block_on(host.name, self._banned))

    def pardon(self, host: Host) -> None:
        self.origins.clear_failures(host)
        self.courtesy.health.pop(host.id, None)
        self.queue.changed_hosts.add(host)
        self._touch(host)

    def retry(self, url: Url, at: float) -> None:
        heappush(self._retries, (at, url.id, url))

    def ask_robots_again(self, fetch: Fetch) -> None:
        self._next_robots[fetch.host.id] = fetch

    def _wake(self, now: float) -> None:
        for host in self.origins.resume_hosts():
            self.courtesy.health.pop(host.id, None)
            self.queue.changed_hosts.add(host)
            self._touch(host)
        while self._resting and self._resting[0][0] <= now:
            host_id = heappop(self._resting)[1]
            self._resting_ids.remove(host_id)
            self._touch(self.queue.hosts[host_id])
        while self.queue.seeded_host_ids:  # A seed that the user adds lifts its host's suspension.
            seeded_host = self.queue.hosts.get(self.queue.seeded_host_ids.pop())
            if seeded_host and seeded_host in self.origins:
                self.pardon(seeded_host)
        while self._retries and self._retries[0][0] <= now:
            url = heappop(self._retries)[2]
            self.queue.put(url, url.lane, url.score)
        while self._holds and self._holds[0][0] <= now:
            self.pardon(self.queue.hosts[heappop(self._holds)[1]])

    def _touch(self, host: Host) -> None:
        self.queue.touched.update((host.id, lane) for lane in self._lane_numbers)

    def _best(self, lane: int, now: float) -> Url | None:
        offers = self._offers[lane]
        while True:
            while self.queue.touched:
                self._offer(self.queue.touched.pop(), now)
            while offers and self._offered.get((offers[0][2], lane)) is not offers[0]:
                heappop(offers)
            if not offers:
                return None
            line_id = offers[0][2], lane
            url = self.queue.first(line_id)
            if url and url.score == -offers[0][0]:
                return url
            self.queue.touched.add(line_id)  # The offer was only a bound on what the disk holds.

    def _offer(self, line_id: LineId, now: float) -> None:
        host, score = self.queue.hosts[line_id[0]], self.queue.best_score(line_id)
        if score is None or not self._is_ready(host, now):
            self._offered.pop(line_id, None)
            if score is not None and host.ready_at > now and not host.problem and host.id not in self._resting_ids:
                self._resting_ids.add(host.id)
                heappush(self._resting, (host.ready_at, host.id))
            return
        offer = -score, host.turn, host.id
        if self._offered.get(line_id) != offer:
            self._offered[line_id] = offer
            offers = self._offers[line_id[1]]
            heappush(offers, offer)
            if len(offers) > 3 * len(self._offered) + 64:
                offers[:] = [each for each in offers if self._offered.get((each[2], line_id[1])) is each]
                heapify(offers)

    def _is_ready(self, host: Host, now: float) -> bool:
        is_held = host.problem or host.ready_at > now or host.id in self._blocked or self._is_banned(host)
        return not is_held and self.courtesy.has_room(host)

    def _may_start(self, host: Host, now: float) -> bool:
        """Whether the limits that it shares with other hosts allow a request. If not, it is set aside till they do."""
        if not self._waits:
            return True
        if (ready_at := self.courtesy.site_ready_at(host)) > now:
            host.delay_until(ready_at, now)
        elif (group := self.courtesy.crowded_group(host)) is not None and self._others_want_room(group):
            self._blocked.add(host.id)
            self._crowded_out[group].append(host)
        else:
            return True
        self._touch(host)
        return False

    def _must_wait_for_responses(self, url: Url) -> bool:
        """Whether a request in flight may still yield a link that outranks the deferred `url`.

        A chain of articles has one queued URL at a time, so a trap would otherwise take every other request slot.
        A host with a crawl delay has a single slot.
        """
        if self.courtesy.gap(self.queue.hosts[url.host_id]):
            return False
        group = url.host_id, get_url_pattern(url.key)
        return any(
            rank < url.deferral_rank and (other.host_id, get_url_pattern(other.key)) != group
            for other, rank in self._in_flight_ranks.items()
        )

    def _others_want_room(self, group: str) -> bool:
        waiting = islice(chain((host_id for host_id, _ in self._offered), self._resting_ids), _HOSTS_LOOKED_AT)
        outside = (group not in self.courtesy.groups(self.queue.hosts[host_id]) for host_id in waiting)
        return group == WEAK or not self.courtesy.is_alone(group) or any(outside)

    def _start(self, host: Host, now: float) -> tuple[str, ...]:
        self._touch(host)
        return self.courtesy.start(host, now)

    def _fetch_for(self, url: Url, now: float) -> Fetch | None:
        """The request that brings a URL nearer; None if it turns out that it may not be fetched, or not yet."""
        host = self.queue.hosts[url.host_id]
        if refusal := self._scope.refusal(url, host):
            self.queue.finish(url, *refusal)
            return None
        scheme = split(url.url)[0]
        fetch = self._next_robots.pop(host.id, None)
        if not fetch and (reason := self.origins.get_reason(host, scheme)):
            self.origins.skip_url(url, reason)
            return None
        if fetch or scheme not in host.robots or (self._waits and now - host.robots[scheme][1] > LIFETIME_SECONDS):
            self._blocked.add(host.id)
            fetch = fetch or _create_robots_fetch(host, scheme)
            return replace(fetch, sent_at=now, groups=self._start(host, now))
        if not self.courtesy.rules(host, scheme).allow(url.url):
            self.queue.finish(url, State.SKIPPED, DISALLOWED)
            return None
        if not self._traps.admit_url(url, host):
            return None
        self._in_flight_ranks[url] = url.deferral_rank
        self.queue.take(url)
        self._turn += 1
        host.turn = self._turn
        if not url.is_seed:
            self.lanes.charge(url.lane)
        return Fetch(url.url, host, url, sent_at=now, groups=self._start(host, now))
