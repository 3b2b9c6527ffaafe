"""Driving the core from Scrapy's engine: its requests go out, and their results come back."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import scrapy.http
from scrapy import Request, signals
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, StopDownload
from twisted.python.failure import Failure

from focuscrawl.crawl import failures
from focuscrawl.crawl.core import Crawl
from focuscrawl.crawl.starting import REJOIN_SECONDS, announce_wait
from focuscrawl.crawl.workers.worker import Worker
from focuscrawl.errors import FocusError, LostContactError
from focuscrawl.fetch.content_filter import get_sniff_size, is_document_prefix
from focuscrawl.fetch.cookies import SiteCookies
from focuscrawl.fetch.credentials import Credentials
from focuscrawl.fetch.guard import AddressGuard
from focuscrawl.fetch.identity import get_accept_language
from focuscrawl.fetch.outcomes import decode_headers, failure_of, response_of
from focuscrawl.fetch.settings import is_site_cookie_store_enabled
from focuscrawl.frontier.frontier import Fetch
from focuscrawl.pages.privacy import mark_authenticated
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import endpoint, resolve
from focuscrawl.parser_pool.asyncio_pool import AsyncParserPool
from focuscrawl.parser_pool.pool import ParseFailure
from focuscrawl.store.records import CrawledPage
from focuscrawl.store.status import Phase
from focuscrawl.topics.reading import Reading, read_response, warm_up_analysis

logger = logging.getLogger(__name__)

FETCH = "focus_fetch"
"""The key of `Request.meta` that holds the core's Fetch."""

_SNIFF = "focus_sniff"
_TICK_SECONDS = 0.05
_GRACE_SECONDS = 2.0

# Where the system has one, a clock that runs on while the machine sleeps, as leases do.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_CLOCK_OFFSET = time.time() - time.clock_gettime(_CLOCK)


def now() -> float:
    """Wall time that never jumps, so setting the system clock cannot shorten a delay."""
    return _CLOCK_OFFSET + time.clock_gettime(_CLOCK)


class Driver:
    """`ending` is set once the core has nothing more to ask for, and `error` if it broke.

    A worker that loses its database or its lease drops what it has not committed, and is made anew by `rejoin`.
    """

    def __init__(self, crawler: Crawler, crawl: Crawl, credentials: Credentials, rejoin: Callable[..., Crawl]) -> None:
        self._crawler, self.crawl, self._credentials, self._rejoin = crawler, crawl, credentials, rejoin
        self._is_cut_off, self._in_flight = False, 0
        self.ending: Phase | None = None
        self.error: Exception | None = None
        self._parser_pool: AsyncParserPool[Reading] | None = None
        self._guard = AddressGuard(crawl.scope)
        self._cookies = SiteCookies()
        self._alarm: asyncio.TimerHandle | None = None
        self._ticker: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._parser_pool = AsyncParserPool(read_response, tuple(self.crawl.topics), warm_up=warm_up_analysis)
        self._guard.install()
        self._keeps_cookies = is_site_cookie_store_enabled(self._crawler.settings)
        self._default_headers = self._get_default_headers()
        self._ticker = asyncio.ensure_future(self._tick())
        self._crawler.signals.connect(self._on_headers, signals.headers_received)
        self._crawler.signals.connect(self._on_bytes, signals.bytes_received)
        self._crawler.signals.connect(self._trust_proxy, signals.request_reached_downloader)

    async def close(self) -> None:
        for timer in (self._alarm, self._ticker):
            if timer:
                timer.cancel()
        self._guard.remove()
        if not self._is_sound:
            self.crawl.abandon()
        else:
            with self.guarded():
                self.crawl.close(self.ending or Phase.INTERRUPTED, now())
        if self._is_cut_off:
            self.error = self.error or FocusError("Stopped while cut off from the database. Run it again to resume.")
        if self._parser_pool:
            self._parser_pool.close(reuse_workers=False)

    @property
    def _is_sound(self) -> bool:
        return not (self.error or self._is_cut_off)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Scrapy would log an exception and carry on. After one in the core, nothing more may be committed."""
        try:
            with self.crawl.folder.guard():
                yield
        except Exception as error:
            if isinstance(error, LostContactError) and isinstance(self.crawl, Worker):
                if not self._is_cut_off:
                    announce_wait(error)
                self._is_cut_off = True
                return
            if self.error is None and not isinstance(error, FocusError):
                logger.exception("The crawl core failed")
            self.error = self.error or error
            self.ending = Phase.KILLED

    def next_request(self) -> Request | None:
        if self.ending or self._is_cut_off or not self._parser_pool:
            return None
        with self.guarded():
            moment = now()
            if fetch := self.crawl.next_fetch(moment):
                self._in_flight += 1
                return self._request(fetch)
            self.ending = self.crawl.ending(moment)
            self._set_alarm(moment)
        return None

    async def on_response(self, response: scrapy.http.Response) -> CrawledPage | None:
        fetch: Fetch = response.meta[FETCH]
        answer = response_of(fetch.address, response)
        sent_headers = response.request.headers if response.request else ()
        has_credentials = self._credentials.is_authenticated(fetch.address, sent_headers)
        if self._keeps_cookies and (set_cookie_values := answer.all_headers("set-cookie")):
            self._cookies.store_cookies(fetch.address, set_cookie_values, has_credentials=has_credentials)
        answer = self._credentials.redacted(answer)
        if has_credentials:
            answer = mark_authenticated(answer)
        seconds = now() - fetch.sent_at
        page = None
        with self.guarded():
            assert self._parser_pool
            result = await self._parser_pool.call_async(answer) if fetch.url and answer.is_readable else None
            reading = result.reason if isinstance(result, ParseFailure) else result
            if self._is_sound:
                page = self.crawl.on_response(fetch, answer, reading, now(), seconds)
                self._commit_if_due()
        self._in_flight -= 1
        return page

    def on_failure(self, failure: Failure) -> None:
        fetch: Fetch = failure.request.meta[FETCH]  # type: ignore[attr-defined]
        refused = isinstance(failure.value, CannotResolveHostError) and endpoint(fetch.address) in self._guard.refused
        outcome = failures.PRIVATE_ADDRESS if refused else failure_of(failure.value)
        logger.debug("%s: %s (%r)", fetch.address, outcome.reason, failure.value)
        self._in_flight -= 1
        with self.guarded():
            if self._is_sound:
                self.crawl.on_failure(fetch, outcome, now())

    def _commit_if_due(self) -> None:
        if self.crawl.commit_if_due(now()):
            self._wake_engine()

    def _join_again(self) -> None:
        self.crawl.abandon()
        deadline, self.crawl = self.crawl.budgets.deadline, self._rejoin(again=True)
        self.crawl.budgets.deadline, self._guard.scope = deadline, self.crawl.scope
        self._is_cut_off, self.ending = False, None
        self._wake_engine()

    def _request(self, fetch: Fetch) -> Request:
        meta: dict[str, Any] = {FETCH: fetch, "handle_httpstatus_all": True, "verbatim_url": True}
        if fetch.url:
            meta["depth"] = fetch.url.depth
        if self.crawl.options.proxy:
            meta["proxy"] = self.crawl.options.proxy
        spider: Any = self._crawler.spider
        headers: dict[str, Any] = self._default_headers | self._credentials.headers_for(fetch.address)
        if cookies := self._cookies.format_header(fetch.address, headers.get("Cookie", "")):
            headers["Cookie"] = cookies
        headers |= fetch.headers
        return Request(fetch.address, callback=spider.parse, errback=spider.failed, meta=meta, headers=headers)

    def _get_default_headers(self) -> dict[str, str]:
        if "accept-language" in map(str.lower, self._crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")):
            return {}
        value = get_accept_language(self.crawl.options, self.crawl.topics)
        return {"Accept-Language": value} if value else {}

    def _set_alarm(self, moment: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        wake = self.crawl.next_wake()
        if wake is not None and wake > moment:
            self._alarm = asyncio.get_running_loop().call_later(wake - moment, self._wake_engine)

    def _wake_engine(self) -> None:
        # Given no request, the engine sleeps for 5 seconds, and has no public way to be woken.
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()

    async def _tick(self) -> None:
        engine = self._crawler.engine
        while engine.state is not EngineState.SPIDER_CLOSING and not self.error:
            if now() >= self.crawl.budgets.deadline:
                self.ending = self.ending or Phase.TIME
                break
            if self.crawl.must_stop:
                self.ending = self.ending or Phase.STOPPED
                break
            with self.guarded():
                if not self._is_cut_off:
                    self._commit_if_due()
                elif not self._in_flight:
                    self._join_again()
            await asyncio.sleep(REJOIN_SECONDS if self._is_cut_off else _TICK_SECONDS)
        self._wake_engine()
        # A slow server must not hold up a stop. What is dropped stays queued for the next run.
        await asyncio.sleep(_GRACE_SECONDS)
        reason = "error" if self.error else str(self.ending)
        await asyncio.shield(engine.close_spider_async(reason=reason, mode="fast", error=bool(self.error)))

    def _on_headers(self, headers: scrapy.http.Headers, body_length: int | str, request: Request) -> None:
        if (fetch := request.meta.get(FETCH)) and fetch.url:
            head = Response(fetch.address, 200, decode_headers(headers))
            sniff_size = get_sniff_size(head, body_length if isinstance(body_length, int) else None)
            if sniff_size == 0:
                raise StopDownload(fail=False)
            if sniff_size:
                request.meta[_SNIFF] = head, sniff_size, b""

    def _on_bytes(self, data: bytes, request: Request) -> None:
        if state := request.meta.pop(_SNIFF, None):
            head, sniff_size, prefix = state
            if len(prefix := prefix + data) < sniff_size:
                request.meta[_SNIFF] = head, sniff_size, prefix
            elif not is_document_prefix(head, prefix):
                raise StopDownload(fail=False)

    def _trust_proxy(self, request: Request) -> None:
        if proxy := request.meta.get("proxy"):
            self._guard.proxies.add(endpoint(resolve(proxy) or f"http://{proxy}/"))
