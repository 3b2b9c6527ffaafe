"""The core for one cycle: sitemaps and feeds first, then stored pages by worth, then the links that were new."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from focuscrawl.crawl import failures
from focuscrawl.crawl.core import Crawl
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.headers import PERMANENT_REDIRECTS, conditions, redirect_target
from focuscrawl.crawl.intake import MAX_REDIRECTS
from focuscrawl.crawl.opening import Opened
from focuscrawl.crawl.revisits.choosing import listings_in_turn, rank_pages
from focuscrawl.crawl.revisits.cookie_walls import RevisitCookieWalls
from focuscrawl.crawl.revisits.updater import PageUpdater
from focuscrawl.frontier.cycle_queue import CycleQueue, Revisit
from focuscrawl.frontier.frontier import Fetch
from focuscrawl.options import CycleOptions
from focuscrawl.pages.response import Response
from focuscrawl.store.records import CrawledPage, State, Url, timestamp
from focuscrawl.store.status import LIVE, Phase, Progress
from focuscrawl.topics.reading import Reading

_IN_LINE_AT_ONCE = 20_000
_FEWEST_LISTINGS = 25
# Links that give no page cost nothing, so they need a limit of their own.
_TRIES_A_NEW_PAGE = 5


class Cycle(Crawl):
    _queue_kind = CycleQueue
    _queue: CycleQueue
    options: CycleOptions

    def progress(self) -> Progress:
        done, most = self._visits + self._new_pages, self.options.max_visits + self._new_pages
        return super().progress()._replace(pages=done, relevant=self._updater.counts["changed"], max_pages=most)

    def next_fetch(self, now: float) -> Fetch | None:
        while not (fetch := super().next_fetch(now)):
            if self.ending(now) not in (Phase.EXHAUSTED, Phase.WAITING) or not self._line_up(now):
                return None
        if not (fetch.url and fetch.url.is_revisit) or fetch.url.hops:
            return fetch
        self._visits += not fetch.url.is_listing
        history = self._updater.edit_history(fetch.url.id)
        history.failures += 1  # Until an answer says otherwise.
        if history.is_retired:
            history.recheck_at, history.recheck_cycle = now, self._cycle_number
            history.recheck_count += 1
        # A copy must be seen again to be judged again, and so must a page that was retired.
        needs_body = history.is_orphan or history.misses or not history.is_response_stored
        headers = () if needs_body else conditions(history.etag, history.last_modified)
        if not headers or self._updater.histories.is_response_lost(fetch.url.id, is_listing=fetch.url.is_listing):
            return fetch
        return replace(fetch, headers=headers)

    def on_response(
        self, fetch: Fetch, response: Response, reading: Reading | str | None, now: float, seconds: float = 0.0
    ) -> CrawledPage | None:
        if fetch.url and (chain_response := self._cookie_walls.strip_chain_response(fetch.url, response)):
            response, reading = chain_response, None
        return super().on_response(fetch, response, reading, now, seconds)

    def on_failure(self, fetch: Fetch, failure: Failure, now: float) -> None:
        """The next cycle is the retry."""
        is_last = fetch.url and fetch.url.is_revisit and failure.strikes < failures.STRIKES
        super().on_failure(fetch, replace(failure, strikes=failures.STRIKES) if is_last else failure, now)

    def close(self, phase: Phase, now: float) -> None:
        with ExitStack() as stack, self.folder.guard():
            stack.callback(self.abandon)
            self._updater.resolve_deferred_responses(now)
            super().close(phase, now)
        self._updater.warn_of_outages()

    def _resume(self, opened: Opened, now: float) -> None:
        super()._resume(opened, now)
        self._cycle_number = self._settings.get("cycle_count", 0) + 1
        self._updater = PageUpdater(
            self.folder, self._queue, self._steering, self._duplicates, self._archive, now, self._cycle_number
        )
        self._started_at, self._visits, self._new_pages = now, 0, 0
        self._hubs: dict[int, int] = {}
        self._cookie_walls = RevisitCookieWalls(self._queue)
        self._steps = self._plan()

    def _line_up(self, now: float) -> bool:
        """Whether it has put anything more in line."""
        self._now = now
        if self._visits:  # Only pages show whether a missing sitemap's host is available.
            self._updater.resolve_deferred_responses(now)
        self._commit(now, Phase.RUNNING)
        step = next(self._steps, None)
        if step is not None:
            self._queue.drop_waiting()
            for url in step:
                self._queue.want(url)
        return step is not None

    def _plan(self) -> Iterator[list[Url]]:
        """Each step follows when the last is done, and makes up for any of its URLs that could not be asked for."""
        options, histories = self.options, self._updater.histories
        yield self._stand_ins(
            listings_in_turn(histories, self._now, self._cycle_number)[: max(_FEWEST_LISTINGS, options.max_visits)]
        )
        share = options.max_visits / max(1, self._steering.pages)
        ranked = rank_pages(self.folder, histories, options, share, self._now, self._cycle_number)
        while chosen := list(islice(ranked, min(_IN_LINE_AT_ONCE, options.max_visits - self._visits))):
            yield self._stand_ins(chosen)
        while (room := options.max_new - self._new_pages) > 0 and len(self._hubs) < _TRIES_A_NEW_PAGE * options.max_new:
            waiting = histories.new_links(len(self._hubs) + room).items()
            if not (hubs := dict(islice((each for each in waiting if each[0] not in self._hubs), room))):
                break
            self._hubs |= hubs
            yield list(filter(None, self._queue.look_up([url.key for url in self._ledger.urls_by_id(hubs)])))

    def _stand_ins(self, url_ids: Iterable[int]) -> list[Url]:
        """At depth 0, as seeds are: what is stored has passed the trap checks, and its scope is checked here."""
        scores = {url_id: 1 / place for place, url_id in enumerate(url_ids, 1)}
        return [
            Revisit(url.id, url.key, url.url, url.host_id, score=scores[url.id], is_listing=url.state == State.LISTING)
            for url in self._ledger.urls_by_id(scores)
            if self.scope.allows_revisit(url, self._queue.hosts[url.host_id])
        ]

    def _take(
        self, fetch: Fetch, response: Response, reading: Reading | str | None, now: float
    ) -> CrawledPage | Failure | None:
        if fetch.url is None:
            return super()._take(fetch, response, reading, now)
        if not fetch.url.is_revisit:
            return self._take_new(fetch, fetch.url, response, reading, now)
        if (failure := failures.status_failure(response, now)).state is State.UNAVAILABLE:
            return failure
        self._queue.finish(fetch.url, State.FETCHED)
        if not self._settings["is_replay"] and self._cookie_walls.follow_redirect(fetch.url, response):
            return None
        [stored] = self._queue.look_up([fetch.url.key])
        assert stored
        target = redirect_target(response)
        # A temporary redirect may lead to a login or a notice, which must not take the page's place.
        if target and response.status in PERMANENT_REDIRECTS and fetch.url.hops < MAX_REDIRECTS:
            self._updater.record_redirect(stored, response)
            moved = {"url": target, "host_id": self._queue.host_of(target).id, "depth": stored.depth}
            self._queue.want(replace(fetch.url, **moved, hops=fetch.url.hops + 1, state=State.QUEUED))  # type: ignore[arg-type]
        else:
            self._updater.process_response(stored, response, reading, now)
        return None

    def _take_new(
        self, fetch: Fetch, url: Url, response: Response, reading: Reading | str | None, now: float
    ) -> CrawledPage | Failure | None:
        # One step further, which reaches the stories of a new section, and does not turn the cycle into a crawl.
        is_first_step = self._hubs[url.id] not in self._hubs or self._queue.stored(self._hubs[url.id]).is_listing
        onward = self._updater.select_onward_links(reading) if isinstance(reading, Reading) and is_first_step else ()
        outcome = super()._take(fetch, response, reading, now)
        self._updater.record_new_links(url, onward)
        if url.redirect_id:
            self._updater.hubs[url.redirect_id] = self._hubs[url.id]
        if isinstance(outcome, CrawledPage):
            self._new_pages += 1
            self._updater.edit_history(self._hubs[url.id]).finds += outcome.relevant
        return outcome

    def _save(self, now: float, phase: Phase) -> None:
        """The crawl's own budget and state outlast a cycle."""
        earlier = Phase.STOPPED if self._settings["phase"] in LIVE else self._settings["phase"]
        super()._save(now, phase if phase in LIVE else earlier)
        self._updater.save(now)
        counts = {name: self._updater.counts[name] for name in ("unchanged", "changed", "gone")}
        report = {"started_at": timestamp(self._started_at), "visited": self._visits, **counts, "new": self._new_pages}
        self._ledger.save_settings(
            max_pages=max(self._settings["max_pages"], self._steering.pages),
            last_cycle=report,
            cycle_count=self._cycle_number,
        )
