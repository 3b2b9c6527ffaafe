"""The baselines that ignore the topic."""

from collections.abc import Sequence

from focuscrawl.strategies.base import Candidate, Evidence, Strategy, Visit


class BreadthFirst(Strategy):
    """The shallowest URL first, in the order of discovery."""

    heeds_marks = False

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [1 / (1 + candidate.depth) for candidate in candidates]


class DepthFirst(Strategy):
    """The links of the latest page first, in their order on that page."""

    evidence_names = ("recency",)
    heeds_marks = False

    def weigh(self, visit: Visit) -> Sequence[Evidence]:
        links = len(visit.page.links)
        return [(visit.number - index / links,) for index in range(links)]

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        return [candidate.peaks[0] / (candidate.peaks[0] + 1_000) for candidate in candidates]
