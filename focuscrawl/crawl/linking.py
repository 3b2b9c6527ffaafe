"""Putting seeds, links and redirects in the queue, at the places that the strategies give them."""

from collections.abc import Container, Iterable, Sequence
from itertools import count
from operator import add

from msgspec import Struct

from focuscrawl.crawl.leaning import Leaning
from focuscrawl.frontier.frontier import DISALLOWED
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.robots import expire_robots
from focuscrawl.frontier.scope import Scope
from focuscrawl.pages.urls import url_key
from focuscrawl.parsing.links import Link
from focuscrawl.store.records import InLink, State, Url
from focuscrawl.strategies.base import Candidate, Evidence, Strategy, Visit

BEST_IN_LINKS = 3
SEED_SCORE = 1.0
LISTING_SCORE = 0.99
NOFOLLOW = "its links say nofollow"

_OPEN = (State.QUEUED, State.OUT_OF_SCOPE, State.UNFOLLOWED)
_SUCCESS_STATES = (State.FETCHED, State.LISTING, State.REDIRECTED)


def candidate_of(url: Url, lane: int) -> Candidate:
    return Candidate(url.url, url.depth, url.in_links, url.totals[lane], url.peaks[lane], url.best)


def is_scored(url: Url) -> bool:
    return bool(url.in_links) and not url.is_seed


class Bundle(Struct, frozen=True, array_like=True):
    """Links from one page or listing, each with its place there, its key, and its evidence for each topic.

    `depth` is the source's. `copy_of` is set if the source is a duplicate or an error page.
    """

    source: int
    depth: int
    nofollow: bool
    copy_of: int | None
    links: list[tuple[int, Link, str, tuple[Evidence, ...]]]


class Linking:
    def __init__(self, queue: UrlQueue, scope: Scope, strategies: Sequence[Strategy], leaning: Leaning) -> None:
        self._queue, self._scope, self._strategies, self._leaning = queue, scope, strategies, leaning

    def add_seeds(self, addresses: Sequence[str]) -> None:
        """Queue each seed that has given no page, also if it or the target of its redirects has failed before."""
        if not addresses:
            return
        self._queue.save()  # Redirect targets are read from the database.
        keys, failed_targets = list(map(url_key, addresses)), []
        for address, key, known in zip(addresses, keys, self._queue.look_up(keys), strict=True):
            url = known or self._queue.create(address, key)
            host, destination = self._queue.hosts[url.host_id], self._queue.get_destination(url)
            self._scope.sites.add(host.site)
            if destination.state in _SUCCESS_STATES or self._queue.is_taken(url):
                continue
            self._queue.seeded_host_ids.add(destination.host_id)
            if url.reason == DISALLOWED:
                expire_robots(host)
            if destination is not url and destination.state != State.QUEUED:
                failed_targets.append(destination.url)
            elif known and url.is_seed and destination.state == State.QUEUED:
                continue
            url.state, url.reason, url.depth, url.parent_id = State.QUEUED, "", 0, None
            url.hops, url.redirect_id = 0, None
            self._queue.put(url, 0, SEED_SCORE)
        self.add_seeds(list(dict.fromkeys(failed_targets)))

    def add_redirect(self, source: Url, address: str, key: str) -> Url | None:
        """The target gets the source's place, parent and in-links. It is None if another worker has it."""
        [known] = self._queue.look_up([key])
        target = known or self._queue.create(address, key)
        for anchor in source.anchors:
            self._queue.add_anchor(target, anchor)
        is_better = source.is_seed or source.score > target.priority or target.state == State.UNFOLLOWED
        if known is None or (self._is_open(target) and is_better):
            if known is None or source.depth < target.depth:
                target.depth, target.parent_id = source.depth, source.parent_id
            target.hops, target.in_links, target.best = source.hops + 1, source.in_links, source.best
            target.totals, target.peaks = source.totals, source.peaks
            target.is_listing, target.via_copy = source.is_listing, source.via_copy
            if target.is_seed:
                self._scope.sites.add(self._queue.hosts[target.host_id].site)
            self._check_scope(target)
            self._queue.put(target, source.lane, source.score)
        return target

    def add_listing(self, source: Url, address: str) -> None:
        """A site's own sitemap or feed goes early: it costs no page, and its links compete like any others."""
        [known] = self._queue.look_up([key := url_key(address)])
        url = known or self._queue.create(address, key)
        if known is None or self._is_open(url):
            url.is_listing, url.depth, url.parent_id = True, source.depth + 1, source.id
            self._check_scope(url)
            self._queue.put(url, source.lane, LISTING_SCORE)

    def follow(
        self,
        source: Url,
        visits: list[Visit],
        *,
        copy_of: int | None = None,
        reweigh: bool = False,
        but: Container[str] = (),
    ) -> list[int]:
        """Returns the ids of the links' targets. `but` holds the keys of any to leave out."""
        page = visits[0].page
        weighed = zip(*(each.weigh(visit) for each, visit in zip(self._strategies, visits, strict=True)), strict=True)
        links = [each for each in zip(count(), page.links, page.keys, weighed) if each[2] not in but]
        return self.add_links(Bundle(source.id, source.depth, page.metadata.nofollow, copy_of, links), reweigh=reweigh)

    def add_links(self, bundle: Bundle, *, reweigh: bool = False) -> list[int]:
        """The links of a copy add nothing to URLs that are known.

        With `reweigh`, links to URLs that are already done get their evidence too, for `explain`.
        """
        queue, source, depth, copy_of = self._queue, bundle.source, bundle.depth + 1, bundle.copy_of
        targets: dict[str, int] = {}
        moved = []
        found = queue.look_up([each[2] for each in bundle.links])
        for (place, link, key, evidence), known in zip(bundle.links, found, strict=True):
            if key in targets:
                continue
            url = known or queue.create(link.url, key)
            targets[key] = url.id
            if link.nofollow or bundle.nofollow:
                if known is None:
                    url.depth, url.parent_id = depth, source
                    queue.finish(url, State.UNFOLLOWED, NOFOLLOW)
                continue
            if copy_of is None:
                queue.add_anchor(url, link.anchor)
            is_first = known is None or url.state == State.UNFOLLOWED
            is_open = is_first or self._is_open(url)
            if copy_of is not None and not is_first and url.in_links:
                continue
            if is_first or (is_open and copy_of is None):
                url.via_copy = copy_of
            if is_first or (is_open and depth < url.depth):
                url.depth, url.parent_id, url.is_listing = depth, source, url.is_listing or link.is_listing
                self._check_scope(url)
            if is_open or (reweigh and not url.is_seed):
                worth = max(map(self._strategies[0].worth, evidence))
                _add_in_link(url, InLink(worth, source, place, link.anchor, link.context, evidence))
                queue.mark_changed(url)
            if is_open or (reweigh and not url.is_seed and url.state != State.FETCHED):
                moved.append(url)
        self.rank(moved)
        return list(targets.values())

    def rank(self, urls: Sequence[Url]) -> None:
        scores = [
            strategy.score([candidate_of(url, lane) for url in urls]) for lane, strategy in enumerate(self._strategies)
        ]
        by_url = list(zip(*scores, strict=True))
        best = list(map(max, by_url))
        moved = self._leaning.moved(urls, best) if self._strategies[0].heeds_marks else best
        for url, by_lane, own, score in zip(urls, by_url, best, moved, strict=True):
            self._queue.put(url, by_lane.index(own), score)

    def rank_again(self, urls: Iterable[Url | None]) -> None:
        self.rank([url for url in urls if url and is_scored(url) and self._is_open(url)])

    def _is_open(self, url: Url) -> bool:
        return url.state in _OPEN and not url.is_seed and not self._queue.is_taken(url)

    def _check_scope(self, url: Url) -> None:
        if refusal := self._scope.refusal(url, self._queue.hosts[url.host_id]):
            self._queue.finish(url, *refusal)
        else:
            url.state, url.reason = State.QUEUED, ""


def _add_in_link(url: Url, link: InLink) -> None:
    if url.in_links:
        url.totals = [tuple(map(add, old, new)) for old, new in zip(url.totals, link.evidence, strict=True)]
        url.peaks = [tuple(map(max, old, new)) for old, new in zip(url.peaks, link.evidence, strict=True)]
        if len(url.best) < BEST_IN_LINKS or link.worth > url.best[-1].worth:
            url.best = sorted([*url.best, link], key=lambda each: -each.worth)[:BEST_IN_LINKS]
    else:
        url.totals = url.peaks = link.evidence
        url.best = [link]
    url.in_links += 1
