"""Feature hashing of the words in many short strings at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_PREFIX_BYTES = 7
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_PREFIX_MASKS = np.array([256**size - 1 for size in range(_PREFIX_BYTES + 1)], np.uint64)
_TO_LOWER_CASE = np.uint64(0x2020202020202020)
_OTHER, _LOWER, _UPPER, _DIGIT, _SENTENCE_PUNCTUATION, _NON_ASCII = range(6)
BYTE_CLASS_COUNT = 6


def _get_byte_class(byte: int) -> int:
    character = chr(byte)
    if byte >= 0x80:
        return _NON_ASCII
    if character.isalpha():
        return _LOWER if character.islower() else _UPPER
    return _DIGIT if character.isdigit() else _SENTENCE_PUNCTUATION if character in ".,;!?" else _OTHER


_BYTE_CLASSES = bytes(map(_get_byte_class, range(256)))
_LETTER_CASES = bytes({_LOWER: 1, _NON_ASCII: 1, _UPPER: 2}.get(byte_class, 0) for byte_class in _BYTE_CLASSES)


class Tokens(NamedTuple):
    """`hashes[offsets[i]:offsets[i + 1]]` are the 32-bit hashes of the words of string `i`."""

    hashes: NDArray[np.intp]
    offsets: NDArray[np.intp]


def join_strings(strings: Sequence[str]) -> bytes:
    """Return `strings` in the form that the other functions take: UTF-8, each one after a NUL."""
    return "\0".join(["", *strings, ""]).encode(errors="replace")


def hash_tokens(joined: bytes) -> Tokens:
    """Split at non-letters and at camelCase boundaries, and hash the first 7 bytes of each word, ignoring case.

    >>> hashes, offsets = hash_tokens(join_strings(["sideBar nav-2", "", "NAV"]))
    >>> offsets.tolist(), bool(hashes[2] == hashes[3])
    ([0, 3, 3, 4], True)
    """
    cases = np.frombuffer(joined.translate(_LETTER_CASES), np.uint8)
    before, after = cases[:-1], cases[1:]
    is_start = after > before
    starts = is_start.nonzero()[0] + 1
    ends = ((before != 0) & ((after == 0) | is_start)).nonzero()[0] + 1
    windows = np.ndarray(len(joined), "<u8", joined + bytes(8), strides=1)
    keys = (windows[starts] | _TO_LOWER_CASE) & _PREFIX_MASKS[np.minimum(ends - starts, _PREFIX_BYTES)]
    hashes = ((keys * _MULTIPLIER) >> np.uint64(32)).astype(np.intp)
    return Tokens(hashes, starts.searchsorted(_find_separators(joined)))


def count_byte_classes(joined: bytes) -> NDArray[np.intp]:
    """Return a row for each string: its counts of other, lower-case, upper-case, digit, `.,;!?` and non-ASCII bytes."""
    sizes = np.diff(_find_separators(joined))
    first_bins = np.repeat(np.arange(0, BYTE_CLASS_COUNT * len(sizes), BYTE_CLASS_COUNT), sizes)
    bins = first_bins + np.frombuffer(joined.translate(_BYTE_CLASSES), np.uint8)[:-1]
    return np.bincount(bins, minlength=BYTE_CLASS_COUNT * len(sizes)).reshape(-1, BYTE_CLASS_COUNT)


def _find_separators(joined: bytes) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
