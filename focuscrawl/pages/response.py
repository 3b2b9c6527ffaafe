"""An HTTP response, whether it came from the web or from a WARC file."""

import re
from dataclasses import dataclass
from email.message import Message
from string import punctuation
from urllib.parse import quote

from focuscrawl.pages.media_types import PDF, is_generic_type, is_supported_type, parse_media_type, sniff_media_type
from focuscrawl.pages.urls import resolve

# The sitemap protocol allows this much.
MAX_BODY_BYTES = 50 * 2**20
RECORD_TYPE = "application/json"
"""Marks the keys of a JSONL record. No crawled page has this type."""

DOCUMENT_NAME = re.compile(r"\.(?:pdf|xml|xml\.gz|txt\.gz)(?:\?|$)|sitemap[\w-]*(?:\.gz)?(?:\?|$)", re.I)

_NO_CONTENT_STATUSES = (204, 205)
# The "shared declarative refresh steps" of the HTML Standard.
_REFRESH = re.compile(
    r"""\s*(?=[\d.])(?P<seconds>\d*)[\d.]*(?=[;,\s])\s*[;,]?\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.A
)


@dataclass(frozen=True, slots=True)
class Response:
    """The body has had its transfer and content encodings undone. `is_truncated` says that its end is missing.

    `captured_at` is the WARC-Date of a replayed response.
    """

    url: str
    status: int
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    is_truncated: bool = False
    captured_at: float | None = None

    def header(self, name: str) -> str:
        """The first value of a header, which is named in lower case."""
        return next((value for key, value in self.headers if key.lower() == name), "")

    def all_headers(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name]

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_empty(self) -> bool:
        return not self.body or self.body.isspace() or self.status in _NO_CONTENT_STATUSES

    @property
    def media_type(self) -> str:
        """The sniffed type of the body."""
        return sniff_media_type(self.body, self.header("content-type"))

    @property
    def declares_document(self) -> bool:
        """Whether the headers and the URL announce a page, a PDF file, a sitemap or a feed."""
        declared_type = parse_media_type(self.header("content-type"))
        if not is_generic_type(declared_type):
            return is_supported_type(declared_type)
        message = Message()
        message["content-disposition"] = self.header("content-disposition")
        message["content-type"] = self.header("content-type")
        return any(map(DOCUMENT_NAME.search, (self.url, message.get_filename(""))))

    @property
    def refresh_url(self) -> str | None:
        """The other URL to which the `Refresh` header of a successful response leads."""
        match = self.is_success and _REFRESH.match(self.header("refresh"))
        target = resolve_header_url(match[2] or match[3] or match[4] or "", self.url) if match else None
        return target if target != self.url else None

    @property
    def is_refresh_redirect(self) -> bool:
        """Whether a browser would go on to `refresh_url` without having shown any content."""
        match = _REFRESH.match(self.header("refresh"))
        return bool(match and self.refresh_url and (self.is_empty or not match["seconds"].strip("0")))

    @property
    def is_readable(self) -> bool:
        if not self.is_success or self.is_empty or self.is_refresh_redirect:
            return False
        return self.declares_document or self.media_type == PDF


def resolve_header_url(value: str, base_url: str) -> str | None:
    """Resolve the URL in a header. Browsers keep the bytes of `value` as they came, whatever their encoding."""
    return resolve(quote(value.strip(), punctuation, "latin-1", "replace"), base_url)
