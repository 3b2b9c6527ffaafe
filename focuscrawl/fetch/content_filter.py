"""Stop the download of a body that cannot be a page, a PDF file, a sitemap or a feed."""

from dataclasses import replace

from focuscrawl.pages.media_types import (
    GZIP,
    HTML,
    PDF,
    PDF_HEADER_BYTES,
    PLAIN_TEXT,
    is_generic_type,
    parse_media_type,
)
from focuscrawl.pages.response import MAX_BODY_BYTES, Response


def get_sniff_size(head: Response, body_length: int | None) -> int | None:
    """Return how many body bytes decide whether to continue the download that begins with `head`.

    0 means that the headers rule it out, and None that the whole body is needed.
    """
    declared_type = parse_media_type(head.header("content-type"))
    if declared_type and head.declares_document:
        return None
    if declared_type and (not is_generic_type(declared_type) or (body_length or 0) > MAX_BODY_BYTES):
        return 0
    return None if head.header("content-encoding") else PDF_HEADER_BYTES


def is_document_prefix(head: Response, prefix: bytes) -> bool:
    """Return whether the body that starts with `prefix` is worth downloading to its end."""
    media_type = replace(head, body=prefix).media_type
    # A gzip file may be a sitemap.
    return media_type in (HTML, PLAIN_TEXT, PDF, GZIP) if head.declares_document else media_type == PDF
