"""Limits on the cost of one search. A query and its filters share them, and are checked before they are compiled."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, comb, inf

from focuscrawl.errors import FocusError
from focuscrawl.search.syntax import AnyOf, Form, Leaf, Node, Not, QueryError, Run
from focuscrawl.search.wording import Wording

# tantivy keeps a candidate for each way to divide a phrase's slop among its inner words, which grows exponentially.
_MAX_SLOP_COMBINATIONS = 100_000
_SLOP_COMBINATIONS_PER_PATTERN = 20_000


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryLimits:
    """A pattern is a prefix, a fuzzy word, a phrase of 3 or more words with slop, or a condition on part of a URL."""

    max_chars: float = inf
    max_terms: int = 2_048
    max_patterns: int = 100
    max_cpu_seconds: float = inf


PUBLIC_LIMITS = QueryLimits(max_chars=2_000, max_terms=128, max_patterns=8, max_cpu_seconds=2)


class QueryBudget:
    """What one search has used of `limits`."""

    def __init__(self, limits: QueryLimits, wording: Wording) -> None:
        self._limits, self._wording = limits, wording
        self._char_count = self._term_count = self._pattern_count = 0
        self._deadline = time.thread_time() + limits.max_cpu_seconds

    def charge_query(self, query: str, tree: Node) -> None:
        """Raise a `QueryError` that marks the first term over a limit."""
        limits = self._limits
        self._char_count += len(query)
        if self._char_count > limits.max_chars:
            raise FocusError(f"The query and its filters exceed {limits.max_chars:,} characters. Shorten them.")
        for leaf in _iterate_leaves(tree):
            word_count = len(self._wording.words(leaf.text))
            self._term_count += max(1, word_count)
            if self._term_count > limits.max_terms:
                problem = f"The search exceeds the limit of {limits.max_terms:,} terms"
                raise QueryError(query, leaf.start, leaf.end, problem, "Use fewer.")
            is_sloppy = leaf.form is Form.PHRASE and leaf.distance > 0 and word_count > 2
            if is_sloppy and leaf.distance > (max_slop := get_max_slop(word_count)):
                problem = f"A phrase of {word_count} words takes a slop of at most {max_slop}"
                raise QueryError(query, leaf.start, leaf.end, problem, f"Write ~{max_slop}, or shorten the phrase.")
            scans_urls = leaf.field == "url" or (leaf.field == "site" and "/" in leaf.text)
            if is_sloppy:
                combination_count = _count_slop_combinations(word_count, leaf.distance)
                self._pattern_count += ceil(combination_count / _SLOP_COMBINATIONS_PER_PATTERN)
            elif scans_urls or leaf.form in (Form.PREFIX, Form.FUZZY):
                self._pattern_count += 1
            if self._pattern_count > limits.max_patterns:
                problem = f"The search exceeds the limit of {limits.max_patterns} patterns"
                remedy = 'Use fewer of word*, word~, "a long phrase"~N, url: and site:host/path.'
                raise QueryError(query, leaf.start, leaf.end, problem, remedy)

    def check_deadline(self) -> None:
        """Call between steps whose cost depends on the size of the index or of its pages."""
        if time.thread_time() > self._deadline:
            raise FocusError(
                f"The search exceeds the limit of {self._limits.max_cpu_seconds:g} CPU seconds. "
                "Simplify the query, or ask for fewer hits."
            )


def get_max_slop(word_count: int) -> int:
    """Return the largest slop that a phrase of `word_count` words may have.

    >>> [get_max_slop(word_count) for word_count in (3, 4, 5, 6, 8, 12)]
    [999, 445, 82, 36, 16, 9]
    """
    slops = range(1, 1_000)
    return bisect_right(slops, _MAX_SLOP_COMBINATIONS, key=lambda slop: _count_slop_combinations(word_count, slop))


def _count_slop_combinations(word_count: int, slop: int) -> int:
    return comb(slop + word_count - 2, slop)


def _iterate_leaves(node: Node) -> Iterator[Leaf]:
    match node:
        case Leaf():
            yield node
        case Not(operand):
            yield from _iterate_leaves(operand)
        case AnyOf(operands):
            for operand in operands:
                yield from _iterate_leaves(operand)
        case Run(required, loose):
            for operand in (*required, *loose):
                yield from _iterate_leaves(operand)
