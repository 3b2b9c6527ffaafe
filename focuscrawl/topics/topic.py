"""A topic: the user's master graph, compiled for matching and judging."""

import math
import statistics
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from focuscrawl.pages.analyzer import Analyzer, analyzer_for, line_ends
from focuscrawl.pages.tokens import places
from focuscrawl.topics.terms import TermFinder

if TYPE_CHECKING:
    import networkx as nx

THRESHOLD = 0.5

# docs/topics.md explains these, and experiments/relevance.py measures them.
_LEAD_TOKENS = 150
_TAIL_WEIGHT = 0.03
_TITLE_MENTIONS = 2.5
_SHORT_TEXT_TOKENS = 25
_SATURATION = 12.5
_SMALLEST_SIZE, _LARGEST_SIZE, _SIZE_POWER = 4, 85, 0.4
_LENGTH_POWER = 0.25
_EVIDENCE_AT_THRESHOLD = 1.65
_HEAVIEST = 2.0
_AGAINST = 2.0
_SURE_WEIGHT = 0.6
_PROSE_STOP_SHARE = 0.08


class Judgement(Struct, frozen=True, array_like=True, gc=False):
    """`relevance` runs from 0 to 1. `mentions` counts each term found; `evidence` is what each adds."""

    relevance: float
    mentions: dict[str, int]
    evidence: dict[str, float]

    @property
    def relevant(self) -> bool:
        return self.relevance >= THRESHOLD


class Topic:
    """The graph must not change afterwards: a strategy that grows it works on a copy."""

    def __init__(self, graph: nx.Graph) -> None:
        self.graph = graph
        self.name: str = graph.graph["name"]
        self.language: str = graph.graph["language"]
        self.labels: dict[str, str] = dict(graph.nodes(data="label"))
        weights: dict[str, float] = dict(graph.nodes(data="weight"))
        # Weights on a scale such as 1 to 10 mean the same as on 0.1 to 1.
        self.weight_unit = unit = max(1.0, statistics.median(weight for weight in weights.values() if weight > 0))
        self.weights = {term: max(-_HEAVIEST, min(_HEAVIEST, weight / unit)) for term, weight in weights.items()}
        size = math.fsum(weight for weight in self.weights.values() if weight > 0)
        # A larger topic matches more of any text, but ever less so: its further terms are rarer.
        self.size = min(_LARGEST_SIZE, max(_SMALLEST_SIZE, size))
        self.breadth: float = self.size**_SIZE_POWER
        self._weight_floor = min(1.0, max(self.weights.values()))

    def __getstate__(self) -> dict[str, Any]:
        """A worker process only matches and judges, so it is spared the graph, and importing NetworkX."""
        return {name: value for name, value in vars(self).items() if name not in ("graph", "finder")}

    @property
    def analyzer(self) -> Analyzer:
        return analyzer_for(self.language)

    @cached_property
    def finder(self) -> TermFinder:
        return TermFinder(self.labels)

    def judge(self, title: str, text: str, tokens: Sequence[str] | None = None) -> Judgement:
        """How surely a document is on this topic. Pass `tokens` if those of `text` are at hand."""
        tokens = self.analyzer.tokens(text) if tokens is None else tokens
        found = self.finder.find(text, tokens)
        in_title = [term for _, term in self.finder.find(title, self.analyzer.tokens(title))]
        if not found and not in_title:
            return Judgement(0.0, {}, {})

        size = len(tokens)
        presence: dict[str, float] = defaultdict(float)
        credits = self._credits([position for position, _ in found], tokens)
        for (position, term), credit in zip(found, credits, strict=True):
            presence[term] += credit * (_TAIL_WEIGHT + 1 / (1 + position / _LEAD_TOKENS))
        for term in in_title:
            presence[term] += _TITLE_MENTIONS * (1 + size / 2000)
        # The same weighting, summed over every position.
        room = _SHORT_TEXT_TOKENS + _TAIL_WEIGHT * size + _LEAD_TOKENS * math.log1p(size / _LEAD_TOKENS)

        weights = self.weights
        # A word that proves little is not a whole mention, however many such words there are.
        worth = {term: min(1.0, max(0.0, weights[term]) / self._weight_floor / _SURE_WEIGHT) for term in presence}
        support = sum(credit * worth[term] for (_, term), credit in zip(found, credits, strict=True))
        support += 2 * sum(worth[term] for term in in_title)
        beyond_passing = 1 - 0.9 / max(1.0, support)
        divisor = self.breadth * ((size + 50) / 500) ** _LENGTH_POWER * _EVIDENCE_AT_THRESHOLD * self._weight_floor
        evidence = {}
        for term, amount in presence.items():
            rate = 1000 * amount / room
            weight = weights[term] * (_AGAINST if weights[term] < 0 else 1)
            evidence[term] = weight * rate / (1 + rate / _SATURATION) * beyond_passing / divisor
        total = max(0.0, math.fsum(evidence.values()))
        return Judgement(total / (1 + total), dict(Counter([term for _, term in found] + in_title)), evidence)

    def _credits(self, positions: list[int], tokens: Sequence[str]) -> list[float]:
        """What each mention counts for. Beside prose, lists and tag clouds count no more than the prose does."""
        ends = line_ends(tokens)
        stop_words = places(tokens, self.analyzer.stop_tokens)

        def prose_tokens(line: int) -> int:
            start, end = ends[line - 1] + 1 if line else 0, ends[line]
            stops = bisect_left(stop_words, end) - bisect_left(stop_words, start)
            return end - start if stops > _PROSE_STOP_SHARE * (end - start) else 0

        in_prose = [prose_tokens(bisect_left(ends, position)) > 0 for position in positions]
        listed = in_prose.count(False)
        credit = min(1.0, (len(positions) - listed) / listed) if listed else 1.0
        if credit == 1 or 3 * sum(map(prose_tokens, range(len(ends)))) < len(tokens):
            return [1.0] * len(positions)
        return [1.0 if prose else credit for prose in in_prose]


class NoTopic(Topic):
    """That of a crawl which wants every page. Its graph is empty."""

    def __init__(self, language: str) -> None:
        import networkx as nx

        self.graph = nx.Graph(name="all", language=language)
        self.name, self.language, self.labels, self.weights = "all", language, {}, {}

    def judge(self, title: str, text: str, tokens: Sequence[str] | None = None) -> Judgement:
        return Judgement(1.0, {}, {})
