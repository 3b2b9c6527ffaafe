"""How the user's marks and threshold turn the graph's relevance into a verdict."""

from math import exp, log, sqrt

from msgspec import Struct

from focuscrawl.topics.topic import THRESHOLD

_SUREST = 0.98


def log_odds(relevance: float) -> float:
    held = min(_SUREST, max(1 - _SUREST, relevance))
    return log(held / (1 - held))


def chance(odds: float) -> float:
    return 1 / (1 + exp(min(30.0, -odds)))


def gist_scale(stems: int) -> float:
    """What one stem of a page's gist counts for."""
    return 1 / sqrt(stems + 20)


class Judge(Struct, frozen=True):
    """A linear classifier over the graph's relevance (the *prior*) and the stems of a page's `Reading.gist`.

    `marks` are by URL id, and always hold. `serial` counts its changes. With no marks, relevance is the prior.

    >>> Judge(marks={7: False}, weights={"moon": 5.0}).relevance(1, 0.4, "moon moon sun") > 0.8
    True
    """

    serial: int = 0
    threshold: float = THRESHOLD
    marks: dict[int, bool] = {}
    slope: float = 1.0
    bias: float = 0.0
    weights: dict[str, float] = {}

    def relevance(self, url_id: int, prior: float, gist: str) -> float:
        if not self.marks:
            return prior
        if url_id in self.marks:
            return float(self.marks[url_id])
        stems = gist.split()
        return chance(self.slope * log_odds(prior) + self.bias + self.weight_of(stems) * gist_scale(len(stems)))

    def weight_of(self, stems: list[str]) -> float:
        return sum(filter(None, map(self.weights.get, stems)))
