"""Pages that are alike should score alike (the cluster hypothesis), so a hit's score moves toward its neighbours'."""

from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np


def smoothed(scores: list[float], bags: Sequence[Mapping[str, int]], neighbours: int, own_weight: float) -> list[float]:
    """A mean of a hit's own score and its nearest neighbours', weighted by the square of their tf-idf cosine.

    >>> bags = [{"sun": 1, "panel": 1}, {"sun": 1, "hat": 1}, {"sun": 1, "panel": 1}, {"moon": 1}]
    >>> [round(score, 1) for score in smoothed([4, 2, 1.9, 1], bags, 2, 0.1)]
    [3.0, 2.1, 2.8, 1.0]
    """
    size, numbers = len(bags), dict[str, int]()
    # Each stem gets the number of its first place, so that no Python loop runs over the stems.
    columns = np.fromiter(map(numbers.setdefault, chain.from_iterable(bags), count()), np.intp)
    rows = np.repeat(np.arange(size), [len(bag) for bag in bags])
    having = np.bincount(columns)
    times = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.float32)
    weights = (1 + np.log(times)) * np.log((size + 1) / having[columns])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    is_shared = having[columns] > 1
    vectors = np.zeros((size, np.count_nonzero(having > 1)), np.float32)
    vectors[rows[is_shared], np.cumsum(having > 1)[columns[is_shared]] - 1] = weights[is_shared]
    # Not `@`: waking the BLAS threads can take longer than the whole query.
    closeness = np.einsum("ik,jk->ij", vectors, vectors).astype(float)
    np.fill_diagonal(closeness, 0)
    closeness[closeness < np.sort(closeness)[:, -min(neighbours, size)][:, None]] = 0
    pulls, own = closeness**2, np.array(scores)
    pull = pulls.sum(axis=1)
    # Never past half: two hits that are each other's only neighbours must keep their order.
    share = 0.5 * pull / (pull + own_weight)
    result: list[float] = ((1 - share) * own + share * (pulls * own).sum(axis=1) / (pull + 1e-30)).tolist()
    return result
