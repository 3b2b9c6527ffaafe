"""A page's fingerprint: an exact digest, and MinHash values (Broder, 1997) that find similar pages.

A shingle is the 16 bytes around the start of a word, which is about three words in English. Crawl directories store
band hashes, so a change to the shingles or to the hash functions hides their pages from later lookups.
"""

from hashlib import blake2b
from string import digits, punctuation

import numpy as np
from msgspec import Struct

from focuscrawl.parsing.normalization import split_comparable_lines
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.parsing.page_kind import PageKind

SHORT_TEXT_CHARS = 220

_SKETCH_SIZE = 128
_BAND_COUNT, _ROWS_PER_BAND = 5, 3
_BIN_COUNT = _BAND_COUNT * _ROWS_PER_BAND
_BIN_STARTS = (np.arange(_BIN_COUNT) * (2**32 // _BIN_COUNT)).astype(np.uint32)
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_HALF_WORD_BITS = np.uint64(32)
_DIGITS, _PUNCTUATION = digits.encode(), punctuation.encode()
_MIN_TABLE_DIGIT_COUNT, _MIN_TABLE_DIGIT_RATIO = 24, 0.12
_WINDOW_BYTES = 8
_LINE_START = bytes(_WINDOW_BYTES) + b" "
# A character of three bytes or more starts a shingle too: most scripts without spaces use those.
_SPACE, _MIN_THREE_BYTE_LEAD = ord(" "), 0xE0


class Fingerprint(Struct, frozen=True, array_like=True, gc=False):
    """`sketches` hold the smallest shingle hashes of the text and, if the text is short, of the anchors.

    Similar pages probably share one of `band_hashes`. Pages with equal normalized lines, in any order, share `digest`.
    """

    sketches: list[bytes]
    band_hashes: list[int]
    shingle_count: int
    digest: str = ""
    text_shingle_count: int = 0


def compute_fingerprint(page: ParsedPage) -> Fingerprint | None:
    if page.kind is not PageKind.PAGE:
        return None
    parts, lines = [page.text], sorted(split_comparable_lines(page.url, page.text))
    if len(page.text) < SHORT_TEXT_CHARS:  # As on an index page, the title and the links are the content.
        anchors = "\n".join(link.anchor for link in page.links)
        parts = [f"{page.title}\n{page.text}", anchors]
        lines += ["", *sorted(anchors.split("\n"))]
    shingles = list(map(_hash_shingles, parts))
    # One-permutation MinHash: the smallest hash in each of several equal bins.
    minima = sum(hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap").astype(np.uint64) for hashes in shingles)
    band_hashes = (np.reshape(minima, (_BAND_COUNT, _ROWS_PER_BAND)) @ _MULTIPLIERS) >> np.uint64(1)
    return Fingerprint(
        [hashes[:_SKETCH_SIZE].astype("<u4").tobytes() for hashes in shingles],
        band_hashes.tolist(),
        sum(map(len, shingles)),
        blake2b("\n".join(lines).encode(errors="replace"), digest_size=16).hexdigest(),
        len(shingles[0]),
    )


def _hash_shingles(text: str) -> np.ndarray:
    """Return at least one hash, sorted and distinct. No shingle crosses a line, so line order has no effect."""
    data = text.encode(errors="replace").lower().translate(None, _PUNCTUATION)
    # Digits are ignored unless they are a large part of the text, as in a table.
    letters = data.translate(None, _DIGITS)
    if len(data) - len(letters) < max(_MIN_TABLE_DIGIT_COUNT, _MIN_TABLE_DIGIT_RATIO * len(data)):
        data = letters
    data = _LINE_START + data.replace(b"\n", _LINE_START) + bytes(_WINDOW_BYTES + 1)
    octets = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero((octets == _SPACE) | (octets >= _MIN_THREE_BYTE_LEAD))
    windows = np.ndarray(len(data) - _WINDOW_BYTES + 1, "<u8", data, strides=1)
    mixed = windows[starts - _WINDOW_BYTES] * _MULTIPLIERS[0] + windows[starts + 1] * _MULTIPLIERS[1]
    hashes = np.sort((((mixed ^ (mixed >> _HALF_WORD_BITS)) * _MULTIPLIERS[2]) >> _HALF_WORD_BITS).astype(np.uint32))
    distinct: np.ndarray = hashes[np.append(True, hashes[1:] != hashes[:-1])]
    return distinct
