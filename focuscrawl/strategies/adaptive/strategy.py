"""Ranking by the three filters and by what the crawl has learned from its own judgements."""

import heapq
from collections.abc import Sequence
from math import exp, fsum, log, sumprod
from typing import Any

import numpy as np

from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.strategies.adaptive import experience, in_links, meaning
from focuscrawl.strategies.adaptive.model import BIAS, Model, Prior, shipped_prior
from focuscrawl.strategies.adaptive.naming import Anchor, Naming
from focuscrawl.strategies.base import Candidate, Evidence, Visit, is_review_due
from focuscrawl.strategies.filters import Filters, Subgraph
from focuscrawl.topics.topic import Topic
from focuscrawl.topics.vectors import WordVectors

_PAGE_SIGNALS = ("relevance", "degree", "variety of terms", "length")
_PAGE_MEANING = ("opening near the topic", "keywords near the topic")
_OWN_SIGNALS = ("common anchor words", "anchor is a heading of the topic", "deep URL")
_REASONS = 6
_STEPS = 64


def signal_names(*, with_vectors: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of a page and those of a link."""
    return (
        _PAGE_SIGNALS + _PAGE_MEANING * with_vectors,
        in_links.SIGNALS + _OWN_SIGNALS + experience.SIGNALS + meaning.LINK_SIGNALS * with_vectors,
    )


class Adaptive(Filters):
    """A page's *payoff* is this strategy's own estimate, from 0 to 1, that the page was wanted."""

    evidence_names = in_links.EVIDENCE
    learns = uses_vectors = True

    def __init__(self, topic: Topic, vectors: WordVectors | None = None, prior: Prior | None = None) -> None:
        super().__init__(topic)
        prior = prior or shipped_prior(with_vectors=vectors is not None)
        page_names, link_names = signal_names(with_vectors=vectors is not None)
        self._page_weights = [prior["page"][name] for name in (*page_names, BIAS)]
        self._model = Model(link_names, prior["link"])
        self._naming = Naming(topic, vectors)
        self._meaning = meaning.Meaning(topic, vectors) if vectors else None
        self._experience = experience.Experience()
        self._latest: tuple[Subgraph, float] | None = None
        self._asked: tuple[Candidate, np.ndarray] | None = None

    def observe(self, visit: Visit) -> None:
        super().observe(visit)
        signals, vectors, subgraph = self.page_signals(visit)
        odds = sumprod([*signals, 1], self._page_weights) + visit.lean
        payoff = round(_STEPS / (1 + exp(-odds))) / _STEPS * visit.is_new
        if visit.candidate:
            self._model.add_example(self._signals_of(visit.candidate), payoff)
        address = self._naming.address(visit.page.url)
        self._experience.record(visit, address, self._anchor_of(visit), payoff)
        if self._meaning and vectors is not None:
            self._meaning.learn(vectors, payoff)
            self._meaning.aim(self._experience.usual)
        if is_review_due(visit.number):
            self._model.refit()
        self._latest, self._asked = (subgraph, payoff), None

    def page_signals(self, visit: Visit) -> tuple[list[float], np.ndarray | None, Subgraph]:
        """In the order of `signal_names`, with the page's vectors and its subgraph."""
        judgement, topic = visit.view.judgement, self.topic
        subgraph = Subgraph(self._graph, visit, topic.breadth)
        variety = fsum(max(0.0, topic.weights[term]) for term in judgement.mentions) / topic.size
        signals = [judgement.relevance, subgraph.degree(), min(1.0, variety), log(visit.view.vocabulary.size + 10) / 5]
        nearness, vectors = self._meaning.of_page(visit, self._anchor_of(visit).tokens) if self._meaning else ([], None)
        return signals + nearness, vectors, subgraph

    def weigh(self, visit: Visit) -> Sequence[Evidence]:
        if self._latest and visit.page.kind is not PageKind.LISTING:
            subgraph, payoff = self._latest
        else:  # A sitemap speaks neither for its links nor against them.
            subgraph, payoff = Subgraph(self._graph, visit, self.topic.breadth), self._experience.usual
        return in_links.weigh(visit, self._filter(visit, subgraph), payoff)

    def worth(self, evidence: Evidence) -> float:
        return in_links.worth(evidence)

    def link_signals(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """A row for each candidate, in the order of `signal_names`."""
        best = [each.best for each in candidates]
        anchors = [self._naming.anchor(links[0].anchor) for links in best]
        addresses = [self._naming.address(each.url) for each in candidates]
        rows = in_links.signals(candidates, self._experience.usual)
        learned = self._experience.signals(best, addresses, anchors)
        for row, anchor, address, rest in zip(rows, anchors, addresses, learned, strict=True):
            row += anchor.commonness, anchor.heading, min(address.levels, 5) / 3
            row += rest
        if not self._meaning:
            return np.array(rows)
        names = [(anchor.tokens, address.tokens) for anchor, address in zip(anchors, addresses, strict=True)]
        return np.concatenate([rows, self._meaning.of_links(names)], axis=1)

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return self._model.score(self.link_signals(candidates)) if candidates else []

    def reasons(self, candidate: Candidate) -> dict[str, float]:
        weighed = self._model.contributions(self._signals_of(candidate))
        strongest = heapq.nlargest(_REASONS, weighed, key=lambda name: abs(weighed[name]))
        return {name: round(weighed[name], 2) for name in strongest}

    def end_session(self) -> None:
        super().end_session()
        self._experience.trim()

    @staticmethod
    def learned_terms(state: Any) -> dict[str, dict[str, Any]]:
        return Filters.learned_terms(state["graph"])

    def save(self) -> Any:
        return {
            "graph": super().save(),
            "experience": self._experience.save(),
            "model": self._model.save(),
            "meaning": self._meaning and self._meaning.save(),
        }

    def restore(self, state: Any) -> None:
        super().restore(state["graph"])
        self._experience.restore(state["experience"])
        self._model.restore(state["model"])
        if self._meaning:
            self._meaning.restore(state["meaning"])
            self._meaning.aim(self._experience.usual)

    def _anchor_of(self, visit: Visit) -> Anchor:
        return self._naming.anchor(visit.candidate.best[0].anchor if visit.candidate else "")

    def _signals_of(self, candidate: Candidate) -> np.ndarray:
        """A fetched page's are asked for twice: for its reasons, and to learn from."""
        if self._asked is None or self._asked[0] is not candidate:
            self._asked = candidate, self.link_signals([candidate])[0]
        return self._asked[1]
