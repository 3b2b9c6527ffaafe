"""The linear model over a link's signals: a shipped prior, and a correction that each crawl learns for itself."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, TypedDict

import numpy as np
from msgspec import json

BIAS = "bias"

_EXAMPLES = 300
_FEWEST_EXAMPLES = 10
_RIDGE = 30.0
# The logistic curve's usual slope, which turns an error in payoff into one in log-odds.
_SLOPE = 0.2


class Prior(TypedDict):
    """Weights by signal. `page` estimates a fetched page's payoff, and `link` ranks links."""

    page: dict[str, float]
    link: dict[str, float]


@cache
def shipped_prior(*, with_vectors: bool) -> Prior:
    """As experiments/fit_prior.py wrote it."""
    priors = json.decode(files(__package__).joinpath("prior.json").read_bytes(), type=dict[str, Prior])
    return priors["with vectors" if with_vectors else "without vectors"]


def logistic(log_odds: np.ndarray) -> np.ndarray:
    chances: np.ndarray = 1 / (1 + np.exp(np.minimum(-log_odds, 30)))
    return chances


def _ridge(signals: np.ndarray, errors: np.ndarray) -> np.ndarray:
    # Not `@`: BLAS would use several threads and keep them spinning, on cores that the page readers need.
    products = np.einsum("ni,nj->ij", signals, signals) + _RIDGE * np.eye(signals.shape[1])
    return np.linalg.solve(products, np.einsum("ni,n->i", signals, errors))


class Model:
    def __init__(self, names: Sequence[str], prior: Mapping[str, float]) -> None:
        self._names = names
        self._prior, self._prior_bias = np.array([prior[name] for name in names]), prior[BIAS]
        self._weights, self._bias = self._prior, self._prior_bias
        self._examples: deque[list[float]] = deque(maxlen=_EXAMPLES)
        self._typical = np.zeros(len(names))

    def score(self, signals: np.ndarray) -> list[float]:
        scores: list[float] = logistic(signals @ self._weights + self._bias).tolist()
        return scores

    def contributions(self, signals: np.ndarray) -> dict[str, float]:
        """What each signal adds to a link's log-odds, against the links that were lately followed."""
        return dict(zip(self._names, ((signals - self._typical) * self._weights).tolist(), strict=True))

    def add_example(self, signals: np.ndarray, payoff: float) -> None:
        self._examples.append([*signals.round(3).tolist(), payoff])

    def refit(self) -> None:
        """Ridge regression on the prior's errors: one Newton step of a logistic regression that is held near it."""
        if len(self._examples) < _FEWEST_EXAMPLES:
            return
        examples = np.array(self._examples)
        signals, payoffs = examples[:, :-1], examples[:, -1]
        errors = (payoffs - logistic(signals @ self._prior + self._prior_bias)) / _SLOPE
        self._typical = signals.mean(axis=0)
        correction = _ridge(signals - self._typical, errors - errors.mean())
        # The typical link keeps its score, so that scores from before and after can share a queue.
        self._weights, self._bias = self._prior + correction, self._prior_bias - float(self._typical @ correction)

    def save(self) -> Any:
        learned = self._weights.tolist(), self._bias, self._typical.tolist()
        return {"signals": list(self._names), "examples": list(self._examples), "learned": learned}

    def restore(self, state: Any) -> None:
        """A state from other signals, as when word vectors have come or gone, starts afresh."""
        if state["signals"] == list(self._names):
            self._examples.extend(state["examples"])
            weights, self._bias, typical = state["learned"]
            self._weights, self._typical = np.array(weights), np.array(typical)
