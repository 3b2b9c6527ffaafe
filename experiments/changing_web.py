"""Revisit policies on a simulated web: python experiments/changing_web.py

Pages change at random, at rates that are spread evenly over four orders of magnitude. A cycle is a day. Our policies
learn only whether a page has changed since the last visit; the other three are told the true rates, where they use any.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from focuscrawl.freshness.history import History
from focuscrawl.freshness.policies import Policy, gains

DAY = 86_400
SLOWEST, FASTEST = 0.001, 10


class Result(NamedTuple):
    """Means over pages and time. Age is in days."""

    freshness: float
    age: float


def expected(rates: np.ndarray, waits: np.ndarray) -> Result:
    """For pages that are visited at even waits."""
    changes = rates * waits
    fresh = -np.expm1(-changes) / changes
    return Result(float(fresh.mean()), float((waits / 2 - (1 - fresh) / rates).mean()))


def optimum(policy: str, rates: np.ndarray, visits: int) -> Result:
    """The best even waits of a day or more, which are those at which all pages gain alike from one more visit."""
    waits = np.geomspace(1, 1e7, 3_000)
    table = gains(policy, waits, rates[:, None])

    def waits_at(level: float) -> np.ndarray:
        chosen: np.ndarray = waits[np.minimum((table < np.exp(level)).sum(axis=1), len(waits) - 1)]
        return chosen

    return expected(rates, waits_at(brentq(lambda level: (1 / waits_at(level)).sum() - visits, -20, 20)))


def run(rates: np.ndarray, choose: Callable[..., np.ndarray], cycles: int, warm_up: int, seed: int) -> Result:
    rng, histories = np.random.default_rng(seed), [History(0.0) for _ in rates]
    stale_from = rng.exponential(1 / rates)
    fresh = age = 0.0
    for day in range(1, cycles + 1):
        if day > warm_up:  # The integrals over the day that has just passed.
            fresh += np.clip(stale_from - (day - 1), 0, 1).mean()
            age += (np.maximum(0, day - stale_from) ** 2 - np.maximum(0, day - 1 - stale_from) ** 2).mean() / 2
        for page in choose(histories, day):
            histories[page].visited(day * DAY, changed=bool(stale_from[page] <= day))
            stale_from[page] = day + rng.exponential(1 / rates[page])
    return Result(fresh / (cycles - warm_up), age / (cycles - warm_up))


def simulate(pages: int, cycles: int, visits: int, warm_up: int, seed: int) -> dict[str, Result]:
    rates = np.geomspace(SLOWEST, FASTEST, pages)
    np.random.default_rng(seed).shuffle(rates)

    def by_wait(scale: np.ndarray) -> Callable[..., np.ndarray]:
        return lambda histories, day: np.argsort([each.checked_at / DAY - day for each in histories] * scale)[:visits]

    def ours(policy: str) -> Callable[..., np.ndarray]:
        def choose(histories: list[History], day: int) -> np.ndarray:
            weights, now = [1.0] * pages, day * DAY
            worths = Policy(policy, histories, weights, visits / pages, now, now).worths(histories, weights)
            return np.argsort(-worths)[:visits]

        return choose

    policies = {"uniform": by_wait(np.ones(pages)), "proportional": by_wait(rates)}
    policies |= {policy: ours(policy) for policy in ("freshness", "age")}
    results = {name: run(rates, choose, cycles, warm_up, seed) for name, choose in policies.items()}
    return results | {f"optimum for {policy}": optimum(policy, rates, visits) for policy in ("freshness", "age")}


if __name__ == "__main__":
    for visits, warm_up, cycles in ((100, 0, 365), (100, 365, 730), (300, 0, 365), (300, 365, 730)):
        results = simulate(1_000, cycles, visits, warm_up, seed=0)
        print(f"1,000 pages, {visits} visits a day, days {warm_up + 1} to {cycles}:")
        for name, result in results.items():
            print(f"  {name:24} freshness {result.freshness:.3f}   age {result.age:8.2f} days")
        for place, policy in enumerate(Result._fields):
            uniform, own, best = (results[name][place] for name in ("uniform", policy, f"optimum for {policy}"))
            print(f"  {policy} closes {(own - uniform) / (best - uniform):.0%} of the gap", flush=True)
