"""The limits at which a document is cut."""

from enum import StrEnum


class Truncation(StrEnum):
    """The values are stored in the database and shown by `status --json`."""

    BODY = "body"
    TITLE = "title"
    LINKS = "links"
    URL_LENGTH = "url_length"
    PDF_PAGES = "pdf_pages"
    SITEMAP_ENTRIES = "sitemap_entries"
    SITEMAP_BYTES = "sitemap_bytes"
    FEEDS = "feeds"
    ROBOTS_SITEMAPS = "robots_sitemaps"

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = {
    Truncation.BODY: "the stored response body is incomplete",
    Truncation.TITLE: "the title is over the length limit",
    Truncation.LINKS: "links past the limit were not extracted",
    Truncation.URL_LENGTH: "links over the URL length limit were not queued",
    Truncation.PDF_PAGES: "some PDF pages were not extracted",
    Truncation.SITEMAP_ENTRIES: "sitemap or feed entries past the limit were not extracted",
    Truncation.SITEMAP_BYTES: "the sitemap or feed is over the size limit or incomplete",
    Truncation.FEEDS: "feeds past the limit were not queued",
    Truncation.ROBOTS_SITEMAPS: "sitemaps in robots.txt past the limit were not queued",
}
