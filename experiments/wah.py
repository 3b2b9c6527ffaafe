"""Word-aligned hybrid bitmaps, as Singh and Agrawal propose for field filters. wah_filters.py measures them.

A 32-bit word is a literal (top bit 0) that holds one group of 31 bits, or a fill (top bit 1) that stands for a run of
groups that are all 0 or all 1: its second bit says which, and its last 30 how many. No operation unpacks a fill.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

GROUP = 31
MAX_SIZE = GROUP * (2**30 - 1)

_FILL, _OF_ONES = np.uint32(1 << 31), np.uint32(1 << 30)
_ALL_ONES, _LENGTH = _FILL - 1, _OF_ONES - 1


@dataclass(frozen=True, slots=True)
class Bitmap:
    """A set of numbers below `size`. Equal sets have equal words.

    >>> [f"{word:08x}" for word in Bitmap.of(np.array([0, *range(93, 155)]), 160).words]
    ['00000001', '80000002', 'c0000002', '80000001']
    """

    words: np.ndarray
    size: int

    @staticmethod
    def of(numbers: np.ndarray, size: int) -> Bitmap:
        """Its cost follows the numbers, not the size."""
        if size > MAX_SIZE or (len(numbers) and not 0 <= numbers.min() <= numbers.max() < size):
            raise ValueError(f"numbers must be from 0 to size - 1, and size at most {MAX_SIZE}")
        groups, places = np.unique(numbers // GROUP, return_inverse=True)
        # Each group that holds a number comes after a run of zeros, which may be empty.
        patterns, ends = np.zeros(2 * len(groups) + 1, np.uint32), np.full(2 * len(groups) + 1, _groups(size))
        np.bitwise_or.at(patterns, 2 * places + 1, (1 << numbers % GROUP).astype(np.uint32))
        ends[:-1:2], ends[1::2] = groups, groups + 1
        return _packed(patterns, ends, size)

    def __and__(self, other: Bitmap) -> Bitmap:
        return self._combined(other, np.bitwise_and)

    def __or__(self, other: Bitmap) -> Bitmap:
        return self._combined(other, np.bitwise_or)

    def __invert__(self) -> Bitmap:
        flipped = Bitmap(self.words ^ np.where(self.words & _FILL, _OF_ONES, _ALL_ONES), self.size)
        if not self.size % GROUP:
            return flipped
        # The last group's spare bits must stay 0.
        patterns = np.array([_ALL_ONES, (1 << self.size % GROUP) - 1], np.uint32)
        return flipped & _packed(patterns, np.array([self.size // GROUP, _groups(self.size)]), self.size)

    def __len__(self) -> int:
        patterns, ends = self._runs()
        return int(np.bitwise_count(patterns) @ np.diff(ends, prepend=0))

    def numbers(self) -> np.ndarray:
        patterns, ends = self._runs()
        groups = np.repeat(patterns, np.diff(ends, prepend=0))
        bits = np.unpackbits(groups.astype("<u4").view(np.uint8), bitorder="little").reshape(-1, 32)
        return np.flatnonzero(bits[:, :GROUP])

    def holds(self, numbers: np.ndarray) -> np.ndarray:
        patterns, ends = self._runs()
        return np.asarray(patterns[np.searchsorted(ends, numbers // GROUP, "right")] >> numbers % GROUP & 1, bool)

    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        """For each word, its 31 bits and the number of the group that follows it."""
        is_fill = self.words >= _FILL
        patterns = np.where(is_fill, (self.words & _OF_ONES > 0) * _ALL_ONES, self.words)
        return patterns, np.cumsum(np.where(is_fill, self.words & _LENGTH, 1), dtype=np.int64)

    def _combined(self, other: Bitmap, operation: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Bitmap:
        if self.size != other.size:
            raise ValueError("the bitmaps differ in size")
        (own, own_ends), (theirs, their_ends) = self._runs(), other._runs()
        ends = np.sort(np.concatenate([own_ends, their_ends]), kind="stable")
        patterns = operation(own[np.searchsorted(own_ends, ends)], theirs[np.searchsorted(their_ends, ends)])
        return _packed(patterns, ends, self.size)


def _groups(size: int) -> int:
    return -(-size // GROUP)


def _packed(patterns: np.ndarray, ends: np.ndarray, size: int) -> Bitmap:
    """From runs, of which some may be empty, and neighbours may be the same fill."""
    is_real = np.diff(ends, prepend=0) > 0
    patterns, ends = patterns[is_real], ends[is_real]
    is_fill = (patterns == 0) | (patterns == _ALL_ONES)
    is_last = np.ones(len(patterns), bool)
    is_last[:-1] = ~is_fill[:-1] | (patterns[:-1] != patterns[1:])
    patterns, lengths = patterns[is_last], np.diff(ends[is_last], prepend=0).astype(np.uint32)
    return Bitmap(np.where(is_fill[is_last], _FILL | patterns & _OF_ONES | lengths, patterns), size)
