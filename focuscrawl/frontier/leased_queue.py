"""The part of a shared queue that one worker holds: the hosts and URLs of the sites that it leases."""

from collections import Counter
from collections.abc import Collection, Sequence

from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.pages.urls import site_of_url
from focuscrawl.store.records import Host, Url

# A site with any URL at all is some work, however poor.
_LEAST_PROMISE = 0.05


class LeasedQueue(UrlQueue):
    def _load(self) -> None:
        self.sites: set[str] = set()
        self._all_in_memory = False

    def look_up(self, keys: Sequence[str]) -> list[Url | None]:
        """Another worker's URL is unknown here."""
        own = [key for key in keys if site_of_url(key) in self.sites]
        return list(map(dict(zip(own, super().look_up(own), strict=True)).get, keys))

    def take_up(self, sites: Collection[str]) -> list[Host]:
        self.sites.update(sites)
        self._add_hosts(hosts := self._ledger.hosts(sites))
        self._add_lines(hosts)
        return hosts

    def give_up(self, sites: Collection[str]) -> set[int]:
        """All must be saved. Returns the ids of their hosts."""
        self.sites.difference_update(sites)
        gone = {host.id for host in self.hosts.values() if host.site in sites}
        for host_id in gone:
            del self._hosts_by_name[self.hosts.pop(host_id).name]
        self._lines = {line_id: line for line_id, line in self._lines.items() if line_id[0] not in gone}
        self._by_key = {key: url for key, url in self._by_key.items() if url.host_id not in gone}
        self.paused_host_ids -= gone
        self.touched.intersection_update(self._lines)
        self._fronts, self._unranked = [], set(self._lines)
        return gone

    def promise(self) -> dict[str, float]:
        """How much each site with a queued URL has to offer."""
        promise: Counter[str] = Counter()
        for line_id in self._lines:
            host, score = self.hosts[line_id[0]], self.best_score(line_id)
            if score is not None and not host.problem:
                promise[host.site] = max(promise[host.site], _LEAST_PROMISE + max(0.0, score))  # type: ignore[assignment]
        return dict(promise)

    def sites_in_hand(self) -> set[str]:
        """Those with a URL that is in flight, or waits to be retried."""
        return {self.hosts[url.host_id].site for url in self._taken}
