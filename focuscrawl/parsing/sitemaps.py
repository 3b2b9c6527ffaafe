"""Sitemaps and feeds: documents that list pages and are none themselves."""

import gzip
import html
import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from focuscrawl.pages.urls import resolve_any_length, resolve_base
from focuscrawl.parser_pool.worker import restart_limits
from focuscrawl.parsing.links import CONTEXT_CHARS, MAX_ANCHOR_CHARS, Link, apply_link_limits
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.parsing.whitespace import collapse_whitespace

# The limits of sitemaps.org.
MAX_ENTRIES = 50_000
MAX_UNPACKED_BYTES = 50 * 2**20
GZIP_MAGIC = b"\x1f\x8b"

_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
    rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]",
    re.S | re.I,
)
_URL_LINE = re.compile(rb"\s*https?://\S+\s*", re.I)
_TAG = re.compile(r"<[^<>]*>")
_AMPERSAND = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(?:amp|lt|gt|quot|apos);|(?!#\d+;|#x[\da-fA-F]+;))", re.S)
_CHARACTERS = {b"&": 38, b"&amp;": 38, b"&lt;": 60, b"&gt;": 62, b"&quot;": 34, b"&apos;": 39}
_SNIFFED_BYTES = 4_096
_CHUNK_BYTES = 2**16
_ENTRIES = ("url", "sitemap", "item", "entry")
_DATES = ("lastmod", "updated", "modified", "date", "pubDate", "published")

type Entry = tuple[str, str, str, bool, str]
"""A reference, a title, a summary, whether it leads to another listing, and a date."""


class SitemapContent(NamedTuple):
    links: tuple[Link, ...]
    truncations: tuple[Truncation, ...]


def read_sitemap(url: str, body: bytes) -> SitemapContent | None:
    """Return None unless `body`, which may be gzipped, is a sitemap or feed. Servers give these any media type."""
    is_gzipped, is_complete = body.startswith(GZIP_MAGIC), True
    start = _decompress(body, _SNIFFED_BYTES)[0] if is_gzipped else body[:_SNIFFED_BYTES]
    is_xml = bool(_ROOT.match(start))
    if not (is_xml or _is_url_list(start)):
        return None
    if is_gzipped:
        body, is_complete = _decompress(body, MAX_UNPACKED_BYTES)
        restart_limits(len(body))
    if not is_complete:  # A URL that is cut in the middle would be a different URL.
        body = body[: body.rfind(b">" if is_xml else b"\n") + 1]
    entries = _xml_entries(url, body) if is_xml else _text_entries(body)
    links: dict[str, Link] = {}
    for reference, title, summary, is_index, date in islice(entries, MAX_ENTRIES):
        if reference.strip() and (target := resolve_any_length(reference, url)) and target != url:
            anchor, context = _plain(title)[:MAX_ANCHOR_CHARS], _plain(summary)[: 2 * CONTEXT_CHARS]
            links.setdefault(target, Link(target, anchor, context, main=True, is_listing=is_index, modified=date))
    truncations = [Truncation.SITEMAP_ENTRIES] if next(entries, None) else []
    if not is_complete:
        truncations.append(Truncation.SITEMAP_BYTES)
    kept_links, link_truncations = apply_link_limits(links.values())
    return SitemapContent(kept_links, (*truncations, *link_truncations))


def _decompress(body: bytes, max_bytes: int) -> tuple[bytes, bool]:
    """Return up to `max_bytes` of a gzip file, and whether that is all of it. Raises if damage leaves no content."""
    content, is_complete = io.BytesIO(), False
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
        try:
            while content.tell() <= max_bytes and not is_complete:
                is_complete = not content.write(file.read1(min(max_bytes, _CHUNK_BYTES)))
        except OSError, EOFError, zlib.error:
            if not content.tell():
                raise
    return content.getvalue()[:max_bytes], is_complete


def _is_url_list(start: bytes) -> bool:
    lines = start.removeprefix(b"\xef\xbb\xbf").strip().splitlines()
    lines = list(filter(bytes.strip, lines[:-1] if len(start) == _SNIFFED_BYTES else lines))
    return bool(lines and _URL_LINE.fullmatch(lines[0])) and 2 * sum(map(bool, map(_URL_LINE.fullmatch, lines))) > len(
        lines
    )


def _text_entries(body: bytes) -> Iterator[Entry]:
    for line in io.BytesIO(body.removeprefix(b"\xef\xbb\xbf")):
        if _URL_LINE.fullmatch(line):
            yield line.decode(errors="replace"), "", "", False, ""


def _xml_entries(url: str, body: bytes) -> Iterator[Entry]:
    from lxml import etree

    options: dict[str, Any] = {"recover": True, "resolve_entities": False, "no_network": True, "load_dtd": False}
    source = io.BytesIO(_AMPERSAND.sub(_by_number, body.removeprefix(b"\xef\xbb\xbf").lstrip()))
    for _, entry in etree.iterparse(source, tag=[f"{{*}}{name}" for name in _ENTRIES], **options):
        links = [each for each in entry.iterchildren("{*}link") if each.get("rel", "alternate") == "alternate"]
        permalinks = [each.text for each in entry.iterchildren("{*}guid") if each.get("isPermaLink") != "false"]
        references = [entry.findtext("{*}loc"), *(each.get("href") or each.text for each in links)]
        references += [text for text in (*permalinks, entry.text) if text and text.strip().startswith("http")]
        title = entry.findtext("{*}title") or entry.findtext("{*}news/{*}title") or ""
        summary = entry.findtext("{*}description") or entry.findtext("{*}summary") or ""
        if reference := next(filter(None, references), "").strip():
            if base := (links[0] if links else entry).base:
                reference = resolve_any_length(reference, resolve_base(base, url)) or ""
            date = next(filter(None, (entry.findtext(f"{{*}}{name}") for name in _DATES)), "")
            yield reference, title, summary, entry.tag.endswith("sitemap"), date.strip()[:50]
        entry.clear()


def _by_number(found: re.Match[bytes]) -> bytes:
    """After any flaw in a document, libxml2 drops each named reference, even &amp;. Numeric ones it keeps."""
    return b"&#%d;" % _CHARACTERS[found[0]] if found[0] in _CHARACTERS else found[0]


def _plain(markup: str) -> str:
    return collapse_whitespace(html.unescape(_TAG.sub(" ", markup[:1_000]))) if markup else ""
