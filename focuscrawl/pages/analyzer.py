"""Text to stems. Topics and pages go through the same analyzer, so they meet on equal terms."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from string import ascii_lowercase, digits
from typing import Any

import numpy as np
import regex
from msgspec import msgpack

from focuscrawl.cache import cached
from focuscrawl.pages import languages
from focuscrawl.pages.tokens import Lexicon, places

BREAK = ";"
"""The token for the end of a clause. No phrase reaches across it."""

LINE = "/"
"""The token for the end of a line."""

RAREST = 5e-7
"""The frequency assumed of a word that ordinary text lacks."""

_LONGEST_WORD = 50
_FEW_CHARACTERS = 30
_CACHED_CHARACTERS = 400_000
_LEXICON_BYTES = 3_000_000
_LINES = frozenset([LINE])

# A full stop after one or two letters is taken for an abbreviation: "St. Louis", "U.S. Open".
_FULL_STOP = re.compile(rb"\.(?<![\s.][\w]\.)(?<![\s.]\w\w\.)(?!\w)")
_STRAY_SIGNS = (  # C++ and C# keep theirs.
    re.compile(rb"\+(?<![a-z]\+\+)(?!(?<=[a-z]\+)\+)"),
    re.compile(rb"#(?:(?<!\b[a-z]#)|(?=\w))"),
)
_ASCII = bytes(range(128))
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufeff]")
_OTHER_BREAKS = regex.compile(r"[,;:!?\u3001\u3002\u060c\u061f]")
_SEPARATORS = regex.compile(r"[^\p{L}\p{M}\p{N};]")
# Scripts without spaces get a token a character, and their words match as phrases.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_ACCENTS = re.compile(r"[\u0300-\u036f]")


def _ascii_role(byte: int) -> int:
    character = chr(byte).lower()
    if byte > 127:
        return byte
    return ord(character if character in f"{ascii_lowercase}{digits}+#\n" else BREAK if character in ",;:!?|" else " ")


_ASCII_ROLES = bytes(map(_ascii_role, range(256)))


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate` that is filled as it is used."""

    def __missing__(self, code: int) -> str:
        if len(self) >= _CACHED_CHARACTERS:
            self.clear()
        self[code] = plain = chr(code) if code < 128 else _plain_character(chr(code))
        return plain


def _plain_character(character: str) -> str:
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", character).casefold())
    return str(_UNSPACED.sub(r" \g<0> ", _SEPARATORS.sub(" ", _OTHER_BREAKS.sub(BREAK, plain))))


_PLAIN = _PlainCharacters()


def _plain_bytes(text: str) -> bytes:
    """UTF-8 in which all that is not ASCII is part of a word, in lower case."""
    data = text.encode(errors="replace")
    unusual = set(data.translate(None, _ASCII).decode())
    changing = [character for character in unusual if _PLAIN[ord(character)] != character]
    if len(changing) > _FEW_CHARACTERS:
        return text.translate(_PLAIN).encode()
    for character in sorted(changing):
        data = data.replace(character.encode(), _PLAIN[ord(character)].encode())
    return data


def _spaced_words(text: str) -> bytes:
    """Words in lower case, with BREAK and LINE. Passes over bytes are several times faster than one pattern."""
    data = _FULL_STOP.sub(b";", b" " + _plain_bytes(text)).translate(_ASCII_ROLES)
    for pattern in _STRAY_SIGNS:
        data = pattern.sub(b" ", data)
    return data.replace(b";", b" ; ").replace(b"\n", b" / ").replace(b"++", b"++ ")


def fold(word: str) -> str:
    """A word without its accents.

    >>> fold("Pelé")
    'Pele'
    """
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


class _Known:
    """What an analyzer has worked out so far. It is replaced whole, since its parts share their numbers."""

    def __init__(self, language: str, lexicon: Lexicon) -> None:
        self._language, self.lexicon = language, lexicon

    @cached_property
    def frequencies(self) -> np.ndarray:
        """By the stem's number. The last entry is 0, and stands for all greater numbers."""
        shares = languages.word_frequencies(self._language)
        words, lexicon = list(map(str.encode, shares)), self.lexicon
        sources = [Path(__file__), *languages.stemming_files(self._language)]
        stems = cached("stems", sources, lambda: msgpack.encode(list(map(lexicon.token_of, words))))
        numbers = list(map(lexicon.number, msgpack.decode(stems)))
        lexicon.update(zip(words, numbers, strict=True))
        return np.append(np.bincount(numbers, list(shares.values())), 0)


class Analyzer:
    """Tokenizes and stems one language, ignoring letter case and accents.

    >>> english = analyzer_for("en")
    >>> english.tokens("Winners of 2 World Cups, Pelé")
    ['winner', 'of', '2', 'world', 'cup', ';', 'pele']
    >>> english.bag(english.tokens("Winners of 2 World Cups, Pelé"))
    {'winner': 1, 'world': 1, 'cup': 1, 'pele': 1}
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self._snowball = languages.stemmer(language)
        self._stop_words = frozenset(languages.stop_words(language))
        self.stop_tokens = frozenset(map(fold, self._stop_words))
        self._not_content = self.stop_tokens | {BREAK, LINE, *ascii_lowercase}
        self._known = _Known(language, Lexicon(self._stem, self._is_content))

    def tokens(self, text: str) -> Sequence[str]:
        """Every token in order. Stop words and numbers stay, so that "House of Lords" and "Formula 1" match."""
        if self._known.lexicon.size > _LEXICON_BYTES:
            self._known = _Known(self.language, Lexicon(self._stem, self._is_content))
        return self._known.lexicon.read(_spaced_words(text))

    def content(self, tokens: Iterable[str]) -> Iterator[str]:
        """The tokens that are not stop words or numbers."""
        return filter(self._is_content, tokens)

    def bag(self, tokens: Sequence[str]) -> dict[str, int]:
        """How often each token of `content` occurs."""
        lexicon = self._known.lexicon
        numbers, counts = lexicon.tally(tokens)
        return dict(zip(lexicon.tokens.take(numbers).tolist(), counts.tolist(), strict=True))

    def vocabulary(self, tokens: Sequence[str], limit: int) -> tuple[list[str], list[int], dict[str, int]]:
        """The stems and counts of the `bag`, and the repeated ones that most set the text apart from ordinary text."""
        known = self._known
        numbers, counts = known.lexicon.tally(tokens)
        stems = known.lexicon.tokens.take(numbers)
        repeated = np.flatnonzero(counts >= (2 if len(counts) < 8 * limit else 3))
        times, usual = counts[repeated], known.frequencies.take(numbers[repeated], mode="clip")
        surprise = np.log1p(times) * np.log(times / (2 * counts.sum()) / np.where(usual, usual, RAREST))
        best = (surprise > 0) & (surprise >= np.sort(surprise)[-limit:][:1])  # With those that tie for last place.
        ranked = sorted(zip(surprise[best].tolist(), stems[repeated[best]], times[best].tolist(), strict=True))[::-1]
        return stems.tolist(), counts.tolist(), {stem: count for _, stem, count in ranked[:limit]}

    def spelling(self, term: str, text: str) -> str:
        """How a text first writes a stem or a phrase of stems, in lower case; empty if it does not."""
        stems = term.split()
        for line in text.split("\n"):
            tokens = list(self.tokens(line))
            for start in places(tokens, frozenset(stems[:1])):
                if tokens[start : start + len(stems)] == stems:
                    return b" ".join(_spaced_words(line).split()[start : start + len(stems)]).decode()
        return ""

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """The share of ordinary text that falls on each stem."""
        known = self._known
        numbers = np.flatnonzero(known.frequencies)
        return dict(zip(known.lexicon.tokens[numbers].tolist(), known.frequencies[numbers].tolist(), strict=True))

    def _is_content(self, token: str) -> bool:
        return token not in self._not_content and not token.isdigit()

    def _stem(self, written: bytes) -> str:
        word = unicodedata.normalize("NFC", written.decode())
        if word in self._stop_words or len(word) > _LONGEST_WORD or word.isdigit():
            return fold(word) or word
        # Other stemmers need the accents to find their suffixes; the English one is misled by them.
        return fold(self._snowball(fold(word) if self.language == "en" else word)) or word


def line_ends(tokens: Sequence[str]) -> list[int]:
    """Where each line of the tokens ends: at its LINE, or for the last at the end."""
    return [*places(tokens, _LINES), len(tokens)]


@cache
def analyzer_for(language: str) -> Analyzer:
    return Analyzer(language)


class PhraseFinder:
    """Finds known words and phrases in tokens. The longest wins, and none overlap.

    >>> PhraseFinder(["cup", "world cup"]).find(["a", "world", "cup", "or", "cup"])
    [(1, 'world cup'), (4, 'cup')]
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        # A trie of tokens. Where a phrase ends, its node holds it under the key "".
        self._root: dict[str, Any] = {}
        for phrase in phrases:
            node = self._root
            for token in phrase.split():
                node = node.setdefault(token, {})
            node[""] = phrase
        self._first_tokens = frozenset(self._root)

    def find(self, tokens: Sequence[str]) -> list[tuple[int, str]]:
        root, found, free, size = self._root, [], 0, len(tokens)
        for start in places(tokens, self._first_tokens):
            if start < free:
                continue
            node, end, longest = root[tokens[start]], start + 1, None
            while node:
                if "" in node:
                    longest, free = node[""], end
                node = end < size and node.get(tokens[end])
                end += 1
            if longest:
                found.append((start, longest))
        return found
