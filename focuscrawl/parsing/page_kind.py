"""What a response with a success status turns out to be."""

from collections.abc import Sequence
from enum import StrEnum

from turbohtml import Document

from focuscrawl.parsing.links import Link
from focuscrawl.parsing.soft_errors import MAX_NOTICE_CHARS, NoticeEvidence


class PageKind(StrEnum):
    """The values of `ERROR`, `CHALLENGE` and `SHELL` are stored as `pages.note`."""

    PAGE = "page"
    ERROR = "an error page"
    CHALLENGE = "a bot challenge"
    SHELL = "shows nothing without JavaScript"
    LISTING = "sitemap or feed"
    OTHER = "other"


def classify_page(document: Document, title: str, text: str, links: Sequence[Link]) -> PageKind:
    if len(text) > MAX_NOTICE_CHARS:
        return PageKind.PAGE
    evidence = NoticeEvidence(document, title, text, links)
    if evidence.is_challenge():
        return PageKind.CHALLENGE
    if evidence.is_soft_error():
        return PageKind.ERROR
    return PageKind.SHELL if evidence.requires_javascript() else PageKind.PAGE
