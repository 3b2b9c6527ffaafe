"""Parse the status line and the headers of a response as leniently as browsers do."""

import re
from typing import Any

from scrapy.core.downloader.handlers.http11 import _BoundedHTTP11ClientFactory, _TrackedHTTP11ClientProtocol
from twisted.web._newclient import HEADER, STATUS, HTTPClientParser, ParseError

MAX_HEAD_BYTES = 256 * 2**10

_STATUS_LINE = re.compile(rb"\s*HTTP/?(?:(\d\.\d)|\d)?\s+(\d{3})(?!\d)\s*(.*)", re.I | re.S)
_TOKEN = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_CONTENT_CODINGS = (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd")


def normalize_header(line: bytes) -> tuple[bytes, bytes] | None:
    """Return the name and value in the unfolded header `line`, or None if a browser would ignore it.

    >>> normalize_header(b"Content-Encoding : GZIP, identity"), normalize_header(b"Content-Length: -1")
    ((b'content-encoding', b'gzip'), None)
    """
    name, colon, value = line.partition(b":")
    name, value = name.rstrip().lower(), value.replace(b"\0", b" ").strip()
    if not (colon and _TOKEN.fullmatch(name)):
        return None
    if name not in (b"content-length", b"transfer-encoding", b"content-encoding"):
        return name, value
    items = [item.strip() for item in value.lower().split(b",")]
    if name == b"content-length":
        valid_items = list(filter(bytes.isdigit, items))
    elif name == b"transfer-encoding":
        valid_items = [b"chunked"] if b"chunked" in items else []
    else:
        valid_items = [item for item in items if item in _CONTENT_CODINGS]
    return (name, b",".join(valid_items)) if valid_items else None


class _LenientParser(HTTPClientParser):
    """Twisted fails the whole response on one invalid header, or on a line of over 16 KiB."""

    MAX_LENGTH = MAX_HEAD_BYTES
    _head_size = 0
    _partialHeader: Any

    def lineReceived(self, line: bytes) -> None:
        self._head_size += len(line) + 1
        if self._head_size > MAX_HEAD_BYTES:
            self.lineLengthExceeded(line)
        line = line.removesuffix(b"\r")
        if self.state == STATUS:
            if line:
                self._parse_status_line(line)
        elif line.startswith((b" ", b"\t")):
            if self._partialHeader:
                self._partialHeader.append(line)
        else:
            if self._partialHeader and (header := normalize_header(b"".join(self._partialHeader))):
                self.headerReceived(*header)  # type: ignore[no-untyped-call]
            self._partialHeader = [line]
            if not line:
                self.allHeadersReceived()  # type: ignore[no-untyped-call]

    def lineLengthExceeded(self, line: bytes) -> None:
        raise ParseError(f"The response head is over {MAX_HEAD_BYTES} bytes", b"")  # type: ignore[no-untyped-call]

    def _parse_status_line(self, line: bytes) -> None:
        if not (match := _STATUS_LINE.fullmatch(line)):
            raise ParseError("Invalid status line", line[:100])  # type: ignore[no-untyped-call]
        self.statusReceived(b"HTTP/%s %s %s" % (match[1] or b"1.0", match[2], match[3]))  # type: ignore[no-untyped-call]
        self.state = HEADER


# Twisted and Scrapy hard-code the classes that they instantiate, so the class is replaced on the instance.
class _LenientProtocol(_TrackedHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        response = super().request(request)
        self._parser.__class__ = _LenientParser
        return response


class LenientClientFactory(_BoundedHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _TrackedHTTP11ClientProtocol:
        protocol = super().buildProtocol(addr)
        protocol.__class__ = _LenientProtocol
        return protocol
