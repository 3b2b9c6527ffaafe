"""Queries from a dendrogram of keywords (Singh and Agrawal): a long one first, and shorter ones while results lack."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree

from focuscrawl.learn.keywords import Keyword, Text
from focuscrawl.pages.analyzer import Analyzer
from focuscrawl.topics.cooccurrence import passages
from focuscrawl.topics.terms import TermFinder

MAX_WORDS = 10
MAX_QUERIES = 30

# A few examples give only a few different sets of documents, so passages decide among equals.
_PASSAGE_WEIGHT = 0.3


class Cluster(NamedTuple):
    """`labels` are its keywords, the best first."""

    labels: list[str]
    parts: list[Cluster]

    @property
    def words(self) -> int:
        return len(" ".join(self.labels).split())


def dendrogram(keywords: Sequence[Keyword], texts: Sequence[Text], analyzer: Analyzer) -> Cluster:
    """By average linkage, on the cosine of the documents that two keywords are in."""
    terms, labels = [each.term for each in keywords], [each.label for each in keywords]
    if len(terms) == 1:
        return Cluster(labels, [])
    finder = TermFinder(dict(zip(terms, labels, strict=True)))
    # The finder gives only the longest phrase, which must not hide the words in it.
    by_text = [
        [found | {*" ".join(found).split()} for found in passages(f"{text.title}\n{text.body}", analyzer, finder)]
        for text in texts
    ]
    documents = [set[str]().union(*found) for found in by_text]
    stretches = [passage for found in by_text for passage in found]
    nearness = _cosines(terms, documents) + _PASSAGE_WEIGHT * _cosines(terms, stretches)
    distances = (1 + _PASSAGE_WEIGHT - nearness)[np.triu_indices(len(terms), 1)].clip(0)

    def cluster(node: Any) -> Cluster:
        parts = [] if node.is_leaf() else sorted((node.left, node.right), key=lambda part: min(part.pre_order()))
        return Cluster([labels[leaf] for leaf in sorted(node.pre_order())], list(map(cluster, parts)))

    return cluster(to_tree(linkage(distances, "average")))


def _cosines(terms: list[str], places: list[set[str]]) -> np.ndarray:
    rows = np.array([[term in place for place in places] for term in terms], np.float32)
    rows /= np.sqrt(rows.sum(axis=1, keepdims=True)) + 1e-9
    return np.asarray(rows @ rows.T)


def longest(cluster: Cluster) -> Iterator[Cluster]:
    """The highest clusters that are short enough to be queries."""
    if cluster.words <= MAX_WORDS:
        yield cluster
    else:
        for part in cluster.parts:
            yield from longest(part)


def as_query(labels: Sequence[str]) -> str:
    return " ".join(f'"{label}"' if " " in label else label for label in labels)


def walk(root: Cluster, ask: Callable[[list[str]], list[str] | None], enough: int) -> tuple[list[str], list[str]]:
    """Level by level, until `ask` returns None. Returns the queries that were asked, and the URLs that came back."""
    waiting, asked = deque(longest(root)), list[str]()
    found: dict[str, None] = {}
    while waiting and len(found) < enough and len(asked) < MAX_QUERIES:
        cluster = waiting.popleft()
        waiting += cluster.parts
        # One word alone finds much that is off the topic, so it waits until nothing longer is left.
        if cluster.words == 1 and any(other.words > 1 for other in waiting):
            waiting.append(cluster)
        elif (urls := ask(cluster.labels)) is None:
            break
        else:
            asked.append(as_query(cluster.labels))
            found |= dict.fromkeys(urls)
    return asked, list(found)
