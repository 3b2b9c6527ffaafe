"""Which URLs a crawl may ask for at all."""

import ipaddress
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from urllib.parse import unquote

import re2
from msgspec import Struct

from focuscrawl.errors import FocusError
from focuscrawl.pages.patterns import re2_options
from focuscrawl.pages.response import DOCUMENT_NAME
from focuscrawl.pages.urls import endpoint, resolve, split
from focuscrawl.store.records import Host, State, Url

PRIVATE = "a private address (--allow-private permits those)"
LISTINGS = "its host has given enough sitemaps and feeds for now"

_FIRST_LISTINGS, _PAGES_PER_LISTING = 25, 10

# Not ".js": "Node.js" and its kin name pages too.
_NOT_A_PAGE = re.compile(
    r"\.(?:7z|aac|apk|avif?|bin|bmp|bz2|css|deb|dmg|docx?|dvi|eps|epub|exe|flac|gif|gz|ico|iso|jar|jpe?g|m4[av]"
    r"|mkv|mov|mp[34]|mpe?g|msi|od[pst]|ogg|png|pptx?|ps|rar|rpm|rtf|svg|tar|tgz|tiff?|ttf|wav|web[mp]|wmv"
    r"|woff2?|xlsx?|xz|z|zip)$",
    re.I,
)
# IPv6 ranges whose last 32 bits are an IPv4 address: IPv4-compatible, and NAT64.
_WRAPPERS = [ipaddress.IPv6Network("::/96"), ipaddress.IPv6Network("64:ff9b::/96")]


def is_public(address: str) -> bool:
    """Whether an IP address is one on the open internet.

    >>> [is_public(address) for address in ("93.184.216.34", "10.0.0.1", "::ffff:127.0.0.1")]
    [True, False, False]
    """
    ip = _unwrap_address(address)
    is_site_local = isinstance(ip, ipaddress.IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or is_site_local)


def _unwrap_address(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Parse `address`, and return the IPv4 address that it embeds, if any."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip
    is_wrapped = any(ip in network for network in _WRAPPERS)
    return ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if is_wrapped else ip.ipv4_mapped or ip.sixtofour or ip


@lru_cache(maxsize=65_536)
def is_plainly_private(name: str) -> bool:
    """True for what needs no look-up: a private address, or localhost. Other names are checked on connecting."""
    try:
        return not is_public(name)
    except ValueError:
        return name.rstrip(".").rpartition(".")[2] == "localhost"


def has_room_for_listing(host: Host) -> bool:
    """Sitemaps cost no page of the budget, so they need a limit of their own."""
    return host.listings < _FIRST_LISTINGS + host.pages // _PAGES_PER_LISTING


class Limits(Struct, frozen=True, kw_only=True):
    """The options that decide scope. `trusted_seeds` are those that the user gave: their hosts may be private."""

    trusted_seeds: Sequence[str] = ()
    same_site: bool = False
    allow_private: bool = False
    max_depth: int | None = None
    max_pages_per_host: int | None = None
    allow_domain: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()


def _matcher(patterns: Sequence[str], option: str) -> Callable[[str], bool]:
    """A pattern may be written with or without a URL's escapes."""
    if not patterns:
        return lambda url: False
    compiled = []
    for pattern in patterns:
        try:
            compiled.append(re2.compile(pattern, re2_options()))
        except re2.error:
            raise FocusError(
                f"{option} cannot be {pattern!r}. Give a regular expression, in which .* is any text."
            ) from None
    return lambda url: any(each.search(form) for form in {url, unquote(url)} for each in compiled)


def _domain(typed: str) -> str:
    name = typed.strip().lstrip("*.")
    if not (url := resolve(name if "://" in name else f"http://{name}")) or "*" in name or split(url)[2] != "/":
        raise FocusError(f"allow-domain cannot be {typed!r}. Give a name such as example.org.")
    return "." + endpoint(url)[0]


class Scope:
    """`sites` are the seeds' registered domains.

    Only `explicit_seeds`, which were given to this run, may be link-local. Cloud providers serve credentials there,
    and the other seeds come from a crawl directory, which may be untrusted.
    """

    def __init__(self, limits: Limits, sites: Iterable[str] = (), explicit_seeds: Iterable[str] = ()) -> None:
        self._explicit_endpoints = set(map(endpoint, explicit_seeds))
        self.limits, self.sites = limits, set(sites)
        self._trusted = {endpoint(url) for url in limits.trusted_seeds}
        self._size = len(self.sites), len(self._trusted)
        self._domains = tuple(map(_domain, limits.allow_domain))
        self._included, self._excluded = _matcher(limits.include, "include"), _matcher(limits.exclude, "exclude")

    def trust(self, seed: str) -> None:
        self._trusted.add(endpoint(seed))

    def has_grown(self) -> bool:
        """Since it was last asked."""
        before, self._size = self._size, (len(self.sites), len(self._trusted))
        return self._size != before

    def may_be_private(self, name: str, port: int) -> bool:
        return self.limits.allow_private or (name, port) in self._trusted

    def allows_address(self, url: str) -> bool:
        name, port = endpoint(url)
        if not is_plainly_private(name):
            return True
        try:
            return self.allows_connection(name, port, name)
        except ValueError:  # localhost
            return self.may_be_private(name, port)

    def allows_connection(self, name: str, port: int, ip_address: str) -> bool:
        """Whether the host `name` may be reached on `port` at `ip_address`, to which it resolves."""
        if is_public(ip_address) or self.limits.allow_private or (name, port) in self._explicit_endpoints:
            return True
        return (name, port) in self._trusted and not _unwrap_address(ip_address).is_link_local

    def refusal(self, url: Url, host: Host) -> tuple[State, str] | None:
        if not self.allows_address(url.url):
            return State.OUT_OF_SCOPE, PRIVATE
        if (most := self.limits.max_pages_per_host) and host.pages >= most and not url.is_revisit:
            return State.OUT_OF_SCOPE, "its host has given --max-pages-per-host"
        if url.is_seed:
            return None
        if reason := self._outside(url, host):
            return State.OUT_OF_SCOPE, reason
        if "?" not in url.url and _NOT_A_PAGE.search(url.url) and not (url.is_listing or DOCUMENT_NAME.search(url.url)):
            return State.SKIPPED, "not a web page, by its file name"
        return None

    def allows_revisit(self, url: Url, host: Host) -> bool:
        """Whether the stored page or sitemap `url` is still in scope, which may have been narrowed since its fetch."""
        return url.is_seed or self._outside(url, host) in (None, LISTINGS)

    def _outside(self, url: Url, host: Host) -> str | None:
        limits = self.limits
        # Given both, --allow-domain adds to the seeds' sites.
        if (limits.same_site or self._domains) and not (limits.same_site and host.site in self.sites):
            if not self._domains:
                return "on another site (--same-site)"
            if not f".{endpoint(url.url)[0]}".endswith(self._domains):
                return "not in an --allow-domain"
        if limits.max_depth is not None and url.depth > limits.max_depth:
            return "deeper than --max-depth"
        if self._excluded(url.url):
            return "matches --exclude"
        if url.is_listing:
            return None if has_room_for_listing(host) else LISTINGS
        return "matches no --include" if limits.include and not self._included(url.url) else None
