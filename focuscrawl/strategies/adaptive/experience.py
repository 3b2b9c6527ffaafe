"""What has paid off so far in a crawl, and what that says of a queued URL."""

from collections.abc import Sequence
from math import inf, log, log1p
from typing import Any
from zlib import crc32

from focuscrawl.pages.urls import url_key
from focuscrawl.strategies.adaptive.naming import Address, Anchor, Place
from focuscrawl.strategies.adaptive.tallies import Tallies
from focuscrawl.strategies.base import KeptLink, Visit

SIGNALS = (
    "parents are good hubs",
    "parents' links much tried",
    "neighbouring links paid off",
    "host paid off",
    "folder paid off",
    "URL shape paid off",
    "host much visited",
    "folder much visited",
    "anchor words paid off",
    "anchor words mark good pages",
)

_REGION_LINKS = 3
_REGIONS_A_PAGE = 4_096


def _region(source: int, place: int) -> int:
    return source * _REGIONS_A_PAGE + (place // _REGION_LINKS if place > 0 else 0)


class Experience:
    def __init__(self) -> None:
        self._pages, self._payoff = 0, 0.0
        self._fetched: Tallies[int] = Tallies(5_000)
        self._parents: Tallies[int] = Tallies(3_000)
        self._regions: Tallies[int] = Tallies(5_000)
        self._patterns: Tallies[str] = Tallies(3_000)
        self._anchor_words: Tallies[str] = Tallies(2_000)
        self._keywords: Tallies[str] = Tallies(6_000)
        self._all: tuple[Tallies[Any], ...] = (
            self._fetched,
            self._parents,
            self._regions,
            self._patterns,
            self._anchor_words,
            self._keywords,
        )

    @property
    def usual(self) -> float:
        """The mean payoff of a page."""
        return (self._payoff + 0.5) / (self._pages + 2)

    def record(self, visit: Visit, address: Address, anchor: Anchor, payoff: float) -> None:
        self._pages += 1
        self._payoff += payoff
        self._patterns.add(address.place, payoff)
        self._anchor_words.add(anchor.stems, payoff)
        self._keywords.add(visit.view.vocabulary.keywords, payoff)
        for link in visit.candidate.best if visit.candidate else ():
            self._credit(link.source, link.place, payoff)
        for place, target in enumerate(visit.page.keys):
            pages, earlier_payoff = self._fetched.get(crc32(target.encode()))
            if pages:
                self._credit(visit.url_id, place, earlier_payoff / pages)
        self._fetched.add([crc32(url_key(visit.page.url).encode())], payoff)

    def signals(
        self, in_links: Sequence[Sequence[KeptLink]], addresses: Sequence[Address], anchors: Sequence[Anchor]
    ) -> list[tuple[float, ...]]:
        """A row of SIGNALS for each URL. Most share their parents and their place with others."""
        usual, parent = self.usual, self._parents.get
        by_region, by_anchor, by_keyword = self._regions.lift, self._anchor_words.lift, self._keywords.lift
        places = {place: self._place_signals(place) for place in {address.place for address in addresses}}
        rows = []
        for links, address, anchor in zip(in_links, addresses, anchors, strict=True):
            hubs, fewest, regions = 0.0, inf, []
            for link in links:
                pages, payoff = parent(link.source)
                hubs += log1p(payoff)
                fewest = pages if pages < fewest else fewest
                regions.append(_region(link.source, link.place))
            count, stems = len(links), anchor.stems
            words = len(stems) or 1
            rows.append(
                (
                    hubs / count,
                    log1p(fewest),
                    by_region(regions, usual) / count,
                    *places[address.place],
                    by_anchor(stems, usual) / words**0.5,
                    by_keyword(stems, usual) / words,
                )
            )
        return rows

    def trim(self) -> None:
        for tallies in self._all:
            tallies.trim()

    def save(self) -> Any:
        return [self._pages, self._payoff, [tallies.save() for tallies in self._all]]

    def restore(self, state: Any) -> None:
        self._pages, self._payoff, saved = state
        for tallies, each in zip(self._all, saved, strict=True):
            tallies.restore(each)

    def _place_signals(self, place: Place) -> list[float]:
        patterns, usual, scale = self._patterns, self.usual, log(self._pages + 2)
        paid_off = [patterns.lift((key,), usual) for key in place]
        return paid_off + [log1p(patterns.get(key)[0]) / scale for key in (place.host, place.folder)]

    def _credit(self, source: int, place: int, payoff: float) -> None:
        self._parents.add((source,), payoff)
        # Its own region gets two shares or three, and one that it borders the rest.
        self._regions.add([_region(source, place + step) for step in (-2, 0, 2)], payoff / 2, 1 / 2)
