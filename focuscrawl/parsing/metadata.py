"""Document metadata: robots directives, the canonical URL, the publication date and feeds."""

import re
from collections.abc import Iterable

from msgspec import Struct
from turbohtml import Document

from focuscrawl.pages.query_encoding import encode_query
from focuscrawl.pages.urls import resolve
from focuscrawl.parsing.html import get_encoding
from focuscrawl.parsing.publication_date import extract_published_date

PRODUCT = "focuscrawl"
"""The product token by which robots.txt and robots directives address this crawler."""

_METADATA_SELECTOR = 'meta[content], link[rel~="canonical" i][href], link[rel~="alternate" i][type*="+xml" i][href]'
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_USER_AGENT_PREFIX = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)")


class PageMetadata(Struct, frozen=True, array_like=True, gc=False):
    """`published` is an ISO 8601 date."""

    noindex: bool = False
    nofollow: bool = False
    canonical: str | None = None
    published: str | None = None
    feeds: tuple[str, ...] = ()


def extract_metadata(document: Document, url: str, base_url: str) -> PageMetadata:
    """Return the metadata of the `document` at `url`, with URLs resolved against `base_url`. Does not modify it."""
    directives: list[str] = []
    feeds: list[str | None] = []
    canonical, encoding = None, get_encoding(document)
    for element in document.select(_METADATA_SELECTOR):
        if element.tag == "meta":
            name = element.attr("name") or element.attr("property") or ""
            if name.strip().lower() in ("robots", PRODUCT) and element.closest("template") is None:
                directives.append(element.attr("content") or "")
        elif "canonical" in (element.attr("rel") or "").lower():
            canonical = canonical or resolve(encode_query(element.attr("href") or "", encoding), base_url)
        elif (element.attr("type") or "").lower() in _FEED_TYPES:
            feeds.append(resolve(encode_query(element.attr("href") or "", encoding), base_url))
    published = extract_published_date(document, url)
    return PageMetadata(*parse_robots_directives(directives), canonical, published, tuple(filter(None, feeds)))


def parse_robots_directives(values: Iterable[str]) -> tuple[bool, bool]:
    """Return (noindex, nofollow) for `values`, which are comma-separated lists of robots directives.

    >>> [parse_robots_directives([value]) for value in ("NoIndex, follow", "none", "max-image-preview: none")]
    [(True, False), (True, True), (False, False)]
    """
    tokens = {
        token for value in values for part in value.lower().split(",") if ":" not in part for token in part.split()
    }
    return not tokens.isdisjoint(("noindex", "none")), not tokens.isdisjoint(("nofollow", "none"))


def select_header_directives(values: Iterable[str]) -> list[str]:
    """Return the directives in X-Robots-Tag `values` that apply to `PRODUCT`.

    A user agent prefix applies to the remaining directives of its header.

    >>> select_header_directives(["noarchive, otherbot: noindex, nofollow", "focuscrawl: nofollow"])
    ['noarchive', 'nofollow']
    """
    directives = []
    for value in values:
        is_applicable = True
        for directive in value.lower().split(","):
            if match := _USER_AGENT_PREFIX.fullmatch(directive):
                is_applicable, directive = match[1] == PRODUCT, match[2]
            if is_applicable:
                directives.append(directive.strip())
    return directives
