"""URL patterns that generate their own links, and how much of the budget they get. No URL is rejected here.

A URL is *self-generated* if its parent or grandparent has its pattern. A pattern whose self-generated pages add little
text is deferred for as long as that holds. One that only grows like a tree alternates with the rest of the queue.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.url_patterns import get_url_pattern, is_enumerable
from focuscrawl.parsing.minhash import Fingerprint
from focuscrawl.store.records import Host, PatternStats, Url

_MAX_PATTERNS_PER_HOST = 60
_ANCESTOR_CACHE_SIZE = 10_000
_SAMPLE_SIZE = 32
_MIN_NEW_SHINGLES, _MIN_NEW_SHINGLE_RATIO = 40, 0.15
_SMOOTHING = 0.2
_LOW_YIELD_START_RATE, _LOW_YIELD_END_RATE = 0.8, 0.5
_MIN_GENERATED_PAGES, _MIN_BRANCHING_PAGES = 8, 4
# The way down through the menus of a site also branches at every page, so named URLs need more evidence.
_MIN_NAMED_BRANCHING_PAGES, _MIN_NAMED_BRANCHING_RATIO = 16, 0.7
_MIN_TREE_RATIO, _MIN_CHAIN_DEPTH = 0.9, 20
_FIRST_BURST_PAGES = 50
# Deferred patterns are served in turn, so that their page counts stay within this factor of each other.
_RANK_GROWTH = 1.25


class _Ancestor(NamedTuple):
    host_id: int
    url_pattern: str
    parent_id: int | None


class GeneratorTracker:
    def __init__(self, queue: UrlQueue) -> None:
        self._queue = queue
        self._get_ancestor = lru_cache(_ANCESTOR_CACHE_SIZE)(self._load_ancestor)

    def get_deferral_rank(self, url: Url, host: Host) -> int:
        """Return 0 if `url` keeps its priority. Among deferred URLs, the lowest rank goes first."""
        stats = host.url_patterns.get(url_pattern := get_url_pattern(url.key))
        if url.is_listing or not (stats and stats.is_deferred) or not self._is_self_generated(url, url_pattern):
            return 0
        return int(log(stats.generated_count, _RANK_GROWTH))

    def record_page(
        self, url: Url, host: Host, fingerprint: Fingerprint | None, link_keys: Sequence[str]
    ) -> list[Host]:
        """Update the statistics, after `link_keys` are queued. Return the hosts on which a deferral has ended.

        `fingerprint` is None for a page that is redundant or has no content.
        """
        stats = _get_stats(host, url_pattern := get_url_pattern(url.key))
        was_deferred, is_generated = stats.is_deferred, self._is_self_generated(url, url_pattern)
        is_novel = fingerprint is not None and _update_sample(stats, fingerprint)
        if is_generated:
            stats.generated_count += 1
            stats.tree_count += url.in_links <= 1 or (url.depth >= _MIN_CHAIN_DEPTH and is_enumerable(url_pattern))
            stats.branching_count += self._has_generated_link(url, url_pattern, link_keys)
            _update_yield(stats, url_pattern, is_novel=is_novel)
            self._count_burst_page(stats, url_pattern, host)
        resumed_hosts = [host] if was_deferred and not stats.is_deferred else []
        if (
            is_novel
            and url.parent_id
            and self._credit_parent(url, host, url_pattern, self._get_ancestor(url.parent_id))
        ):
            resumed_hosts.append(host)
        if stats.is_low_yield or not (is_generated and stats.burst_count):
            resumed_hosts += self._count_pause_page()
        return list(dict.fromkeys(resumed_hosts))

    def _credit_parent(self, url: Url, host: Host, url_pattern: str, parent: _Ancestor) -> bool:
        """An archive page adds little text, but leads to articles. Return whether that ends its deferral."""
        stats = host.url_patterns.get(parent.url_pattern)
        if stats is None or parent.host_id != url.host_id or parent.url_pattern == url_pattern:
            return False
        was_deferred = stats.is_deferred
        _update_yield(stats, parent.url_pattern, is_novel=True)
        return was_deferred and not stats.is_deferred

    def _count_burst_page(self, stats: PatternStats, url_pattern: str, host: Host) -> None:
        """After each burst, twice as long as the last, the other patterns get half as many pages."""
        if stats.is_deferred:
            return
        stats.burst_page_count += 1
        if stats.burst_page_count >= _FIRST_BURST_PAGES << stats.burst_count:
            is_suspect = _is_tree(stats) or stats.low_novelty_rate >= _LOW_YIELD_START_RATE
            if is_suspect and _is_growing(stats, url_pattern):
                stats.pause_page_count = stats.burst_page_count // 2
                stats.burst_count += 1
                self._queue.paused_host_ids.add(host.id)
            else:
                stats.burst_count = 0
            stats.burst_page_count = 0

    def _count_pause_page(self) -> list[Host]:
        resumed_hosts = []
        for host_id in sorted(self._queue.paused_host_ids):
            host = self._queue.hosts[host_id]
            paused = [stats for stats in host.url_patterns.values() if stats.pause_page_count]
            for stats in paused:
                stats.pause_page_count -= 1
                if not stats.is_deferred:
                    resumed_hosts.append(host)
            self._queue.changed_hosts.add(host)
            if not host.has_paused_pattern:
                self._queue.paused_host_ids.remove(host_id)
        return resumed_hosts

    def _is_self_generated(self, url: Url, url_pattern: str) -> bool:
        ancestor_id = url.parent_id
        for _ in ("parent", "grandparent"):
            if ancestor_id is None:
                break
            host_id, ancestor_pattern, ancestor_id = self._get_ancestor(ancestor_id)
            if (host_id, ancestor_pattern) == (url.host_id, url_pattern):
                return True
        return False

    def _has_generated_link(self, url: Url, url_pattern: str, link_keys: Sequence[str]) -> bool:
        """Two patterns may generate each other, so a link with the parent's pattern counts too."""
        patterns = url_pattern, url.parent_id and self._get_ancestor(url.parent_id).url_pattern
        children = (link for link in self._queue.look_up(link_keys) if link and link.parent_id == url.id)
        return any(child.host_id == url.host_id and get_url_pattern(child.key) in patterns for child in children)

    def _load_ancestor(self, url_id: int) -> _Ancestor:
        url = self._queue.stored(url_id)
        return _Ancestor(url.host_id, get_url_pattern(url.key), url.parent_id)


def _get_stats(host: Host, url_pattern: str) -> PatternStats:
    """The least recently used pattern is evicted, but a deferred one only if there is no other."""
    patterns = host.url_patterns
    stats = patterns.pop(url_pattern, None) or PatternStats()
    if len(patterns) >= _MAX_PATTERNS_PER_HOST:
        del patterns[min(patterns, key=lambda name: patterns[name].is_deferred)]
    patterns[url_pattern] = stats
    return stats


def _update_sample(stats: PatternStats, fingerprint: Fingerprint) -> bool:
    """Return whether the page adds enough shingles to those of its pattern's previous page."""
    sample = np.frombuffer(fingerprint.sketches[0], "<u4")[:_SAMPLE_SIZE].astype("<u2")
    previous = set(np.frombuffer(bytes.fromhex(stats.sample), "<u2").tolist())
    stats.sample = sample.tobytes().hex()
    new_ratio = len(set(sample.tolist()) - previous) / len(sample)
    return new_ratio >= _MIN_NEW_SHINGLE_RATIO and new_ratio * fingerprint.text_shingle_count >= _MIN_NEW_SHINGLES


def _update_yield(stats: PatternStats, url_pattern: str, *, is_novel: bool) -> None:
    stats.low_novelty_rate += _SMOOTHING * ((0.0 if is_novel else 1.0) - stats.low_novelty_rate)
    is_unbounded = _is_growing(stats, url_pattern) and (is_enumerable(url_pattern) or _is_tree(stats))
    min_rate = _LOW_YIELD_END_RATE if stats.is_low_yield else _LOW_YIELD_START_RATE
    stats.is_low_yield = is_unbounded and stats.low_novelty_rate >= min_rate


def _is_growing(stats: PatternStats, url_pattern: str) -> bool:
    """The entries of a flat list add no further URLs. In a calendar the months do, although the days do not."""
    if is_enumerable(url_pattern):
        return stats.generated_count >= _MIN_GENERATED_PAGES and stats.branching_count >= _MIN_BRANCHING_PAGES
    return stats.branching_count >= max(_MIN_NAMED_BRANCHING_PAGES, _MIN_NAMED_BRANCHING_RATIO * stats.generated_count)


def _is_tree(stats: PatternStats) -> bool:
    """The pages of a finite collection, such as a wiki, link to the same URLs. Those of a generator do not."""
    return stats.tree_count >= _MIN_TREE_RATIO * stats.generated_count
