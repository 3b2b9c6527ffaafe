"""A client for the JSON API of a SearXNG instance."""

import gzip
import time
import warnings
import zlib
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from msgspec import Struct, json

from focuscrawl.crawl.seeds import seed_url
from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.fetch.trust_store import create_ssl_context
from focuscrawl.pages.response import MAX_BODY_BYTES
from focuscrawl.parsing.metadata import PRODUCT

_TIMEOUT_SECONDS = 20
_MAX_DETAIL_CHARS = 300
# The limiter answers 429 unless a request accepts text/html, gzip and some language. `format` selects JSON.
_HEADERS = {
    "User-Agent": PRODUCT,
    "Accept": "application/json, text/html;q=0.1",
    "Accept-Encoding": "gzip",
    "Accept-Language": "*",
}
_LIMITER_REMEDY = (
    "Its limiter allows a client 4 JSON queries an hour. Add your IP address to botdetection.ip_lists.pass_ip in its "
    "limiter.toml, or set server.limiter to false"
)
_READ_ERRORS = OSError, HTTPException, EOFError, zlib.error


class _Result(Struct):
    url: str | None = None


class _SearchResponse(Struct):
    """Each of `unresponsive_engines` is the name of an engine and its error."""

    results: list[_Result]
    unresponsive_engines: list[tuple[str, str]] = []


class _NoRedirects(HTTPRedirectHandler):
    """The user has vouched for one address, and a redirect could lead to any other."""

    def redirect_request(self, *_: object) -> None:
        return None


class SearXNG:
    """`has_failed` is set once a query has failed after others succeeded. It then sends no more."""

    def __init__(self, address: str, delay: float) -> None:
        base_url = seed_url(address, noun="SearXNG address").partition("?")[0].rstrip("/")
        self._endpoint = base_url.removesuffix("/search") + "/search"
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=create_ssl_context()))
        self._delay, self._ready_at = delay, 0.0
        self._query_count = self._result_count = 0
        self._engine_errors: dict[str, str] = {}
        self.has_failed = False

    def search_urls(self, query: str) -> list[str]:
        """Return the URLs on the first page of results. Raises FocusError only if the first query fails."""
        if self.has_failed:
            return []
        time.sleep(max(0.0, self._ready_at - time.monotonic()))
        try:
            response = self._send_query(query)
        except FocusError as error:
            if not self._query_count:
                raise
            self.has_failed = True
            message = f"Query {self._query_count + 1} failed; the earlier results are kept. {error}"
            warnings.warn(message, FocusWarning, stacklevel=2)
            return []
        urls = [result.url for result in response.results if result.url]
        self._ready_at = time.monotonic() + self._delay
        self._query_count += 1
        self._result_count += len(urls)
        self._engine_errors = dict(response.unresponsive_engines) | self._engine_errors
        return urls

    def warn_about_engine_errors(self) -> None:
        if self._engine_errors:
            outcome = "may have missed results" if self._result_count else "returned no results"
            errors = ", ".join(f"{name} ({error})" for name, error in self._engine_errors.items())
            message = f"SearXNG at {self._endpoint} {outcome}, because these engines failed: "
            warnings.warn(f"{message}{errors[:_MAX_DETAIL_CHARS]}.", FocusWarning, stacklevel=2)

    def _send_query(self, query: str) -> _SearchResponse:
        request = Request(f"{self._endpoint}?{urlencode({'q': query, 'format': 'json'})}", headers=_HEADERS)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.decode(_read_body(response), type=_SearchResponse)
        except HTTPError as error:
            with error:
                remedy = _get_remedy(error)
            raise FocusError(f"SearXNG at {self._endpoint} answered with status {error.code}. {remedy}.") from None
        except _READ_ERRORS as error:
            cause = getattr(error, "reason", error)
            raise FocusError(f"Cannot reach SearXNG at {self._endpoint}: {cause}. Check the address.") from None
        except ValueError:
            raise FocusError(f"{self._endpoint} did not answer as SearXNG does. Check the address.") from None


def _read_body(response: Any) -> bytes:
    is_gzipped = response.headers.get("Content-Encoding", "").lower() == "gzip"
    return bytes((gzip.GzipFile(fileobj=response) if is_gzipped else response).read(MAX_BODY_BYTES))


def _get_remedy(error: HTTPError) -> str:
    location = error.headers.get("Location", "")[:_MAX_DETAIL_CHARS]
    # The limiter redirects a client that it has flagged to the index page.
    if error.code == 429 or (error.code == 302 and location.startswith("/") and location.endswith("/")):
        return _LIMITER_REMEDY
    if error.code == 403:
        return "Add json to search.formats in its settings.yml"
    if location:
        return f"It redirects to {location.partition('?')[0]}. Give the address that its search page has"
    try:
        return f"Its error is: {json.decode(_read_body(error), type=dict[str, str])['error'][:_MAX_DETAIL_CHARS]}"
    except (*_READ_ERRORS, ValueError, KeyError):
        return "Check the instance's log" if error.code >= 500 else "Give the address that its search page has"
