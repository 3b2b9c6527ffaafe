"""The degree, partition and ego filters of Kaur and Dhaliwal, "Filters Based Focus Crawler Using Utility Theory".

The paper gives no formulas; docs/scoring.md states these. S is the subgraph that a page's terms induce.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum, sumprod
from typing import Any, ClassVar

import networkx as nx
from msgspec.structs import astuple

from focuscrawl.strategies.base import Candidate, Evidence, Strategy, Visit
from focuscrawl.topics.growth import Growth
from focuscrawl.topics.reading import Wording
from focuscrawl.topics.topic import Topic

FILTER_NAMES = ("degree", "partition", "ego")
# The mean over a URL's in-links has this much of an empty one, so that many good links beat one.
PRIOR_IN_LINKS = 0.7

RATE_SATURATION = 10
DEGREE_HALF, DEGREE_POWER = 4.2, 1.3
PARTITION_FLOOR, PARTITION_MASS_HALF, PARTITION_HALF = 0.35, 3.4, 0.5
EGO_FLOOR, EGO_ENOUGH, EGO_HALF, CONTEXT_SHARE = 0.22, 5.0, 1.4, 0.25


def saturate(amount: float, half: float) -> float:
    """From 0 toward 1, passing one half at `half`."""
    return amount / (amount + half) if amount > 0 else 0.0


class CompiledGraph:
    """The grown graph as plain dicts and sets, which answer per-link questions far faster than networkx."""

    def __init__(self, topic: Topic, growth: Growth) -> None:
        self._topic, self._growth = topic, growth
        self.weights = dict(topic.weights)
        self.partitions: dict[str, str] = dict(topic.graph.nodes(data="partition"))
        self.grown: set[str] = set()
        # Where no term has two neighbours, as in a topic of two keywords, ask only for as many as there are.
        self.needed_degree = min(2, max(degree for _, degree in topic.graph.degree))
        self.update()

    def update(self) -> None:
        for stem in self.grown:
            del self.weights[stem], self.partitions[stem]
        self.grown = set(self._growth.terms)
        edges = list(self._growth.edges)
        for stem, term in self._growth.terms.items():
            self.weights[stem], self.partitions[stem] = term["weight"], term["partition"]
            edges += [(stem, other) for other in term["neighbours"]]
        self._added: dict[str, set[str]] = defaultdict(set)
        for a, b in edges:
            self._added[a].add(b)
            self._added[b].add(a)
        self._egos: dict[str, tuple[set[str], float]] = {}

    def ego(self, term: str) -> tuple[set[str], float]:
        """A term with its neighbours, and how much of their weight on a page counts as all of it."""
        if term not in self._egos:
            members = {term, *self._topic.graph.adj.get(term, ()), *self._added.get(term, ())}
            self._egos[term] = (
                members,
                min(EGO_ENOUGH, fsum(max(0.0, self.weights[each]) for each in members)),
            )
        return self._egos[term]

    def terms_in(self, wording: Wording) -> set[str]:
        terms = self.grown.intersection(wording.stems)
        terms.update(wording.terms)
        return terms


class Subgraph:
    """S for one page, and the filters over it. Sums over sets use fsum, whose result has no order."""

    def __init__(self, graph: CompiledGraph, visit: Visit, breadth: float) -> None:
        self._graph = graph
        weights, vocabulary = graph.weights, visit.view.vocabulary
        counts = {stem: count for stem, count in vocabulary.keywords.items() if stem in graph.grown}
        counts |= visit.view.judgement.mentions
        per_mention = 1000 / (vocabulary.size + 50)
        self._mass = {
            term: weights[term] * RATE_SATURATION * saturate(count * per_mention, RATE_SATURATION) / breadth
            for term, count in counts.items()
        }
        self._terms = {term for term in counts if weights[term] > 0}
        self._partition_mass: dict[str, float] = defaultdict(float)
        for term, mass in self._mass.items():
            self._partition_mass[graph.partitions[term]] += max(0.0, mass)
        self._ego_values: dict[str, float] = {}

    def core(self) -> list[str]:
        """The terms with degree 2 or more in S, and any that count against the topic."""
        graph, terms = self._graph, self._terms
        return [
            term for term in self._mass if term not in terms or len(graph.ego(term)[0] & terms) > graph.needed_degree
        ]

    def degree(self) -> float:
        mass = max(0.0, fsum(self._mass[term] for term in self.core()))
        return saturate(mass**DEGREE_POWER, DEGREE_HALF**DEGREE_POWER)

    def partition(self, url_terms: set[str]) -> float:
        return saturate(fsum(map(self._partition_value, url_terms)), PARTITION_HALF) if url_terms else 0.0

    def ego(self, anchor_terms: set[str], context_terms: set[str]) -> float:
        if not anchor_terms and not context_terms:
            return 0.0
        value = self._ego_value
        return saturate(fsum(map(value, anchor_terms)) + CONTEXT_SHARE * fsum(map(value, context_terms)), EGO_HALF)

    def _partition_value(self, term: str) -> float:
        weight = self._graph.weights[term]
        present = saturate(self._partition_mass[self._graph.partitions[term]], PARTITION_MASS_HALF)
        return weight if weight <= 0 else weight * (PARTITION_FLOOR + (1 - PARTITION_FLOOR) * present)

    def _ego_value(self, term: str) -> float:
        if term not in self._ego_values:
            weights = self._graph.weights
            value = weights[term]
            if value > 0:
                members, enough = self._graph.ego(term)
                present = min(1.0, fsum(map(weights.__getitem__, members & self._terms)) / enough)
                value *= EGO_FLOOR + (1 - EGO_FLOOR) * present
            self._ego_values[term] = value
        return self._ego_values[term]


class Filters(Strategy):
    """Ranks a URL by the weighted sum of the three filters, averaged over its in-links."""

    evidence_names: ClassVar[tuple[str, ...]] = FILTER_NAMES
    shares: ClassVar[tuple[float, ...]] = (0.35, 0.42, 0.23)

    def __init__(self, topic: Topic) -> None:
        super().__init__(topic)
        self._growth = Growth(topic)
        self._graph = CompiledGraph(topic, self._growth)

    def observe(self, visit: Visit) -> None:
        self._growth.observe(visit.page.text, visit.view)

    def weigh(self, visit: Visit) -> Sequence[Evidence]:
        return self._filter(visit, Subgraph(self._graph, visit, self.topic.breadth))

    def _filter(self, visit: Visit, subgraph: Subgraph) -> Sequence[Evidence]:
        degree, terms_in = subgraph.degree(), self._graph.terms_in
        return [
            (
                degree,
                subgraph.partition(terms_in(link.url)),
                subgraph.ego(terms_in(link.anchor), terms_in(link.context)),
            )
            for link in visit.view.links
        ]

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [sumprod(self.shares, each.totals) / (each.in_links + PRIOR_IN_LINKS) for each in candidates]

    def matched_terms(self, visit: Visit, link: int) -> dict[str, list[str]]:
        url, anchor, context = map(self._graph.terms_in, astuple(visit.view.links[link]))
        core = Subgraph(self._graph, visit, self.topic.breadth).core()
        labels = self.topic.labels | {stem: term["label"] for stem, term in self._growth.terms.items()}
        return {
            name: [labels[term] for term in sorted(terms, key=lambda term: (-self._graph.weights[term], term))]
            for name, terms in zip(FILTER_NAMES, (core, url, anchor | context), strict=True)
        }

    def end_session(self) -> None:
        self._growth.end_session()
        self._graph.update()

    def graph(self) -> nx.Graph:
        return self._growth.graph()

    @staticmethod
    def learned_terms(state: Any) -> dict[str, dict[str, Any]]:
        return dict(state["terms"])

    def save(self) -> Any:
        return self._growth.save()

    def restore(self, state: Any) -> None:
        self._growth.restore(state)
        self._graph.update()
