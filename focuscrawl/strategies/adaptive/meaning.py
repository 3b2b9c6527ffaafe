"""How near links and pages are to the topic, and to the pages that have paid off, by word vectors."""

import heapq
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from focuscrawl.strategies.base import Visit
from focuscrawl.topics.terms import is_pattern
from focuscrawl.topics.topic import Topic
from focuscrawl.topics.vectors import Tokens, WordVectors, unit

LINK_SIGNALS = ("anchor near the topic", "URL near the topic", "named like good pages", "unlike poor pages")

_TERMS = 1_000
_LEAD_CHARS = 300
_KEYWORDS = 20
_REMEMBERED = 10_000

type Name = tuple[Tokens, Tokens]
"""A link's anchor and its URL."""


class Meaning:
    def __init__(self, topic: Topic, vectors: WordVectors) -> None:
        self._vectors = vectors
        terms = heapq.nlargest(_TERMS, topic.weights, key=lambda term: (not is_pattern(term), abs(topic.weights[term])))
        weights = np.array([topic.weights[term] for term in terms], np.float32)
        self._topic = unit(weights @ vectors.embed([vectors.tokens(topic.labels[term]) for term in terms]))
        # Sums over the fetched pages: of names by payoff, of openings by payoff, and of openings.
        self._sums = np.zeros((3, len(self._topic)), np.float32)
        self._directions = np.stack([self._topic] * 2)
        self._known: dict[Name, np.ndarray] = {}

    def of_page(self, visit: Visit, anchor: Tokens) -> tuple[list[float], np.ndarray]:
        """How near its opening and its keywords are to the topic, and the vectors that `learn` takes."""
        tokens = self._vectors.tokens
        keywords = " ".join(islice(visit.view.vocabulary.keywords, _KEYWORDS))
        texts = [tokens(visit.page.text[:_LEAD_CHARS]), tokens(keywords), tokens(visit.page.title), anchor]
        rows = self._vectors.embed(texts)
        return (rows[:2] @ self._topic).tolist(), unit(rows[[3, 0]] + rows[2])

    def learn(self, name_and_opening: np.ndarray, payoff: float) -> None:
        self._sums[:2] += payoff * name_and_opening
        self._sums[2] += name_and_opening[1]

    def aim(self, usual: float) -> None:
        """Rocchio's feedback: the topic, moved toward what has paid off and away from what has not."""
        names, good_openings, openings = self._sums
        self._directions = unit(np.array([names, good_openings - usual * openings]) + self._topic)

    def of_links(self, names: Sequence[Name]) -> np.ndarray:
        """A row of LINK_SIGNALS for each link."""
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := list(set(names).difference(self._known)):
            self._known.update(zip(new, self._embed(new), strict=True))
        rows = np.array([self._known[name] for name in names])
        return np.concatenate([rows[:, :2], rows[:, 2:] @ self._directions.T], axis=1)

    def _embed(self, names: Sequence[Name]) -> np.ndarray:
        """What never changes of each: how near its two parts are to the topic, then its vector."""
        parts = self._vectors.embed([part for name in names for part in name]).reshape(len(names), 2, -1)
        # Unlike `@`, vecdot rounds a row alike in any company, which a resumed crawl needs.
        return np.concatenate([np.vecdot(parts, self._topic), unit(parts[:, 0] + parts[:, 1])], axis=1)

    def save(self) -> Any:
        return {"vectors": self._vectors.name, "sums": self._sums.tolist()}

    def restore(self, state: Any) -> None:
        if state and state["vectors"] == self._vectors.name and np.shape(state["sums"]) == self._sums.shape:
            self._sums = np.array(state["sums"], np.float32)
