"""From a few words to a rich graph: terms, edges and partitions learned from documents."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from focuscrawl.errors import FocusError
from focuscrawl.pages.analyzer import RAREST, Analyzer
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.topics.cooccurrence import NEIGHBOURS, associated, passages
from focuscrawl.topics.graph import UNGROUPED, ranked_terms
from focuscrawl.topics.terms import TermFinder
from focuscrawl.topics.topic import THRESHOLD, Topic

MAX_DOCUMENTS = 2_000
MAX_DOCUMENT_CHARS = 30_000
NEW_TERMS = 200

_ENOUGH_DOCUMENTS = 5
_TOP_WEIGHT = 0.6
_LEAST_LIFT, _FULL_LIFT = 5, 300
_PHRASE_COHESION = 0.3
_OFF_TOPIC_PENALTY = 10
_LEAST_SURENESS = 0.12
_SHARE_FOR_HALF_WEIGHT = 0.3


class _Candidate(NamedTuple):
    term: str
    weight: float
    share: float


def enrich(graph: nx.Graph, documents: Iterable[ParsedPage], new_terms: int = NEW_TERMS) -> nx.Graph:
    """A copy of the graph with what the documents teach. They need not all be on the topic."""
    topic = Topic(graph)
    analyzer = topic.analyzer
    texts, off_topic, other_documents = _sort_documents(topic, documents)
    enriched = graph.copy()
    candidates = [each for each in _candidates(analyzer, texts, off_topic, other_documents) if each.term not in graph]
    # Of two equally sure terms, the one that more documents use finds more pages.
    for term, weight, _ in heapq.nlargest(new_terms, candidates, key=lambda each: each.weight * each.share**0.5):
        label = next(filter(None, (analyzer.spelling(term, text) for text in texts)), term)
        enriched.add_node(term, label=label, weight=round(weight * topic.weight_unit, 3), origin="corpus")

    finder = TermFinder({term: data["label"] for term, data in enriched.nodes.items() if data["weight"] > 0})
    # The finder gives only the longest phrase, but a learned phrase must not hide the words in it.
    term_sets = [
        terms | {word for term in terms for word in term.split() if enriched.nodes.get(word, {}).get("weight", 0) > 0}
        for text in texts
        for terms in passages(text, analyzer, finder)
    ]
    for term, closest in associated(term_sets):
        joined = closest[:NEIGHBOURS] + [other for other in closest if other in graph][:2]
        enriched.add_edges_from(
            [(term, other) for other in joined if not enriched.has_edge(term, other)], origin="corpus"
        )
    enriched.remove_nodes_from([term for term in nx.isolates(enriched) if term not in graph])
    _partition(enriched, graph)
    return enriched


def _sort_documents(topic: Topic, documents: Iterable[ParsedPage]) -> tuple[list[str], Counter[str], int]:
    """The texts most surely on the topic; and how many of the other documents hold each stem, and their number."""
    best: list[tuple[float, int, str]] = []
    off_topic: Counter[str] = Counter()
    others = 0
    for number, page in enumerate(documents):
        text = f"{page.title}\n{page.text[:MAX_DOCUMENT_CHARS]}"
        tokens = topic.analyzer.tokens(text)
        relevance = topic.judge(page.title, text, tokens).relevance
        if relevance < THRESHOLD / 2:
            off_topic.update(set(tokens))
            others += 1
        if relevance > 0:
            (heapq.heappush if len(best) < MAX_DOCUMENTS else heapq.heappushpop)(best, (relevance, -number, text))
    if not best:
        raise FocusError(
            "No document of the corpus mentions the topic. Check the corpus, or add keywords that it uses."
        )
    best.sort(reverse=True)
    relevant = sum(relevance >= THRESHOLD for relevance, _, _ in best)
    if relevant < _ENOUGH_DOCUMENTS:  # The keywords are too few to judge by, so any mention must do.
        return [text for _, _, text in best], Counter(), 0
    return [text for _, _, text in best[:relevant]], off_topic, others


def _candidates(analyzer: Analyzer, texts: list[str], off_topic: Counter[str], others: int) -> Iterator[_Candidate]:
    """A word weighs more the more documents use it, and the rarer it is in ordinary text and off the topic."""
    uses: Counter[str] = Counter()
    documents: Counter[str] = Counter()
    size = 0
    for text in texts:
        tokens = analyzer.tokens(text)
        bag = analyzer.bag(tokens)
        # Two words are a candidate phrase where a document repeats them.
        pairs = Counter(f"{a} {b}" for a, b in pairwise(tokens) if a in bag and b in bag and a != b)
        bag |= {pair: times for pair, times in pairs.items() if times > 1}
        uses.update(bag)
        documents.update(bag.keys())
        size += len(tokens)
    for term, used_by in documents.items():
        words = term.split()
        if used_by < min(2, len(texts)) or uses[term] < 3:
            continue
        if uses[term] < _PHRASE_COHESION * min(uses[word] for word in words):
            continue
        ordinary = min(analyzer.frequencies.get(word, RAREST) for word in words) * _PHRASE_COHESION ** (len(words) - 1)
        lift = uses[term] / size / ordinary
        if lift < _LEAST_LIFT:
            continue
        share = used_by / len(texts)
        share_elsewhere = min(off_topic[word] for word in words) / (others + 1)
        purity = share / (share + _OFF_TOPIC_PENALTY * share_elsewhere)
        rarity = min(1.0, math.log(lift) / math.log(_FULL_LIFT))
        if rarity * purity >= _LEAST_SURENESS:
            yield _Candidate(term, _TOP_WEIGHT * rarity * purity * share / (share + _SHARE_FOR_HALF_WEIGHT), share)


def _partition(enriched: nx.Graph, original: nx.Graph) -> None:
    """Communities where the user gave no groups. Otherwise a new term joins the group of most of its neighbours."""
    if {partition for _, partition in original.nodes(data="partition")} == {UNGROUPED}:
        # What the documents show should count for more than having been typed in one list.
        weighted = nx.Graph()
        weighted.add_nodes_from(enriched)
        weighted.add_weighted_edges_from(
            (a, b, 1 if origin == "corpus" else 0.2) for a, b, origin in enriched.edges(data="origin")
        )
        for community in nx.community.louvain_communities(weighted, seed=0):
            name = (
                enriched.nodes[ranked_terms(enriched, filter(community.__contains__, enriched))[0]]["label"]
                if len(community) > 1
                else UNGROUPED
            )
            nx.set_node_attributes(enriched, dict.fromkeys(community, name), "partition")
        return
    known = dict(original.nodes(data="partition"))
    for layer in list(nx.bfs_layers(enriched, list(original)))[1:]:
        known |= {
            term: Counter(known[other] for other in enriched[term] if other in known).most_common(1)[0][0]
            for term in layer
        }
    nx.set_node_attributes(enriched, {term: known.get(term, UNGROUPED) for term in enriched}, "partition")
