"""Percent-encode the query of a link in its document's encoding, as the WHATWG URL Standard requires."""

import codecs
import re
from functools import cache
from urllib.parse import quote

import turbohtml.detect  # noqa: F401  Registers the whatwg-* codecs, which only decode.

_UTF8_OUTPUT_ENCODINGS = ("UTF-8", "UTF-16LE", "UTF-16BE", "replacement")
_MULTIBYTE_CODECS = {
    "Shift_JIS": "cp932",
    "EUC-JP": "euc_jp",
    "ISO-2022-JP": "iso2022_jp",
    "EUC-KR": "cp949",
    "GBK": "gbk",
    "gb18030": "gb18030",
    "Big5": "cp950",
}
# Where the Encoding Standard maps a character that the CPython codec knows under another code point.
_JIS_VARIANTS = str.maketrans("\uff5e\u2225\uff0d\uffe0\uffe1\uffe2", "\u301c\u2016\u2212\xa2\xa3\xac")
_VARIANTS = {"Shift_JIS": str.maketrans("\xa5\u203e", "\\~"), "EUC-JP": _JIS_VARIANTS, "ISO-2022-JP": _JIS_VARIANTS}
_NON_ASCII_RUN = re.compile(r"[^\0-\x7f]+")
_UNESCAPED = "!$%&()*+,/:;=?@[\\]^`{|}"
_ERROR_HANDLER = "focuscrawl-query"


def encode_query(reference: str, encoding: str) -> str:
    """Return the URL `reference` with the non-ASCII characters of its query escaped in the WHATWG `encoding`.

    >>> encode_query("/café?q=café☃", "windows-1252")
    '/café?q=caf%E9%26%239731%3B'
    """
    if reference.isascii() or encoding in _UTF8_OUTPUT_ENCODINGS:
        return reference
    path, separator, query = reference.partition("#")[0].partition("?")
    return path + separator + _NON_ASCII_RUN.sub(lambda run: quote(_encode_text(run[0], encoding), _UNESCAPED), query)


def _encode_text(text: str, encoding: str) -> bytes:
    if codec := _MULTIBYTE_CODECS.get(encoding):
        return text.translate(_VARIANTS.get(encoding, {})).encode(codec, _ERROR_HANDLER)
    byte_by_char = _get_single_byte_table(encoding)
    return b"".join(byte_by_char.get(char) or _escape_unmapped(char).encode() for char in text)


@cache
def _get_single_byte_table(encoding: str) -> dict[str, bytes]:
    table = {bytes([byte]).decode(f"whatwg-{encoding}", "replace"): bytes([byte]) for byte in range(128, 256)}
    table.pop("\ufffd", None)
    return table


def _escape_unmapped(text: str) -> str:
    return "".join(f"%26%23{ord(char)}%3B" for char in text)


def _handle_unmapped(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _escape_unmapped(error.object[error.start : error.end]), error.end


codecs.register_error(_ERROR_HANDLER, _handle_unmapped)
