"""One cross-domain graph from several, joined by the terms that they share and by correlated ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

import networkx as nx

from focuscrawl.errors import FocusError
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.topics.cooccurrence import associated, passages
from focuscrawl.topics.graph import UNGROUPED, check_graph
from focuscrawl.topics.terms import TermFinder, is_pattern
from focuscrawl.topics.topic import Topic

_BRIDGES_A_TERM = 2
_BRIDGE_ASSOCIATION = 0.3
# A shared word says that two terms are related only if ordinary text seldom uses it.
_RARE_WORD = 1e-4


def merge_graphs(topics: Sequence[Topic], name: str, documents: Iterable[ParsedPage] = ()) -> nx.Graph:
    """A term in several domains is one node with its highest weight, so what counts for any domain counts."""
    if len(topics) < 2:
        raise FocusError("There is nothing to merge with. Give two or more topics.")
    languages = {topic.graph.graph["language"] for topic in topics}
    if len(languages) > 1:
        raise FocusError(
            f"The graphs are in different languages ({', '.join(sorted(languages))}). Crawl them side by side instead."
        )
    merged = nx.Graph(name=name, language=languages.pop())
    domains: dict[str, list[str]] = defaultdict(list)
    for topic in topics:
        for term, data in topic.graph.nodes.items():
            weight = data["weight"] / topic.weight_unit
            if term not in merged or weight > merged.nodes[term]["weight"]:
                partition = topic.name if data["partition"] == UNGROUPED else f"{topic.name}: {data['partition']}"
                merged.add_node(term, label=data["label"], weight=weight, partition=partition, origin=data["origin"])
            domains[term].append(topic.name)
        merged.add_edges_from(topic.graph.edges.data())
    nx.set_node_attributes(merged, {term: ", ".join(names) for term, names in domains.items()}, "domains")
    check_graph(merged, "The merged graph")

    for one, other in permutations(topics, 2):
        bridges = [pair for pair in _phrases_with_their_words(one, other) if not merged.has_edge(*pair)]
        merged.add_edges_from(bridges, origin="shared word")
    finder = TermFinder({term: data["label"] for term, data in merged.nodes.items() if data["weight"] > 0})
    term_sets = [terms for page in documents for terms in passages(page.text, topics[0].analyzer, finder)]
    for term, closest in associated(term_sets, _BRIDGE_ASSOCIATION):
        abroad = [other for other in closest if set(domains[other]).isdisjoint(domains[term])][:_BRIDGES_A_TERM]
        merged.add_edges_from([(term, other) for other in abroad if not merged.has_edge(term, other)], origin="corpus")
    return merged


def _phrases_with_their_words(one: Topic, other: Topic) -> Iterator[tuple[str, str]]:
    """A phrase of one topic with each word in it that is a term of the other: "sports minister", "minister"."""
    for term, weight in one.weights.items():
        if weight > 0 and " " in term and not is_pattern(term):
            for word in term.split():
                is_telling = other.weights.get(word, 0) >= 0.5 or one.analyzer.frequencies.get(word, 0) < _RARE_WORD
                if other.weights.get(word, 0) > 0 and is_telling:
                    yield term, word
