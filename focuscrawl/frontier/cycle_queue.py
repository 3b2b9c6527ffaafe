"""The queue during `refresh`. Only what the cycle asks for is in line; the rest waits for the next crawl."""

from dataclasses import dataclass
from typing import ClassVar

from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.store.records import Host, State, Url


@dataclass(slots=True, eq=False)
class Revisit(Url):
    """Stands in line for a stored page or listing, whose id it has. It is never saved."""

    is_revisit: ClassVar[bool] = True


class CycleQueue(UrlQueue):
    def _load(self) -> None:
        self._wanted: set[Url] = set()
        self._add_hosts(self._ledger.hosts())

    def want(self, url: Url) -> None:
        self._wanted.add(url)
        self._join_line(url)

    def has_queued_url(self, host: Host, scheme: str) -> bool:
        urls = (url for url in self._wanted if url.host_id == host.id and url.state == State.QUEUED)
        return any(url.url.startswith(f"{scheme}:") for url in urls)

    def drop_waiting(self) -> None:
        """What is left in line is on hosts that cannot be asked now."""
        for url in self._wanted:
            self._leave_line(url)
        self._wanted.clear()

    def save(self) -> None:
        self._changed_urls = {url for url in self._changed_urls if not url.is_revisit}
        self._done = {url_id: url for url_id, url in self._done.items() if not url.is_revisit}
        super().save()

    def _join_line(self, url: Url) -> None:
        if url in self._wanted:
            super()._join_line(url)

    def _evict(self) -> None:
        self._done.clear()
        self._by_key = {url.key: url for url in self._wanted if not url.is_revisit}
