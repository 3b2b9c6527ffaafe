"""Redirects that set a cookie and lead back to the requested URL, directly or through other URLs."""

from collections import Counter

from focuscrawl.crawl.headers import PERMANENT_REDIRECTS
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.pages.response import Response
from focuscrawl.store.records import Host, State, Url

MAX_REENTRIES = 3

_MAX_PENDING_TARGETS = 10_000


class CookieWalls:
    """Decides which redirected URLs are requested again. Like the cookies, its state lasts for one run.

    A *setter* is a URL that other URLs redirect to for a cookie. It sends only one of them back, so the others are
    retried once. Replay has no cookies, and retries only a URL that redirects to itself.
    """

    def __init__(self, queue: UrlQueue, *, is_live: bool) -> None:
        self._queue, self._is_live = queue, is_live
        self._cookie_sites: set[str] = set()
        self._reentry_counts: Counter[int] = Counter()
        self._source_keys: dict[int, list[str]] = {}
        self._setter_ids: set[int] = set()
        self._recheck_ids: set[int] = set()
        self._current_ids: set[int] = set()
        self._retried_ids: set[int] = set()

    def record_redirect(self, url: Url, host: Host, response: Response) -> None:
        if not self._is_live:
            return
        if url.hops:
            self._current_ids.add(url.id)
        if response.header("set-cookie"):
            self._cookie_sites.add(host.site)
            if url.id in self._recheck_ids:
                self._setter_ids.add(url.id)

    def admit_reentry(self, url: Url, host: Host, target: Url, loop_length: int) -> bool:
        """Return whether to follow the redirect from `url` to `target` that closes a loop of `loop_length` URLs."""
        # The cookie may have been set before a resume, so the first lap needs no evidence of one.
        is_first_lap = url.hops < loop_length and (self._is_live or loop_length == 1)
        self._reentry_counts[target.id] += 1
        if is_first_lap or (host.site in self._cookie_sites and self._reentry_counts[target.id] <= MAX_REENTRIES):
            if target is not url:
                self._setter_ids.add(url.id)
            return True
        self._setter_ids -= {url.id, target.id}
        return False

    def retry_sources(self, url: Url) -> None:
        """Queue again the URLs that redirected to `url`, if that has turned out to be a setter."""
        source_keys = self._source_keys.pop(url.id, [])
        for source in self._queue.look_up(source_keys) if url.id in self._setter_ids else ():
            if source and source.state == State.REDIRECTED:
                self._retried_ids.add(source.id)
                self.reopen_url(source, source.hops)

    def wait_for_target(self, url: Url, target: Url, response: Response) -> None:
        """Have `url` retried if `target` is a setter. A `target` that redirected in an earlier run is checked again."""
        if not self._is_live or response.status in PERMANENT_REDIRECTS or url.id in self._retried_ids:
            return
        if target.state == State.REDIRECTED and (target.id in self._setter_ids or target.id not in self._current_ids):
            self._recheck_ids.add(target.id)
            self.reopen_url(target, url.hops + 1)
        if target.state == State.QUEUED:
            self._source_keys.setdefault(target.id, []).append(url.key)
            if len(self._source_keys) > _MAX_PENDING_TARGETS:
                del self._source_keys[next(iter(self._source_keys))]

    def reopen_url(self, url: Url, redirect_count: int) -> None:
        url.hops, url.redirect_id = redirect_count, None
        self._queue.reopen(url)
