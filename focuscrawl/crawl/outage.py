"""Telling a network that is down from hosts that are."""

import heapq
from collections import deque
from collections.abc import Container

from focuscrawl.frontier.frontier import Fetch, Frontier
from focuscrawl.store.records import Host, State

_SILENCES = 6
_WITNESSES = 5
_PROBE_SECONDS = 2.0


class Outage:
    """After some failures in a row with no answer from anywhere, it asks only hosts that did answer before.

    If one answers at once, the failures stand. If not, they were not the hosts' fault, and are all undone.
    """

    def __init__(self, frontier: Frontier, patience: float) -> None:
        self._frontier, self._patience = frontier, patience
        asked = (host for host in frontier.queue.hosts.values() if host.robots)
        self._witnesses = deque(heapq.nlargest(_WITNESSES, asked, key=lambda host: host.turn), _WITNESSES)
        self._silent: list[Fetch] = []
        self._is_probing = False
        self._failed_probes = 0
        self._since = self.next_probe = 0.0

    @property
    def is_suspected(self) -> bool:
        return len(self._silent) >= _SILENCES and bool(self._witnesses)

    def has_lasted(self, now: float) -> bool:
        return self.is_suspected and bool(self._failed_probes) and now >= self._since + self._patience

    def probe(self, now: float) -> Fetch | None:
        if self._is_probing or now < self.next_probe or self.has_lasted(now):
            return None
        silent = {fetch.host for fetch in self._silent}
        witnesses = sorted(self._witnesses, key=silent.__contains__)
        first = self._failed_probes % len(witnesses)
        probes = (self._frontier.probe(host, now) for host in witnesses[first:] + witnesses[:first])
        fetch = next(filter(None, probes), None)
        self._is_probing, self.next_probe = fetch is not None, now + (_PROBE_SECONDS if fetch else _PROBE_SECONDS / 8)
        return fetch

    def no_answer(self, fetch: Fetch, now: float) -> None:
        if fetch.is_probe:
            self._is_probing, self._failed_probes = False, self._failed_probes + 1
        else:
            self._since = self._since if self._silent else now
            self._silent.append(fetch)

    def answered(self, fetch: Fetch) -> list[Fetch]:
        """Returns the failed requests that it has pardoned."""
        self._is_probing = self._is_probing and not fetch.is_probe
        self._remember(fetch.host)
        if not self._silent:
            return []
        pardoned = self.pardon() if self._failed_probes else []
        self._silent, self._failed_probes, self.next_probe = [], 0, 0.0
        return pardoned

    def pardon(self) -> list[Fetch]:
        queue = self._frontier.queue
        for fetch in self._silent:
            self._frontier.pardon(fetch.host)
        for url in queue.look_up([fetch.url.key for fetch in self._silent if fetch.url]):
            if url and url.state == State.UNAVAILABLE:
                queue.reopen(url)
        return self._silent

    def forget(self, host_ids: Container[int]) -> None:
        self._witnesses = deque((host for host in self._witnesses if host.id not in host_ids), _WITNESSES)
        self._silent = [fetch for fetch in self._silent if fetch.host.id not in host_ids]

    def _remember(self, host: Host) -> None:
        if host.robots and host not in self._witnesses:
            self._witnesses.appendleft(host)
