"""Tokens as numbers in arrays, which spares a long text a look-up in Python for each of its words."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, count
from threading import RLock
from typing import overload

import numpy as np

# Below this size, NumPy's fixed costs are more than it saves.
_FEWEST_BYTES = 1_500
_MOST_MASKS = 64
_WIDTH = 16
_SLOT_BITS = 17
# By a word's length, the bytes that it fills in each of two 8-byte numbers.
_FILLED = np.tril(np.full((_WIDTH + 1, _WIDTH), 255, np.uint8), -1).view(np.uint64)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)


class Lexicon(dict[bytes, int]):
    """The number of each word's token. It grows with every new word, and threads may share it.

    `tokens` and `content` are indexed by those numbers. `size` counts the bytes of the words.
    """

    def __init__(self, token_of: Callable[[bytes], str], is_content: Callable[[str], bool]) -> None:
        self.tokens, self.content = np.empty(1024, object), np.empty(1024, bool)
        self.size = 0
        self.token_of, self._is_content = token_of, is_content
        self._lock = RLock()
        self._numbers: dict[str, int] = {}
        self._masks: dict[frozenset[str], np.ndarray] = {}
        # A word's hash picks its slot, which holds the last word that missed there: its two halves and its number.
        self._slots = np.zeros((2**_SLOT_BITS, 3), np.uint64)

    def __missing__(self, word: bytes) -> int:
        self[word] = number = self.number(self.token_of(word))
        self.size += len(word)
        return number

    def number(self, token: str) -> int:
        with self._lock:
            fresh = len(self._numbers)
            number = self._numbers.setdefault(token, fresh)
            if number == fresh:
                if number == len(self.tokens):
                    self.tokens, self.content = np.tile(self.tokens, 2), np.tile(self.content, 2)
                self.tokens[number], self.content[number] = token, self._is_content(token)
        return number

    def read(self, data: bytes) -> Sequence[str]:
        """A token for each word. Spaces set words apart, and no byte is less than a space."""
        if len(data) < _FEWEST_BYTES:
            return [self.tokens[number] for number in list(map(self.__getitem__, data.split()))]
        data = b" " + data + b" " * _WIDTH
        in_word = np.frombuffer(data, np.uint8) > ord(" ")
        starts, ends = (np.flatnonzero(in_word[1:] != in_word[:-1]) + 1).reshape(-1, 2).T
        sizes = ends - starts
        windows = np.ndarray(len(data) - _WIDTH + 1, f"V{_WIDTH}", data, strides=1)
        heads, tails = (windows[starts].view(np.uint64).reshape(-1, 2) & _FILLED.take(sizes, axis=0, mode="clip")).T
        slots = ((heads * _MIXERS[0] + tails * _MIXERS[1]) >> (64 - _SLOT_BITS)).view(np.int64)
        with self._lock:
            known_heads, known_tails, numbers = self._slots.take(slots, axis=0).T
            missed = np.flatnonzero((known_heads != heads) | (known_tails != tails))
            spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
            numbers[missed] = list(map(self.__getitem__, [data[start:end] for start, end in spans]))
            # A longer word is more than its two halves, so it must always miss.
            kept = missed[sizes[missed] < _WIDTH]
            self._slots[slots[kept]] = np.array([heads[kept], tails[kept], numbers[kept]]).T
        return Numbered(self, numbers.astype(np.intp))

    def numbered(self, tokens: Sequence[str]) -> np.ndarray:
        if isinstance(tokens, Numbered) and tokens.lexicon is self:
            return tokens.numbers
        return np.fromiter(map(self.number, tokens), np.intp, len(tokens))

    def tally(self, tokens: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the tokens that are content, in the order in which they first occur, and their counts."""
        numbers = self.numbered(tokens)
        numbers = numbers.compress(self.content.take(numbers))
        # Only the entries for these numbers are written and read. Of several writes to one, the last holds.
        first_places = np.empty(len(self.tokens), np.int32)
        first_places[numbers[::-1]] = np.arange(len(numbers), dtype=np.int32)[::-1]
        counts = np.bincount(first_places.take(numbers))
        firsts = np.flatnonzero(counts > 0)
        return numbers.take(firsts), counts.take(firsts)

    def mask(self, tokens: frozenset[str]) -> np.ndarray:
        """Whether each number is that of one of the tokens. The last entry stands for all greater numbers."""
        mask = self._masks.get(tokens)
        if mask is None:
            if len(self._masks) >= _MOST_MASKS:
                self._masks.clear()
            self._masks[tokens] = mask = np.append(np.bincount(self.numbered(list(tokens))) > 0, False)
        return mask


class Numbered(Sequence[str]):
    def __init__(self, lexicon: Lexicon, numbers: np.ndarray) -> None:
        self.lexicon, self.numbers = lexicon, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        found = self.lexicon.tokens[self.numbers[index]]
        return found if isinstance(found, str) else list(found.tolist())


def places(tokens: Sequence[str], wanted: frozenset[str]) -> list[int]:
    if not isinstance(tokens, Numbered):
        return list(compress(count(), map(wanted.__contains__, tokens)))
    found: list[int] = tokens.lexicon.mask(wanted).take(tokens.numbers, mode="clip").nonzero()[0].tolist()
    return found
