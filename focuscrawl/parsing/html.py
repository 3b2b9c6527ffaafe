"""Decode and parse a response body as a browser does."""

from email.message import Message
from functools import lru_cache

import turbohtml
import turbohtml.detect  # Registers the whatwg-* codecs.
from turbohtml import Document

from focuscrawl.pages.media_types import HTML_TYPES, sniff_media_type
from focuscrawl.pages.query_encoding import encode_query
from focuscrawl.pages.urls import resolve_base
from focuscrawl.parsing.whitespace import collapse_whitespace


def is_html(body: bytes, content_type: str) -> bool:
    return sniff_media_type(body, content_type) in HTML_TYPES


def parse_html(body: bytes, content_type: str) -> Document:
    """Parse `body`. The encoding comes from its byte-order mark, `content_type`, a meta tag or its bytes."""
    encoding = _get_charset(content_type)
    return turbohtml.parse(
        body, encoding=encoding, detect_encoding=True, positions=False, allow_declarative_shadow_roots=False
    )


def decode_body(body: bytes, content_type: str) -> str:
    """Return `body` as text, in the encoding that `parse_html` selects."""
    return decode_source(body, parse_html(body, content_type))


def decode_source(body: bytes, document: Document) -> str:
    """Return `body` as text, in the encoding of `document`, which was parsed from it."""
    return body.decode(f"whatwg-{document.encoding}").removeprefix("\ufeff")


def get_encoding(document: Document) -> str:
    """Return the WHATWG name of the encoding of `document`, which is UTF-8 if it was parsed from a string."""
    return document.encoding or "UTF-8"


def encode_link_queries(document: Document) -> None:
    """Percent-encode in place the query of each link and image of `document`, in the document's encoding."""
    for name in ("href", "src"):
        for element in document.select(f'[{name}*="?"]'):
            element.attrs[name] = encode_query(element.attr(name) or "", get_encoding(document))


def get_title(document: Document) -> str:
    """Return the text of the `title` element, or else of the first `h1`."""
    title = document.select_one("title:not(svg *)")
    if not (title and title.text.strip()):
        title = document.select_one("h1")
    return collapse_whitespace(title.text) if title else ""


def get_base_url(document: Document, url: str) -> str:
    """Return the URL against which the links of the document at `url` resolve."""
    base = document.select_one("base[href]")
    return resolve_base(base.attr("href") or "", url) if base else url


@lru_cache(maxsize=256)
def _get_charset(content_type: str) -> str | None:
    header = Message()
    header["content-type"] = content_type
    try:
        return turbohtml.parse(b"", encoding=header.get_content_charset("")).encoding
    except LookupError:  # The HTML standard ignores an unknown label.
        return None
