"""How likely each rate of change is for a page, given its history and those of the rest of the collection."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.freshness.history import History

RATES = np.geomspace(1e-9, 10, 50)
"""Changes a second: from one in thirty years to ten a second."""

# Before any evidence, most pages are taken to change between daily and yearly.
_USUAL_RATE, _USUAL_SPREAD, _UNUSUAL_SHARE = 1 / (20 * 86_400), 2.5, 0.02
_PAGES_THE_GUESS_IS_WORTH = 5
_ROUNDS = 30


def _first_guess() -> np.ndarray:
    usual = np.exp(-0.5 * (np.log(RATES / _USUAL_RATE) / _USUAL_SPREAD) ** 2)
    guess: np.ndarray = (1 - _UNUSUAL_SHARE) * usual / usual.sum() + _UNUSUAL_SHARE / len(RATES)
    return guess


def likelihoods(histories: Sequence[History]) -> np.ndarray:
    """A row for each page, with a column for each of RATES. A row's scale has no meaning."""
    logs = -np.outer([history.steady for history in histories], RATES)
    pages = [row for row, history in enumerate(histories) for _ in history.gaps]
    gaps = [gap for history in histories for gap in history.gaps]
    np.add.at(logs, pages, np.log(-np.expm1(-np.outer(gaps, RATES))))
    scaled: np.ndarray = np.exp(logs - logs.max(axis=1, keepdims=True))
    return scaled


def posteriors(evidence: np.ndarray, prior: np.ndarray) -> np.ndarray:
    joint = evidence * prior
    chances: np.ndarray = joint / joint.sum(axis=1, keepdims=True)
    return chances


def fitted_prior(evidence: np.ndarray) -> np.ndarray:
    """How rates are spread over the collection, by expectation maximization on a sample's likelihoods."""
    prior = guess = _first_guess()
    for _ in range(_ROUNDS):
        pages = posteriors(evidence, prior).sum(axis=0) + _PAGES_THE_GUESS_IS_WORTH * guess
        prior = pages / pages.sum()
    return prior


def expected_state(histories: Sequence[History], now: float) -> tuple[float, float]:
    """The share of these pages that are up to date, and the mean seconds for which they have not been."""
    evidence = likelihoods(histories)
    chances = posteriors(evidence, fitted_prior(evidence))
    waited = np.array([[max(0.0, now - history.checked_at)] for history in histories])
    fresh, age = np.exp(-waited * RATES), waited + np.expm1(-waited * RATES) / RATES
    is_stale = np.array([[history.is_announced and not history.false_alarms] for history in histories])
    fresh, age = np.where(is_stale, 0.0, fresh), np.where(is_stale, np.maximum(age, waited / 2), age)
    return float((chances * fresh).sum(axis=1).mean()), max(0.0, float((chances * age).sum(axis=1).mean()))
