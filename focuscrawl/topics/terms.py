"""A term's identity in a graph, and finding a graph's terms in text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice
from typing import Any

import re2

from focuscrawl.errors import FocusError
from focuscrawl.pages.analyzer import BREAK, Analyzer, PhraseFinder
from focuscrawl.pages.patterns import re2_options

MAX_WORDS = 12
MAX_PATTERNS = 200
MAX_PATTERN_CHARS = 500
# RE2 is linear in the text, times the size of the compiled pattern.
MAX_PATTERN_PROGRAM = 5_000
MAX_PATTERN_MATCHES = 200


def is_pattern(term: str) -> bool:
    return term.startswith("/")


def term_of(label: str, analyzer: Analyzer, place: str) -> str | None:
    """The node for a label: its stems, or a /regular expression/. None for a lone stop word or number."""
    if label.startswith("/") and label.removesuffix("i").endswith("/") and len(label) > 2:
        pattern = label.removesuffix("i")
        _check_pattern(pattern, place)
        return pattern
    if label.startswith("/") and "\\" in label:
        raise FocusError(f"{place}: the regular expression {label} is not closed. End it with a slash.")
    tokens = " ".join(analyzer.tokens(label.replace("\n", " "))).strip(f"{BREAK} ").split()
    if len(tokens) > MAX_WORDS:
        raise FocusError(f"{place}: a term has at most {MAX_WORDS} words. Put each keyword on its own line.")
    if len(tokens) < 2 and not any(analyzer.content(tokens)):
        return None
    return " ".join(tokens)


def _options() -> Any:
    return re2_options(case_sensitive=False, never_capture=True)


def _check_pattern(pattern: str, place: str) -> None:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise FocusError(f"{place}: a regular expression has at most {MAX_PATTERN_CHARS} characters. Split it.")
    try:
        compiled = re2.compile(pattern[1:-1], _options())
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        remedy = "Use RE2 syntax, which has no back-references or look-around."
        raise FocusError(f"{place}: {pattern} is not a valid regular expression ({cause}). {remedy}") from None
    if compiled.programsize > MAX_PATTERN_PROGRAM:
        raise FocusError(f"{place}: {pattern} is too complex to run on every page. Use smaller repeat counts.")
    if compiled.search("") is not None:
        raise FocusError(f"{place}: {pattern} matches empty text, so every page. Make it need a character.")


class TermFinder:
    """Finds terms: words and phrases by their stems, regular expressions in the text as written.

    The longest phrase wins over the words and regular expressions that it holds.
    """

    def __init__(self, labels: Mapping[str, str]) -> None:
        phrases = [term for term in labels if not is_pattern(term)]
        self._phrases = PhraseFinder(phrases)
        self._patterns = [(term, re2.compile(term[1:-1].encode(), _options())) for term in labels if is_pattern(term)]
        # One pass over the text tells which of the patterns are worth a pass of their own.
        options = _options()
        options.max_mem = 256 * 2**20
        self._any_pattern = re2.Set.SearchSet(options)
        for term, _ in self._patterns:
            self._any_pattern.Add(term[1:-1])
        self._any_pattern.Compile()
        self._patterns_within = {
            phrase: [self._patterns[index][0] for index in within]
            for phrase in (phrases if self._patterns else ())
            if " " in phrase and (within := self._any_pattern.Match(labels[phrase]))
        }

    def find(self, text: str, tokens: Sequence[str]) -> list[tuple[int, str]]:
        """Each match as (token position, term). A pattern's position is estimated from its offset."""
        found = self._phrases.find(tokens)
        if self._patterns:
            data = text.encode(errors="replace")
            taken = Counter(pattern for _, phrase in found for pattern in self._patterns_within.get(phrase, ()))
            for offset, pattern in self._match_patterns(data):
                taken[pattern] -= 1
                if taken[pattern] < 0:
                    found.append((offset * len(tokens) // len(data), pattern))
        return found

    def find_by_line(self, texts: list[str], tokens: Sequence[str], token_ends: list[int]) -> list[list[str]]:
        """The terms of each of many one-line texts, given the tokens of them all and where each line's end."""
        found: list[list[str]] = [[] for _ in texts]
        for position, term in self._phrases.find(tokens):
            found[bisect_right(token_ends, position)].append(term)
        if self._patterns:
            lines = [text.encode(errors="replace") + b"\n" for text in texts]
            ends = list(accumulate(map(len, lines)))
            for offset, pattern in self._match_patterns(b"".join(lines)):
                terms = found[min(bisect_right(ends, offset), len(ends) - 1)]
                if not any(pattern in self._patterns_within.get(term, ()) for term in terms):
                    terms.append(pattern)
        return found

    def _match_patterns(self, data: bytes) -> list[tuple[int, str]]:
        found = []
        for index in sorted(self._any_pattern.Match(data) or ()):
            term, pattern = self._patterns[index]
            found += [(match.start(), term) for match in islice(pattern.finditer(data), MAX_PATTERN_MATCHES)]
        return found
