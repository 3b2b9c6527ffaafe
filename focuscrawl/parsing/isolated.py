"""The parser's entry points for callers that need no topic. Each runs in the parser pool."""

from collections.abc import Sequence
from dataclasses import replace

from focuscrawl.pages.response import Response
from focuscrawl.parser_pool.pool import ParseFailure, ParserPool
from focuscrawl.parsing.fields import Field, Values
from focuscrawl.parsing.html import is_html, parse_html
from focuscrawl.parsing.links import Link
from focuscrawl.parsing.main_content import BoilerplateSummary, extract_main_content, summarize_boilerplate
from focuscrawl.parsing.page import ParsedPage, parse_page
from focuscrawl.parsing.truncation import Truncation


def create_page_pool() -> ParserPool[ParsedPage]:
    """Return a pool that maps a `Response` to its `ParsedPage`."""
    return ParserPool(parse_response)


def parse_isolated(response: Response) -> ParsedPage | ParseFailure:
    with create_page_pool() as pool:
        return pool.call(response)


def extract_fields_isolated(response: Response, fields: Sequence[Field], language: str) -> Values | ParseFailure:
    """`fields` are those that read the markup, not the text."""
    with ParserPool(_extract_fields, tuple(fields)) as pool:
        return pool.call((response, language))


def summarize_boilerplate_isolated(response: Response) -> BoilerplateSummary | None:
    """Return None unless `response` is HTML that can be parsed."""
    if not is_html(response.body, response.header("content-type")):
        return None
    with ParserPool(_summarize_boilerplate) as pool:
        summary = pool.call(response)
    return None if isinstance(summary, ParseFailure) else summary


def parse_response(response: Response) -> ParsedPage:
    """Parse in the calling process, with no limits."""
    page = parse_page(response.url, response.body, response.header("content-type"))
    if (refresh_url := response.refresh_url) and all(link.url != refresh_url for link in page.links):
        page = replace(page, links=(*page.links, Link(refresh_url)))
    if response.is_truncated:
        page = replace(page, truncations=(*page.truncations, Truncation.BODY))
    return page


def _summarize_boilerplate(response: Response) -> BoilerplateSummary:
    return summarize_boilerplate(extract_main_content(parse_html(response.body, response.header("content-type"))))


def _extract_fields(argument: tuple[Response, str], fields: Sequence[Field]) -> Values:
    from focuscrawl.parsing.field_values import field_values

    response, language = argument
    return field_values(fields, "", language, lambda: response)
