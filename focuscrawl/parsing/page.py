"""Parse a response body into a `ParsedPage`. It does no I/O, so it can run in any process."""

from dataclasses import dataclass, field, replace
from itertools import compress

from focuscrawl.pages.media_types import HTML_TYPES, MARKDOWN, PDF, PDF_HEADER_BYTES, PLAIN_TEXT, sniff_media_type
from focuscrawl.parsing.content_tree import build_content_tree
from focuscrawl.parsing.html import decode_body, get_base_url, get_title, parse_html
from focuscrawl.parsing.links import Link, apply_link_limits, extract_links
from focuscrawl.parsing.main_content import extract_main_content
from focuscrawl.parsing.metadata import PageMetadata, extract_metadata
from focuscrawl.parsing.page_kind import PageKind, classify_page
from focuscrawl.parsing.pdf import read_pdf
from focuscrawl.parsing.sitemaps import read_sitemap
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.parsing.whitespace import collapse_whitespace, normalize_lines

MAX_TITLE_CHARS = 500


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """`text` is the main content: a line for each block, with tabs between cells. `links` cover the whole document."""

    url: str
    title: str
    text: str
    declared_language: str = ""
    links: tuple[Link, ...] = ()
    kind: PageKind = PageKind.PAGE
    metadata: PageMetadata = field(default_factory=PageMetadata)
    truncations: tuple[Truncation, ...] = ()


def parse_page(url: str, body: bytes, content_type: str = "") -> ParsedPage:
    """Read HTML, Markdown, plain text, a PDF file, a sitemap or a feed."""
    media_type = sniff_media_type(body, content_type)
    if media_type == PDF and b"%PDF-" in body[:PDF_HEADER_BYTES]:
        pdf = read_pdf(body)
        page = create_text_page(url, pdf.title, pdf.text, PageMetadata(published=pdf.creation_date))
        return replace(page, truncations=page.truncations + pdf.truncations)
    if sitemap := read_sitemap(url, body):
        return ParsedPage(url, "", "", links=sitemap.links, kind=PageKind.LISTING, truncations=sitemap.truncations)
    if media_type in HTML_TYPES:
        return _parse_html_page(url, body, content_type)
    if media_type == MARKDOWN:
        return _parse_markdown_page(url, decode_body(body, content_type))
    if media_type == PLAIN_TEXT:
        return create_text_page(url, "", decode_body(body, content_type))
    return ParsedPage(url, "", "", kind=PageKind.OTHER)


def create_text_page(url: str, title: str, text: str, metadata: PageMetadata | None = None) -> ParsedPage:
    """Return a page for plain `text`, which keeps its indentation and blank lines."""
    title, truncations = _truncate_title(collapse_whitespace(title))
    return ParsedPage(url, title, normalize_lines(text), metadata=metadata or PageMetadata(), truncations=truncations)


def _parse_html_page(url: str, body: bytes, content_type: str) -> ParsedPage:
    document = parse_html(body, content_type)
    tree, is_main, is_link_list, _ = extract_main_content(document)
    text = "\n".join(compress(tree.texts, is_main))
    base_url = get_base_url(document, url)
    has_main_links = [is_kept and not is_list for is_kept, is_list in zip(is_main, is_link_list, strict=True)]
    links, link_truncations = apply_link_limits(extract_links(document, tree, has_main_links, url, base_url))
    title, truncations = _truncate_title(get_title(document))
    language = (document.root and document.root.attr("lang")) or ""
    kind, metadata = classify_page(document, title, text, links), extract_metadata(document, url, base_url)
    return ParsedPage(url, title, text, language, links, kind, metadata, truncations + link_truncations)


def _parse_markdown_page(url: str, source: str) -> ParsedPage:
    """The text is the whole `source`. The title and the links come from its rendering as CommonMark."""
    from markdown_it import MarkdownIt

    document = parse_html(MarkdownIt().enable("table").render(source).encode(), "text/html; charset=utf-8")
    tree = build_content_tree(document)
    links, link_truncations = apply_link_limits(extract_links(document, tree, [True] * len(tree.texts), url, url))
    page = create_text_page(url, get_title(document), source)
    return replace(page, links=links, truncations=page.truncations + link_truncations)


def _truncate_title(title: str) -> tuple[str, tuple[Truncation, ...]]:
    return title[:MAX_TITLE_CHARS], (Truncation.TITLE,) if len(title) > MAX_TITLE_CHARS else ()
