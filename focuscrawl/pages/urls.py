"""URLs as browsers resolve them (the WHATWG URL Standard), and the keys that tell them apart."""

import re
from functools import cache, lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, unquote_to_bytes

from upa_url import URL

if TYPE_CHECKING:
    from tldextract import TLDExtract

MAX_URL_LENGTH = 2048

# Runs of a path or query that hold no delimiter, whether written plainly or escaped.
_BETWEEN_DELIMITERS = re.compile(r"[^/?&=+;]+")
_URL_PUNCTUATION = str.maketrans(dict.fromkeys("/?&=_.:-", " "))
_NEEDS_NORMALIZING = re.compile(r"[^\w/.~-]")


def resolve(reference: str, base: str | None = None) -> str | None:
    """The http(s) URL that a link leads to, without fragment or credentials; None for any other link.

    >>> resolve(" ../b c#top", "HTTP://Example.org:80/x/y/")
    'http://example.org/x/b%20c'
    >>> resolve("mailto:a@example.org", "http://example.org/") is None
    True
    """
    url = resolve_any_length(reference, base)
    return url if url and len(url) <= MAX_URL_LENGTH else None


def resolve_any_length(reference: str, base: str | None = None) -> str | None:
    """Like `resolve`, but cut a longer URL one character past `MAX_URL_LENGTH`, so that the caller can count it."""
    url = URL.parse(reference, base)
    if url is None or url.protocol not in ("http:", "https:"):
        return None
    href: str = url.href
    if "@" in href:
        url.username = url.password = ""
        href = url.href
    return href.partition("#")[0][: MAX_URL_LENGTH + 1]


def resolve_base(reference: str, page_url: str) -> str:
    """The URL that a page's `<base href>` sets for its links."""
    base = URL.parse(reference, page_url)
    return page_url if base is None or base.protocol in ("data:", "javascript:") else str(base.href)


def split(url: str) -> tuple[str, str, str]:
    """The scheme, the host with any port, and the rest of a resolved URL.

    >>> split("https://example.org:8443/a?b")
    ('https', 'example.org:8443', '/a?b')
    """
    scheme, _, host, rest = url.split("/", 3)
    return scheme[:-1], host, "/" + rest


def endpoint(url: str) -> tuple[str, int]:
    """The host name or bare address, and the port, that a request for a resolved URL connects to."""
    parsed = URL(url)
    return parsed.hostname.strip("[]"), int(parsed.port or (443 if parsed.protocol == "https:" else 80))


def url_key(url: str) -> str:
    """One spelling for all the ways to write a resolved URL. It is only compared, never fetched.

    >>> url_key("http://a.test/%7ex/caf%c3%a9?b=2&a=1")
    'http://a.test/~x/caf%C3%A9?a=1&b=2'
    """
    scheme, host, rest = split(url)
    if not _NEEDS_NORMALIZING.search(rest):
        return url
    rest = _BETWEEN_DELIMITERS.sub(lambda run: quote(unquote_to_bytes(run[0]), safe=""), rest)
    path, _, query = rest.partition("?")
    # A stable sort by name: the order of one parameter's values may matter.
    parameters = sorted(filter(None, query.split("&")), key=lambda pair: pair.partition("=")[0])
    return _indexable(f"{scheme}://{host}{path}" + (f"?{'&'.join(parameters)}" if parameters else ""))


def name_key(name: str) -> str:
    """The key of what may be a URL, or else the id of a document."""
    url = resolve(name)
    return url_key(url) if url and "#" not in name else _indexable(name)


def _indexable(key: str) -> str:
    """Escapes may treble a URL's length, and PostgreSQL indexes no value of over 2,704 bytes."""
    data = key.encode(errors="replace")
    if len(data) <= MAX_URL_LENGTH:
        return key
    return f"{data[:MAX_URL_LENGTH].decode(errors='ignore')}/{blake2b(data, digest_size=16).hexdigest()}"


def url_text(url: str) -> str:
    """The words of a URL's host, path and query.

    >>> url_text("https://news.test/World_Cup/caf%C3%A9.html?id=7")
    'news test World Cup café html id 7'
    """
    return " ".join(unquote(url.partition("://")[2]).translate(_URL_PUNCTUATION).split())


@cache
def _suffix_list() -> TLDExtract:
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@lru_cache(maxsize=65_536)
def site_of(host: str) -> str:
    """A host's registered domain. An address or a one-word name is a site of its own on each port.

    >>> [site_of(host) for host in ("www.bbc.co.uk", "a.b.campus.example:81", "127.0.0.1:81")]
    ['bbc.co.uk', 'campus.example', '127.0.0.1:81']
    """
    parts = _suffix_list()(host)
    if parts.suffix:
        return parts.top_domain_under_public_suffix or host
    return f"{parts.subdomain.rpartition('.')[2]}.{parts.domain}" if parts.subdomain else host


def site_of_url(address: str) -> str:
    return site_of(split(address)[1])
