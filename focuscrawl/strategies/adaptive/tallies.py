"""How well the pages behind some key have paid off: a host, a URL pattern, a word, a part of a page."""

from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any

_PRIOR_PAGES = 2
_NOTHING = (0.0, 0.0)


class Tallies[Key: Hashable]:
    """Remembers about `limit` keys, those that were added to last."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._tallies: dict[Key, tuple[float, float]] = {}

    def add(self, keys: Iterable[Key], payoff: float, pages: float = 1.0) -> None:
        tallies = self._tallies
        for key in keys:
            old_pages, old_payoff = tallies.pop(key, _NOTHING)
            tallies[key] = old_pages + pages, old_payoff + payoff

    def get(self, key: Key) -> tuple[float, float]:
        """The number of pages and their total payoff."""
        return self._tallies.get(key, _NOTHING)

    def lift(self, keys: Iterable[Key], usual: float) -> float:
        """The sum of how far each key's mean payoff lies above the usual one. A key with few pages counts for less.

        >>> hosts = Tallies(10)
        >>> hosts.add(["a", "a"], 1.0)
        >>> hosts.lift(["a"], usual=0.5), hosts.lift(["b"], usual=0.5)
        (0.25, 0.0)
        """
        lift, tallies = 0.0, self._tallies
        for key in keys:
            if key in tallies:
                pages, payoff = tallies[key]
                lift += (payoff - pages * usual) / (pages + _PRIOR_PAGES)
        return lift

    def trim(self) -> None:
        for key in list(islice(self._tallies, max(0, len(self._tallies) - self._limit))):
            del self._tallies[key]

    def save(self) -> list[Any]:
        return [list(self._tallies), list(self._tallies.values())]

    def restore(self, state: list[Any]) -> None:
        self._tallies = dict(zip(state[0], map(tuple, state[1]), strict=True))
