"""How a strategy's copy of the master graph grows from the pages that a crawl finds relevant."""

import heapq
from collections import Counter
from itertools import combinations
from typing import Any

import networkx as nx

from focuscrawl.topics.reading import TopicReading
from focuscrawl.topics.topic import Topic

MAX_GROWN_TERMS = 120
MAX_GROWN_EDGES = 2_000

# A learned term stays weaker than the user's, so that the crawl does not drift after it.
_TOP_WEIGHT = 0.3
_PAGES_FOR_HALF_WEIGHT = 7
_OFF_TOPIC_PENALTY = 2.5
_NEIGHBOURS = 5
_STRONGEST_ON_A_PAGE = 8
_PAGES_FOR_AN_EDGE = 3
_STEMS_REMEMBERED = 3_000


class Growth:
    """Learns terms that are keywords of relevant pages and of few others, and edges between terms that meet."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self.terms: dict[str, dict[str, Any]] = {}
        self.edges: list[tuple[str, str]] = []
        self._on_topic: Counter[str] = Counter()
        self._off_topic: Counter[str] = Counter()
        self._relevant_pages = self._other_pages = 0
        self._session: list[tuple[str, list[str], list[str]]] = []

    def observe(self, text: str, reading: TopicReading) -> None:
        keywords = list(reading.vocabulary.keywords)
        if not reading.judgement.relevant:
            self._other_pages += 1
            self._off_topic.update(keywords)
            return
        self._relevant_pages += 1
        self._on_topic.update(keywords)
        evidence = reading.judgement.evidence
        strongest = heapq.nlargest(_STRONGEST_ON_A_PAGE, evidence, key=evidence.__getitem__)
        self._session.append((text, keywords, [term for term in strongest if evidence[term] > 0]))

    def end_session(self) -> None:
        if not self._session:
            return
        candidates = dict.fromkeys([*self.terms, *(stem for _, stems, _ in self._session for stem in stems)])
        weights = {stem: weight for stem in candidates if (weight := self._weight(stem)) > 0}
        best = heapq.nlargest(MAX_GROWN_TERMS, weights, key=weights.__getitem__)
        self.terms = {stem: (self.terms.get(stem) or self._new_term(stem)) | {"weight": weights[stem]} for stem in best}
        pairs = Counter(pair for _, _, terms in self._session for pair in combinations(sorted(terms), 2))
        known = set(self.edges)
        self.edges += [
            pair
            for pair, pages in pairs.items()
            if pages >= _PAGES_FOR_AN_EDGE and pair not in known and not self._topic.graph.has_edge(*pair)
        ][: MAX_GROWN_EDGES - len(self.edges)]
        self._session.clear()
        self._on_topic, self._off_topic = _commonest(self._on_topic), _commonest(self._off_topic)

    def graph(self) -> nx.Graph:
        """The user's graph with all that has been learned."""
        graph = self._topic.graph.copy()
        add_learned(graph, self.terms, self._topic.weight_unit)
        graph.add_edges_from(self.edges, origin="crawl")
        return graph

    def save(self) -> dict[str, Any]:
        return {
            "terms": self.terms,
            "edges": self.edges,
            "keywords": [self._on_topic, self._off_topic],
            "pages": [self._relevant_pages, self._other_pages],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.terms = state["terms"]
        self.edges = [(a, b) for a, b in state["edges"]]
        self._on_topic, self._off_topic = map(Counter, state["keywords"])
        self._relevant_pages, self._other_pages = state["pages"]

    def _weight(self, stem: str) -> float:
        pages = self._on_topic[stem]
        if pages < 2 or stem in self._topic.weights:
            return 0.0
        # A common word is presumed to have met off-topic pages already.
        presumed = 7_000 * self._topic.analyzer.frequencies.get(stem, 0.0)
        off_topic_share = (self._off_topic[stem] + presumed) / (self._other_pages + 5)
        purity = 1 - _OFF_TOPIC_PENALTY * off_topic_share / (pages / self._relevant_pages)
        return round(_TOP_WEIGHT * pages / (pages + _PAGES_FOR_HALF_WEIGHT) * purity, 4)

    def _new_term(self, stem: str) -> dict[str, Any]:
        pages = [(text, terms) for text, stems, terms in self._session if stem in stems]
        beside = Counter(term for _, terms in pages for term in terms)
        neighbours = [term for term, _ in beside.most_common(_NEIGHBOURS)]
        return {
            "label": self._topic.analyzer.spelling(stem, pages[0][0]) or stem,
            "partition": self._topic.graph.nodes[neighbours[0]]["partition"],
            "neighbours": neighbours,
        }


def add_learned(graph: nx.Graph, terms: dict[str, dict[str, Any]], weight_unit: float) -> None:
    for stem, term in terms.items():
        weight = term["weight"] * weight_unit
        graph.add_node(stem, label=term["label"], weight=weight, partition=term["partition"], origin="crawl")
        graph.add_edges_from(((stem, other) for other in term["neighbours"]), origin="crawl")


def _commonest(counts: Counter[str]) -> Counter[str]:
    return counts if len(counts) <= 2 * _STEMS_REMEMBERED else Counter(dict(counts.most_common(_STEMS_REMEMBERED)))
