"""Pass a cookie wall on a revisit. Only a response from the page's own URL can update the page."""

from dataclasses import dataclass, replace

from focuscrawl.crawl.headers import PERMANENT_REDIRECTS, redirect_target
from focuscrawl.crawl.intake import MAX_REDIRECTS
from focuscrawl.frontier.cycle_queue import CycleQueue
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import url_key
from focuscrawl.store.records import State, Url


@dataclass(slots=True)
class _Chain:
    """The temporary redirects that lead away from `page`. `is_active` is false once `page` is requested again."""

    page: Url
    is_active: bool = True
    has_cookie: bool = False


class RevisitCookieWalls:
    """Follows a temporary redirect, and requests the page again if the chain sets a cookie or leads back to it.

    After a chain that does not end at the page's content, it follows no other from that host in this cycle.
    """

    def __init__(self, queue: CycleQueue) -> None:
        self._queue = queue
        self._chains: dict[int, _Chain] = {}
        self._skipped_host_ids: set[int] = set()

    def strip_chain_response(self, url: Url, response: Response) -> Response | None:
        """Return `response` with only what steers the chain of `url`, or None if it comes from the page's own URL."""
        if url.id not in self._chains or not self._chains[url.id].is_active:
            return None
        headers = tuple(header for header in response.headers if header[0].lower() in ("location", "set-cookie"))
        return Response(response.url, response.status, headers)

    def follow_redirect(self, url: Url, response: Response) -> bool:
        """Queue the next request of the revisit `url`, if any. Return false if `response` is the revisit's result."""
        target, chain = redirect_target(response), self._chains.get(url.id)
        if not (chain and chain.is_active):
            if not target or response.status in PERMANENT_REDIRECTS:
                return False
            if url.host_id in self._skipped_host_ids or url.hops >= MAX_REDIRECTS or (chain and not chain.has_cookie):
                self._skipped_host_ids.add(url.host_id)
                return False
            chain = self._chains[url.id] = _Chain(url)
        chain.has_cookie |= bool(target and response.header("set-cookie"))
        if target and url_key(target) != url_key(chain.page.url) and url.hops < MAX_REDIRECTS:
            # At depth 1, so that the scope applies.
            self._queue_request(replace(url, url=target, host_id=self._queue.host_of(target).id, depth=1), url.hops + 1)
            return True
        chain.is_active = False
        if not target:
            self._skipped_host_ids.add(chain.page.host_id)
        if target or chain.has_cookie:
            self._queue_request(chain.page, url.hops + 1)
        return True

    def _queue_request(self, url: Url, redirect_count: int) -> None:
        self._queue.want(replace(url, hops=redirect_count, state=State.QUEUED))
