"""Compare a new response with the stored version of its page."""

from enum import IntEnum, auto
from typing import Any

from focuscrawl.crawl.intake import content_of
from focuscrawl.freshness.markup import split_stable_markup
from focuscrawl.freshness.noise import differs_beyond_noise
from focuscrawl.pages.response import Response
from focuscrawl.parser_pool.pool import ParseFailure, ParserPool
from focuscrawl.parsing.html import is_html
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import GONE
from focuscrawl.store.searchable import values_of, version_of
from focuscrawl.topics.reading import Reading


class Difference(IntEnum):
    """Each level has the effects of those before it."""

    NONE = auto()
    VOLATILE = auto()
    """Only noise or volatile markup. The response is stored."""
    MINOR = auto()
    """Any other markup. `export --since` lists the page."""
    CONTENT = auto()
    """The title, main text, date, noindex directive or a field. It counts toward the rate of change."""


def compare_versions(folder: Folder, stored: Any, response: Response, reading: Reading, now: float) -> Difference:
    """Return how `response`, parsed as `reading`, differs from the page row `stored`."""
    if stored.note == GONE:
        return Difference.CONTENT
    old_response = folder.find_response(stored.warc_file, stored.warc_offset)
    if old_response and _get_parser_input(old_response) == _get_parser_input(response):
        return Difference.NONE
    content = content_of(reading)
    old_lines, new_lines = _split_content(stored.title, stored.text), _split_content(content["title"], content["text"])
    if stored.published != content["published"] or differs_beyond_noise(old_lines, stored.fetched_at, new_lines, now):
        return Difference.CONTENT
    if old_response is None:
        return Difference.MINOR
    fields = version_of(folder).setup.fields
    old_values = values_of(fields, stored.title, stored.text, stored.language, lambda: old_response)
    if old_values != values_of(fields, content["title"], content["text"], reading.language, lambda: response):
        return Difference.CONTENT
    if _get_parser_input(old_response)[:-1] != _get_parser_input(response)[:-1]:
        return Difference.MINOR
    if not is_html(response.body, response.header("content-type")):
        return Difference.MINOR
    with ParserPool(split_stable_markup) as pool:
        old_markup, new_markup = pool.call(old_response), pool.call(response)
    if isinstance(old_markup, ParseFailure) or isinstance(new_markup, ParseFailure):
        return Difference.MINOR
    is_edited = differs_beyond_noise(old_markup, stored.fetched_at, new_markup, now)
    return Difference.MINOR if is_edited else Difference.VOLATILE


def is_row_current(stored: Any, reading: Reading) -> bool:
    """Return whether the page row `stored` has exactly the title, text and date of `reading`."""
    content = content_of(reading)
    is_same_text = _split_content(stored.title, stored.text) == _split_content(content["title"], content["text"])
    return is_same_text and stored.published == content["published"]


def _split_content(title: str, text: str) -> list[str]:
    """Return `title` and the lines of `text`, with NUL replaced as it is in PostgreSQL."""
    return f"{title}\n{text}".replace("\0", "\ufffd").split("\n")


def _get_parser_input(response: Response) -> tuple[str, str, list[str], bytes]:
    """Return every part of `response` on which an export depends, with the body last."""
    return response.url, response.header("content-type"), response.all_headers("x-robots-tag"), response.body
