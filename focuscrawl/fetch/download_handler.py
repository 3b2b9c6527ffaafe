"""Scrapy's HTTP handler with one TLS context, lenient header parsing and a timeout that follows progress."""

import asyncio
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.contextfactory import _ScrapyClientContextFactory
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response
from scrapy.utils._ssl import _set_keylog_callback
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.ssl import CertificateOptions, platformTrust
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from focuscrawl.crawl.failures import TIMEOUT_SECONDS
from focuscrawl.fetch.response_head import LenientClientFactory
from focuscrawl.fetch.trust_store import get_bundled_ca_file

MIN_BYTES_PER_SECOND = 8 * 2**10
MAX_TIMEOUT_FACTOR = 30


def compute_time_limit(timeout: float, elapsed_seconds: float, byte_count: int) -> float:
    """Return the total seconds allowed to a download that has just received its `byte_count`th body byte.

    It must keep an average of `MIN_BYTES_PER_SECOND` after the first `timeout` seconds, and never stall for `timeout`.
    """
    return min(timeout + min(elapsed_seconds, byte_count / MIN_BYTES_PER_SECOND), MAX_TIMEOUT_FACTOR * timeout)


@dataclass(slots=True)
class _Download:
    deadline: asyncio.Timeout
    timeout: float
    started_at: float
    byte_count: int = 0


@implementer(IPolicyForHTTPS)
class SharedContextPolicy:
    """Verifies every host with one OpenSSL context. Scrapy's policy loads the trust store for each request."""

    def __init__(self, scrapy_policy: _ScrapyClientContextFactory) -> None:
        self._scrapy_policy = scrapy_policy

    @cached_property
    def options(self) -> CertificateOptions:
        options = CertificateOptions(trustRoot=platformTrust(), **self._scrapy_policy._get_cert_options_kwargs())  # type: ignore[no-untyped-call]
        if ca_file := get_bundled_ca_file():
            options.getContext().load_verify_locations(ca_file)
        _set_keylog_callback(options.getContext())
        return options

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        return ClientTLSOptions(self.options.clientConnectionForTLS, hostname.decode("ascii"))


class DownloadHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool._factory = LenientClientFactory
        policy: Any = self._contextFactory
        if type(policy) is _ScrapyClientContextFactory and crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            self._contextFactory = SharedContextPolicy(policy)
        self._downloads: dict[Request, _Download] = {}
        crawler.signals.connect(self._extend_deadline, signals.bytes_received)

    async def download_request(self, request: Request) -> Response:
        timeout = request.meta.get("download_timeout") or TIMEOUT_SECONDS
        # Scrapy's own timer cannot be extended, so it is set past the latest deadline.
        request.meta["download_timeout"] = (MAX_TIMEOUT_FACTOR + 1) * timeout
        try:
            async with asyncio.timeout(timeout) as deadline:
                self._downloads[request] = _Download(deadline, timeout, asyncio.get_running_loop().time())
                return await super().download_request(request)
        except TimeoutError:
            raise DownloadTimeoutError(f"{request.url} stalled or was too slow for a timeout of {timeout} s") from None
        finally:
            self._downloads.pop(request, None)
            request.meta["download_timeout"] = timeout

    def _extend_deadline(self, data: bytes, request: Request) -> None:
        download = self._downloads.get(request)
        if download and not download.deadline.expired():
            download.byte_count += len(data)
            elapsed_seconds = asyncio.get_running_loop().time() - download.started_at
            time_limit = compute_time_limit(download.timeout, elapsed_seconds, download.byte_count)
            download.deadline.reschedule(download.started_at + time_limit)
