"""What a visit to a page is worth now, for best freshness and for least age.

It is the gain from visiting a page slightly more often than at its present wait. Always visiting where that is
greatest makes it equal over all pages, which is the condition for the best use of a fixed number of visits.
"""

from collections.abc import Sequence
from math import inf

import numpy as np
from scipy.special import gammainc

from focuscrawl.freshness.history import History
from focuscrawl.freshness.rates import RATES, fitted_prior, likelihoods, posteriors

_IRRELEVANT_SHARE, _LEAST_WEIGHT = 0.2, 0.01
_SEED_WEIGHT = 0.5
_MOST_HALVINGS = 6
# What is learned is taken to serve for this many times as long as the collection has been kept.
_HORIZON = 3


def weight_of(relevance: float, *, relevant: bool, is_seed: bool = False, relevant_children: int = 0) -> float:
    """How much it matters that a page is up to date. One that has led to relevant pages may do so again."""
    own = relevance if relevant else _IRRELEVANT_SHARE * relevance
    return max(_LEAST_WEIGHT, own, _SEED_WEIGHT * is_seed, relevant_children / (relevant_children + 3))


def gains(policy: str, waited: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """For known rates. That of freshness levels off at 1 / rate, so a page that changes too fast is given up.

    >>> waited, rates = np.array([10.0]), np.array([0.01, 0.2, 100])
    >>> gains("freshness", waited, rates).round(2).tolist(), gains("age", waited, rates).round(2).tolist()
    ([0.47, 2.97, 0.01], [3.21, 35.15, 50.0])
    """
    changes = waited * rates
    fresh: np.ndarray = gammainc(2, changes) / rates
    # Where few changes are due, the difference would be lost to rounding.
    young: np.ndarray = np.where(changes < 1e-4, waited**2 * changes / 3, waited**2 / 2 - fresh / rates)
    return fresh if policy == "freshness" else young


class Policy:
    """For one cycle. It is made from a sample of the pages, of which a `share` can be visited.

    `watched` is how many seconds the collection has been kept so far.
    """

    def __init__(
        self, name: str, sample: Sequence[History], weights: Sequence[float], share: float, watched: float, now: float
    ) -> None:
        self._name, self._now, self._horizon = name, now, _HORIZON * max(0.0, watched)
        self._prior = fitted_prior(likelihoods(sample))
        # The price of a visit is the worth of the last that there is room for.
        worths = self._direct_worths(sample, np.array(weights), *self._beliefs(sample))
        self._price = float(np.quantile(worths, 1 - min(1.0, share)))
        self._waits = max(1e-3, self._price, now - max(each.checked_at for each in sample)) * np.geomspace(1, 300, 16)

    def worths(self, histories: Sequence[History], weights: Sequence[float]) -> np.ndarray:
        facts = np.array(weights), *self._beliefs(histories)
        worths = self._direct_worths(histories, *facts)
        if self._name == "freshness":
            worths += self._horizon * self._worths_of_knowing(*facts)
        worths *= 0.5 ** np.minimum([history.failures for history in histories], _MOST_HALVINGS)
        return worths

    def _beliefs(self, histories: Sequence[History]) -> tuple[np.ndarray, np.ndarray]:
        """The chance of each rate, and the seconds since the last visit, in a row for each page."""
        # A visit dated in the future came from a clock that was ahead, and must not postpone the next one.
        waited = np.array([[max(1e-3, abs(self._now - history.checked_at))] for history in histories])
        return posteriors(likelihoods(histories), self._prior), waited

    def _direct_worths(
        self, histories: Sequence[History], weights: np.ndarray, chances: np.ndarray, waited: np.ndarray
    ) -> np.ndarray:
        by_rate = np.vecdot(chances, gains(self._name, waited, RATES))
        # A page that is known to be out of date gains as if it had changed right after the last visit.
        # So does each relevant page that a hub has come to link to, and there are more of those the longer it waits.
        if self._name == "freshness":
            if_stale, a_find = np.vecdot(chances, -np.expm1(-waited * RATES) / RATES), waited[:, 0] ** 2 / 2
        else:
            if_stale, a_find = waited[:, 0] ** 2 / 2, waited[:, 0] ** 3 / 3
        trust = np.array(list(map(_trust_that_it_is_stale, histories)))
        finds = np.array([history.finds / (history.watched or inf) for history in histories])
        worths: np.ndarray = weights * (by_rate + trust * (if_stale - by_rate)) + finds * a_find
        return worths

    def _worths_of_knowing(self, weights: np.ndarray, chances: np.ndarray, waited: np.ndarray) -> np.ndarray:
        """How much better the page's waits could be chosen after seeing whether it has changed, for each later second.

        A page that has changed at every visit may be worth keeping up with, or hopeless. Only an early visit can tell.
        """
        changes = np.outer(RATES, self._waits)
        fresh, cost = -np.expm1(-changes) / changes, self._price / self._waits

        def at_its_best(belief: np.ndarray) -> np.ndarray:
            net = weights[:, None] * (belief @ fresh) - belief.sum(axis=1, keepdims=True) * cost
            best: np.ndarray = net.max(axis=1, initial=0.0)
            return best

        unchanged = chances * np.exp(-waited * RATES)
        gain: np.ndarray = at_its_best(unchanged) + at_its_best(chances - unchanged) - at_its_best(chances)
        return gain


def _trust_that_it_is_stale(history: History) -> float:
    if history.misses or history.is_orphan:
        return 1.0
    return history.is_announced * 0.25 ** min(history.false_alarms, 20)
