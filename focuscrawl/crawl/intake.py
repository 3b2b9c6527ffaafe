"""Taking in what a URL gave: a page, a sitemap or feed, or a redirect."""

from typing import Any

from focuscrawl.crawl import failures
from focuscrawl.crawl.cookie_walls import CookieWalls
from focuscrawl.crawl.deduplication import Classification, DuplicateDetector
from focuscrawl.crawl.exclusion import UNREADABLE, PageExclusion
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.steering import Steering
from focuscrawl.frontier.frontier import Frontier
from focuscrawl.frontier.scope import has_room_for_listing
from focuscrawl.frontier.traps import TrapDetector
from focuscrawl.frontier.url_patterns import get_url_template
from focuscrawl.pages.response import Response
from focuscrawl.pages.url_variants import remove_tracking_parameters
from focuscrawl.pages.urls import split, url_key
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import CrawledPage, Host, State, Url, timestamp
from focuscrawl.topics.reading import Reading, blank_reading
from focuscrawl.topics.topic import Topic

MAX_REDIRECTS = 10

_SITEMAPS_A_HOST = 10
_FEEDS_A_PAGE = 5
_TINY_PAGE_WEIGHT = 0.1
_PAGES_ASKED_FOR_FEEDS = 2


def content_of(reading: Reading) -> dict[str, Any]:
    text = "" if reading.metadata.noindex else reading.text
    return {"title": reading.title.replace("\0", ""), "text": text, "published": reading.metadata.published}


class Intake:
    """`rows` are the pages that are not saved yet."""

    def __init__(
        self,
        ledger: Ledger,
        frontier: Frontier,
        steering: Steering,
        duplicates: DuplicateDetector,
        traps: TrapDetector,
        topics: list[Topic],
    ) -> None:
        self._ledger, self._frontier, self._queue, self._steering = ledger, frontier, frontier.queue, steering
        self._traps, self._topics, self._duplicates = traps, topics, duplicates
        self._cookie_walls = CookieWalls(frontier.queue, is_live=frontier.courtesy.pace.waits)
        self.rows: list[dict[str, Any]] = []

    def page(self, url: Url, host: Host, reading: Reading | str, record: dict[str, Any]) -> CrawledPage:
        """`reading` may be why there is none. `record` holds further columns of its row."""
        if isinstance(reading, Reading):
            url = self._move_to_canonical(url, host, reading.metadata.canonical)
        self._queue.finish(url, State.FETCHED)
        if isinstance(reading, str):
            exclusion, signature = PageExclusion(f"{UNREADABLE}: {reading}"), b""
            reading = blank_reading(url.url, self._topics)
        else:
            exclusion, signature, _ = self._classify_page(url, host, reading)
        verdict = self._steering.add_page(url, reading, exclusion)
        self._traps.record_yield(url, host, None if exclusion.is_redundant else reading.fingerprint, reading.keys)
        if not url.is_seed:
            self._frontier.lanes.record(url.lane, reading.topics[url.lane].judgement.relevant and not exclusion.note)
        host.pages += 1
        host.relevant += verdict["relevant"]
        if (url.is_seed or verdict["relevant"]) and not reading.metadata.nofollow:
            self._add_listings(url, host, reading)
        content = content_of(reading)
        own = {"url_id": url.id, "host_id": host.id, "duplicate_of": exclusion.duplicate_of, "sketches": signature}
        self.rows.append(own | record | content | verdict)
        del verdict["links"], verdict["reasons"]
        return CrawledPage(
            url=url.url,
            score=url.score,
            parent=self._queue.stored(url.parent_id).url if url.parent_id else None,
            depth=url.depth,
            fetched_at=timestamp(record["fetched_at"]),
            duplicate_of=self._queue.stored(exclusion.duplicate_of).url if exclusion.duplicate_of else None,
            **content,
            **verdict,
        )

    def listing(self, url: Url, host: Host, reading: Reading, record: dict[str, Any]) -> Failure | None:
        if not url.is_seed and not has_room_for_listing(host):
            return failures.TOO_MANY_LISTINGS
        host.listings += 1
        self._queue.finish(url, State.LISTING)
        self._ledger.add_listing(url.id, record)
        self._steering.add_listing(url, reading)
        return None

    def redirect(self, url: Url, host: Host, address: str, response: Response) -> Failure | None:
        key, walls = url_key(address), self._cookie_walls
        walls.record_redirect(url, host, response)
        if url.hops >= MAX_REDIRECTS or (address == url.url and not walls.admit_reentry(url, host, url, 1)):
            return self._loop(url, host)
        if key == url.key:  # The server insists on its own spelling, or on being asked twice.
            url.url, url.hops = address, url.hops + 1
            self._queue.put(url, url.lane, url.score)
            return None
        target = self._steering.linking.add_redirect(url, address, key)
        if target is None:
            self._queue.finish(url, State.REDIRECTED)
            return None
        if loop_length := self._get_loop_length(target, url):
            if not walls.admit_reentry(url, host, target, loop_length):
                return self._loop(url, host)
            walls.reopen_url(target, url.hops + 1)
        else:
            if url.hops and target.host_id == host.id and get_url_template(key) == get_url_template(url.key):
                self._traps.record_redundant_response(url, host, weight=0.5)  # A chain that may never end.
            walls.wait_for_target(url, target, response)
        url.redirect_id = target.id
        self._queue.finish(url, State.REDIRECTED)
        walls.retry_sources(url)
        return None

    def _move_to_canonical(self, url: Url, host: Host, canonical_url: str | None) -> Url:
        """Return the record under which to store the page of `url`.

        If its canonical URL is `url` without tracking parameters and is still queued, that saves a second request.
        """
        if canonical_url is None or (key := url_key(canonical_url)) == url.key:
            return url
        is_clean_form = key == remove_tracking_parameters(url.key)
        if not is_clean_form or not self._frontier.courtesy.rules(host, split(url.url)[0]).allow(canonical_url):
            return url
        target = self._steering.linking.add_redirect(url, canonical_url, key)
        if target is None or target.state != State.QUEUED or self._queue.is_taken(target):
            return url
        url.redirect_id = target.id
        self._queue.finish(url, State.REDIRECTED)
        return target

    def _classify_page(self, url: Url, host: Host, reading: Reading) -> Classification:
        classification = exclusion, _, match_id = self._duplicates.classify_page(url, reading)
        match = self._queue.stored(match_id) if match_id else None
        if reading.kind is PageKind.SHELL:
            host.shells += 1
        elif exclusion.is_redundant or match:
            self._traps.record_redundant_response(
                url, host, match, 1.0 if exclusion.is_redundant else _TINY_PAGE_WEIGHT
            )
        else:
            self._traps.record_new_page(url, host)
        if match and exclusion.is_redundant and not exclusion.duplicate_of:  # It replaces `match` in search results.
            for anchor in match.anchors:
                self._queue.add_anchor(url, anchor)
        return classification

    def _loop(self, url: Url, host: Host) -> Failure:
        self._traps.record_redundant_response(url, host, weight=1 + url.hops / 3)
        return failures.REDIRECT_LOOP

    def _get_loop_length(self, target: Url, source: Url) -> int:
        """Return the number of URLs in the loop that a redirect from `source` to `target` closes, or 0."""
        for loop_length in range(2, MAX_REDIRECTS + 2):
            if target.redirect_id in (None, source.id):
                return loop_length if target.redirect_id else 0
            self._queue.save()  # The next hop may be neither done nor saved.
            target = self._ledger.url(target.redirect_id)
        return 0

    def _add_listings(self, url: Url, host: Host, reading: Reading) -> None:
        """Only a seed's host, or one with a relevant page, is worth it. Later pages offer feeds of comments."""
        if url.is_seed or host.relevant <= _PAGES_ASKED_FOR_FEEDS:
            scheme = split(url.url)[0]
            sitemaps, codes = self._frontier.courtesy.rules(host, scheme).sitemaps(url.url), reading.truncations
            for addresses, max_count, code in (
                (reading.metadata.feeds, _FEEDS_A_PAGE, Truncation.FEEDS),
                (sitemaps, _SITEMAPS_A_HOST, Truncation.ROBOTS_SITEMAPS),
            ):
                for address in addresses[:max_count]:
                    self._steering.linking.add_listing(url, address)
                if len(addresses) > max_count:
                    codes += (code,)
            self._steering.set_truncations(url, codes)
