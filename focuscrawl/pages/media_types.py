"""Declared and sniffed media types, after the WHATWG MIME Sniffing Standard."""

import codecs
import re

HTML = "text/html"
PLAIN_TEXT = "text/plain"
MARKDOWN = "text/markdown"
PDF = "application/pdf"
GZIP = "application/x-gzip"
BINARY = "application/octet-stream"
HTML_TYPES = (HTML, "application/xhtml+xml")

PDF_HEADER_BYTES = 1_024
"""PDF readers accept the file header anywhere within this many bytes."""

_RESOURCE_HEADER_BYTES = 1_445
_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown", "*/*")
_ALIASES = {
    **dict.fromkeys(("text/x-markdown", "text/x-web-markdown"), MARKDOWN),
    **dict.fromkeys(("application/x-pdf", "application/acrobat", "application/vnd.pdf", "text/pdf", "text/x-pdf"), PDF),
}
_XML_TYPE = re.compile(r"(?:application|text)/(?:(?:x-)?(?:rss|atom|rdf)\+)?xml")
_GENERIC_TYPE = re.compile(r"(?:application|binary)/(?:x-)?(?:octet-?stream|binary|gzip|(?:force-?)?download|save)")
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf|[\s\0])*%PDF-")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
# Random data has 10% of such bytes. A text file may have a stray one.
_MAX_BINARY_SHARE_OF_TEXT = 0.03
# Wider than the standard's list of opening tags, so that markup after a stray line of output keeps its links.
_MARKUP = re.compile(r"\A\s*<[a-z!?]|</[a-z]\w*>|<(?:!doctype|html|head|body|title|meta|a href|p>|br\b)", re.I)
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBPVP",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/x-icon": rb"\0\0[\x01\x02]\0",
    "audio/mpeg": rb"ID3[\x02-\x04]",
    "audio/wave": rb"RIFF....WAVE",
    "application/ogg": rb"OggS\0",
    "video/avi": rb"RIFF....AVI ",
    "video/mp4": rb"\0...ftyp",
    "video/webm": rb"\x1a\x45\xdf\xa3",
    GZIP: rb"\x1f\x8b\x08",
    "application/zip": rb"PK\x03\x04",
    "application/x-rar-compressed": rb"Rar!\x1a\x07",
    "application/postscript": rb"%!PS-Adobe-",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.S)


def parse_media_type(content_type: str) -> str:
    """Return the essence of the `Content-Type` value, or "" if it is missing, invalid or declared as unknown."""
    essence = content_type.partition(";")[0].partition(",")[0].strip().strip("\"'").lower().partition(" ")[0]
    return "" if "/" not in essence or essence in _UNKNOWN_TYPES else _ALIASES.get(essence, essence)


def is_supported_type(media_type: str) -> bool:
    """Return whether a body of the declared `media_type` may be a page, a PDF file, a sitemap or a feed."""
    return media_type in ("", *HTML_TYPES, PLAIN_TEXT, MARKDOWN, PDF) or bool(_XML_TYPE.fullmatch(media_type))


def is_generic_type(media_type: str) -> bool:
    """Return whether servers give `media_type` to downloads of any format."""
    return bool(_GENERIC_TYPE.fullmatch(media_type))


def sniff_media_type(body: bytes, content_type: str) -> str:
    """Return the media type of `body`. A file signature overrides a declared type that could not hold such a file.

    >>> sniff_media_type(b"GIF89a", ""), sniff_media_type(b"<p>Text", ""), sniff_media_type(b"1 < 2", "")
    ('image/gif', 'text/html', 'text/plain')
    """
    declared_type, header = parse_media_type(content_type), body[:_RESOURCE_HEADER_BYTES]
    may_be_pdf = declared_type == PDF or is_generic_type(declared_type)
    if _PDF_START.match(header, 0, PDF_HEADER_BYTES) or (may_be_pdf and b"%PDF-" in header[:PDF_HEADER_BYTES]):
        return PDF
    if declared_type not in ("", HTML, PLAIN_TEXT):
        is_xhtml = declared_type.endswith("xml") and b"<html" in header
        return HTML if is_xhtml else declared_type
    if (signature := _SIGNATURE.match(header)) and (not declared_type or _BINARY_BYTE.search(header)):
        return list(_SIGNATURES)[(signature.lastindex or 1) - 1]
    if declared_type == HTML:
        return HTML
    is_utf16 = header.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    has_encoding = is_utf16 or header.startswith(codecs.BOM_UTF8) or "utf-16" in content_type.lower()
    binary_count = 0 if has_encoding else len(_BINARY_BYTE.findall(header))
    if declared_type:
        return BINARY if binary_count > max(4, _MAX_BINARY_SHARE_OF_TEXT * len(header)) else PLAIN_TEXT
    text = header.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    if _MARKUP.match(text) or (not binary_count and _MARKUP.search(text)):
        return HTML
    return BINARY if binary_count else PLAIN_TEXT
