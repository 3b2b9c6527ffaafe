"""The export fields that are computed from a page's stored response. Pure, so it can run in any process."""

from collections.abc import Sequence

from turbohtml import Document

from focuscrawl.pages.media_types import PLAIN_TEXT
from focuscrawl.pages.response import Response
from focuscrawl.parsing.field_values import extract_field_values, parse_markup
from focuscrawl.parsing.fields import Field, Values
from focuscrawl.parsing.html import decode_body, decode_source, encode_link_queries, get_base_url
from focuscrawl.parsing.main_content import prune_to_main_content
from focuscrawl.parsing.markdown import convert_html_to_markdown, convert_text_to_markdown, format_title_heading
from focuscrawl.parsing.metadata import extract_metadata, parse_robots_directives, select_header_directives
from focuscrawl.store.records import CrawledPage


def extract_page_fields(
    page: CrawledPage, response: Response | None, user_fields: Sequence[Field], extra_fields: Sequence[str]
) -> tuple[Values, dict[str, str]]:
    """Return the values that `page` has for `user_fields` and for `extra_fields`. `response` is parsed at most once."""
    markup = parse_markup(response) if response else None
    values = extract_field_values(user_fields, f"{page.title}\n{page.text}", page.language, markup)
    extra_values: dict[str, str] = {}
    document = markup if isinstance(markup, Document) else None
    # The text of a noindex page is never stored, but its note may give another reason for its exclusion.
    if response is None or (not page.text and _is_noindex(response, document)):
        return values, extra_values
    if "html" in extra_fields and document is not None:
        extra_values["html"] = decode_source(response.body, document)
    if "markdown" in extra_fields:
        extra_values["markdown"] = _create_markdown(page, response, document)
    return values, extra_values


def run_extraction_task(
    argument: tuple[CrawledPage, Response | None], user_fields: Sequence[Field], extra_fields: Sequence[str]
) -> tuple[Values, dict[str, str]]:
    """Call `extract_page_fields` with the signature that `ParserPool` requires."""
    return extract_page_fields(*argument, user_fields, extra_fields)


def _is_noindex(response: Response, document: Document | None) -> bool:
    noindex, _ = parse_robots_directives(select_header_directives(response.all_headers("x-robots-tag")))
    return noindex or (document is not None and extract_metadata(document, response.url, response.url).noindex)


def _create_markdown(page: CrawledPage, response: Response, document: Document | None) -> str:
    """Return the main content, under the title unless it has a level-1 heading. Modifies `document`."""
    content, has_heading, content_type = "", False, response.header("content-type")
    if document is not None:
        encode_link_queries(document)
        base_url = get_base_url(document, page.url)
        root = prune_to_main_content(document)
        content = convert_html_to_markdown(root, base_url)
        has_heading = any(heading.text.strip() for heading in root.iter_elements("h1", include_self=True))
    elif response.media_type == PLAIN_TEXT:
        content = convert_text_to_markdown(decode_body(response.body, content_type))
    heading = "" if has_heading and content else format_title_heading(page.title)
    return "\n\n".join(filter(None, (heading, content or convert_text_to_markdown(page.text))))
