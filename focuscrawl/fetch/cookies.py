"""The cookies that sites set. They stay in memory, and go only to the site that set them."""

from collections.abc import Sequence
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from io import BytesIO
from typing import Any
from urllib.request import Request
from urllib.response import addinfourl

from focuscrawl.pages.urls import site_of_url, split

# The first two are the minimum capacities of RFC 6265, section 6.1. Servers commonly reject headers over 8 KiB.
MAX_COOKIE_BYTES = 4_096
MAX_COOKIES_PER_JAR = 50
MAX_JAR_BYTES = 8_000
MAX_JARS = 2_000

_ATTRIBUTES = ("expires", "max-age", "domain", "path", "secure")
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


class _BoundedJar(CookieJar):
    def __init__(self) -> None:
        super().__init__(_POLICY)
        self._oldest_first: list[Cookie] = []

    def set_cookie(self, cookie: Cookie) -> None:
        super().set_cookie(cookie)
        self._oldest_first.append(cookie)

    def evict_oldest(self) -> None:
        current_cookies = set(self)
        cookies = [cookie for cookie in self._oldest_first if cookie in current_cookies][-MAX_COOKIES_PER_JAR:]
        while sum(len(f"{cookie.name}={cookie.value}; {cookie.path}") for cookie in cookies) > MAX_JAR_BYTES:
            del cookies[0]
        # Removing single cookies would leave an empty entry for each of their paths.
        self.clear()
        self._oldest_first = []
        for cookie in cookies:
            self.set_cookie(cookie)


class SiteCookies:
    """One jar for each site, of which the least recently used are evicted.

    A cookie that answers a request with the user's credentials may be a login session. It gets a jar for its origin
    alone, so that it goes nowhere that the credentials do not.
    """

    def __init__(self) -> None:
        self._jars: dict[str, _BoundedJar] = {}

    def store_cookies(self, url: str, set_cookie_values: Sequence[str], *, has_credentials: bool) -> None:
        key = _get_origin(url) if has_credentials else site_of_url(url)
        jar = self._jars[key] = self._jars.pop(key) if key in self._jars else _BoundedJar()
        # One at a time, because CookieJar applies all deletions of a response before its additions.
        for value in filter(None, map(_normalize_set_cookie, set_cookie_values[-MAX_COOKIES_PER_JAR * 2 :])):
            headers = Message()
            headers["Set-Cookie"] = value
            response: Any = addinfourl(BytesIO(), headers, url)
            jar.extract_cookies(response, Request(url))
        jar.evict_oldest()
        if len(self._jars) > MAX_JARS:
            del self._jars[next(iter(self._jars))]

    def format_header(self, url: str, user_cookies: str = "") -> bytes:
        """Return the `Cookie` header for `url`. Each of `user_cookies` overrides a site's cookie of the same name."""
        pairs = user_cookies.split("; ") if user_cookies else []
        for key in (_get_origin(url), site_of_url(url)) if self._jars else ():
            if jar := self._jars.pop(key, None):
                self._jars[key], request = jar, Request(url)
                jar.add_cookie_header(request)
                names = {pair.partition("=")[0].strip() for pair in "; ".join(pairs).split(";")}
                site_pairs = request.get_header("Cookie", "").split("; ")
                pairs += [pair for pair in site_pairs if pair and pair.partition("=")[0] not in names]
        return "; ".join(pairs).encode("latin-1")


def _get_origin(url: str) -> str:
    return "://".join(split(url)[:2])


def _normalize_set_cookie(value: str) -> str:
    """Return `value` with only the attributes of RFC 6265 that decide where it goes, or "" if it is too long."""
    pair, *attributes = value.split(";")
    known_attributes = [item for item in attributes if item.partition("=")[0].strip().lower() in _ATTRIBUTES]
    return ";".join([pair, *known_attributes]) if len(pair) <= MAX_COOKIE_BYTES else ""
