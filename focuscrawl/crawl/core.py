"""The one crawl core. It answers "what next?" and takes "this came back", on a clock that is passed in."""

from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from focuscrawl.crawl import failures
from focuscrawl.crawl.budgets import Budgets
from focuscrawl.crawl.deduplication import DuplicateDetector, restore_redundancy
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.headers import is_redirect, redirect_target, validators
from focuscrawl.crawl.intake import Intake
from focuscrawl.crawl.leaning import Leaning
from focuscrawl.crawl.linking import Linking
from focuscrawl.crawl.obeying import Obeying
from focuscrawl.crawl.opening import Opened, begin_run, scope_of
from focuscrawl.crawl.scheme_fallback import SchemeFallback
from focuscrawl.crawl.seeds import add_default_scheme, distinct, merge_schemeless_seeds
from focuscrawl.crawl.setbacks import Setbacks
from focuscrawl.crawl.soft_errors import SoftErrorDetector
from focuscrawl.crawl.steering import Steering, read_again
from focuscrawl.crawl.strategies import restore_strategies
from focuscrawl.frontier import robots
from focuscrawl.frontier.clock_skew import correct_clock_skew
from focuscrawl.frontier.courtesy import Courtesy, Pace
from focuscrawl.frontier.frontier import Fetch, Frontier
from focuscrawl.frontier.lanes import Lanes
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.rate import Rate
from focuscrawl.frontier.slow_start import SlowStart
from focuscrawl.frontier.traps import TrapDetector
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.privacy import Restriction, detect_restrictions
from focuscrawl.pages.response import Response
from focuscrawl.parsing.metadata import PRODUCT
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.search.follower import Follower
from focuscrawl.store.checkpoints import record_checkpoint
from focuscrawl.store.fingerprints import FingerprintIndex
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import CrawledPage, State
from focuscrawl.store.restrictions import save_restrictions
from focuscrawl.store.status import LIVE, Phase, Progress, relevant_count
from focuscrawl.store.stored_responses import WarcUnavailableError
from focuscrawl.store.verdicts import add_pages
from focuscrawl.store.warc_files import WarcFiles
from focuscrawl.strategies.base import Strategy
from focuscrawl.topics.reading import Reading

BATCH_PAGES = 80
BATCH_SECONDS = 1.0
LONGEST_IDLE_SECONDS = 3_600


class Crawl:
    """Each Fetch from `next_fetch` must end in one call of `on_response` or `on_failure`, unless the crawl closes.

    If any method raises, the state in memory may be half changed: call `abandon`, not `close`.
    `Worker` extends it to share a crawl, and `Cycle` to visit stored pages again.
    """

    _queue_kind: type[UrlQueue] = UrlQueue
    _linking_kind: type[Linking] = Linking

    def __init__(self, opened: Opened, options: CrawlOptions, now: float, *, agent: str = PRODUCT) -> None:
        self.folder, self.topics, self.options = opened.folder, opened.topics, options
        self._settings = settings = opened.settings
        self.scope = scope_of(settings, opened.explicit_seeds)
        self.in_flight = self._pages_in_flight = 0
        self._unsaved_since: float | None = None
        self._ended_as: Phase | None = None
        self._restrictions: list[tuple[int, Restriction]] = []
        pace = Pace(
            options.delay,
            options.concurrency_per_host or options.concurrency,
            agent,
            waits=not settings["is_replay"],
            concurrency=options.concurrency,
            rate=Rate(options.max_rate),
            pages_per_host=options.max_pages_per_host,
        )
        self._slow_start = SlowStart(is_on=opened.strategies[0].learns, is_live=pace.waits)
        with ExitStack() as stack, self.folder.guard():
            stack.callback(self.folder.close)
            self._ledger, fingerprints = Ledger(self.folder), FingerprintIndex(self.folder)
            restore_strategies(self.folder, opened.strategies)
            self._warc = stack.enter_context(closing(WarcFiles(self.folder)))
            self._begin(opened, now)
            self._queue = self._queue_kind(self._ledger)
            self._duplicates = DuplicateDetector(self.folder, fingerprints)
            self._soft_errors = SoftErrorDetector(self.folder, fingerprints)
            traps = TrapDetector(self._queue, self._ledger, fingerprints, is_enabled=not options.follow_traps)
            lanes = Lanes(len(self.topics), settings["lanes"])
            self._frontier = Frontier(self._queue, self.scope, lanes, Courtesy(pace), traps)
            self._last_write_time = max(settings.get("saved_at", 0.0), self._ledger.get_last_fetch_time())
            self._queue.changed_hosts.update(correct_clock_skew(self._queue.hosts.values(), now, self._last_write_time))
            if settings["phase"] in LIVE:  # Requests that went out after the last commit left no trace.
                asked = (host for host in self._queue.hosts.values() if host.robots)
                self._frontier.rest(asked, min(now, settings["saved_at"] + 2 * BATCH_SECONDS))
            self._steering = self._new_steering(opened.strategies)
            self._intake = Intake(self._ledger, self._frontier, self._steering, self._duplicates, traps, self.topics)
            self.setbacks = Setbacks(self._frontier, options.outage_wait)
            self.budgets = Budgets(options, self.folder, self._warc, now)
            self._relevant = relevant_count(self.folder)
            self._resume(opened, now)
            self._steering.linking.add_seeds(opened.seeds)
            self._scheme_fallback = SchemeFallback(self._frontier, self._steering.linking, self.scope)
            self._scheme_fallback.add_seeds(settings["schemeless_seeds"])
            self._obeying = Obeying(self.folder, self._frontier, self._steering, self._add_ordered_seeds)
            self._obeying.poll(now)
            self._steering.reconsider(dict(settings["marks_seen"]))
            self._commit(now, Phase.RUNNING)
            # Each of many workers would index the whole crawl, so there it is left to those who search.
            if not (options.no_index or self.folder.is_shared):
                stack.callback(Follower(self.folder.path).close)
            self._resources = stack.pop_all()

    @property
    def is_paused(self) -> bool:
        return self._obeying.orders.is_paused

    @property
    def must_stop(self) -> bool:
        return self._obeying.orders.must_stop

    def progress(self) -> Progress:
        waits_until, dropped = None if self.in_flight else self.next_wake(), self.setbacks.drops.total()
        is_offline = self.setbacks.outage.is_suspected
        counts = self._steering.pages, self._relevant, self.budgets.max_pages
        return Progress(*counts, dropped, waits_until, is_offline, self._ended_as)

    def next_fetch(self, now: float) -> Fetch | None:
        """A request that may be sent now. One in flight holds a place in the budgets, which keeps those exact."""
        pages, outage = self._steering.pages, self.setbacks.outage
        spent = self.budgets.spent(pages + self._pages_in_flight, self._settings["requests"] + self.in_flight, now)
        if self.is_paused or self.must_stop:
            return None
        if spent or self.in_flight >= self.options.concurrency or self._slow_start.holds_back(pages, now):
            return None
        if fetch := outage.probe(now) if outage.is_suspected else self._frontier.next(now):
            self._slow_start.sent(fetch, now)
            self.in_flight += 1
            self._pages_in_flight += fetch.url is not None
            self._note_change(now)
        return fetch

    def next_wake(self) -> float | None:
        outage = self.setbacks.outage
        wake = self._slow_start.held_until or (outage.next_probe if outage.is_suspected else self._frontier.next_wake())
        return None if wake is None else min(wake, self.budgets.deadline)

    def ending(self, now: float) -> Phase | None:
        """After `next_fetch` gave nothing: why the crawl is over, or None if it goes on."""
        if self.in_flight:
            return None
        if self.must_stop:
            return Phase.STOPPED
        if spent := self.budgets.spent(self._steering.pages, self._settings["requests"], now):
            return spent
        if self.is_paused:
            return None
        if self.setbacks.outage.has_lasted(now):
            self.setbacks.outage.pardon()
            return Phase.OFFLINE
        wake = self.next_wake()
        if wake is None:
            return Phase.EXHAUSTED if self._steering.pages else Phase.NO_SEED
        own_pace = max(self.options.delay, self._frontier.courtesy.next_start - now, LONGEST_IDLE_SECONDS)
        return Phase.WAITING if wake - now > own_pace else None

    def on_response(
        self, fetch: Fetch, response: Response, reading: Reading | str | None, now: float, seconds: float = 0.0
    ) -> CrawledPage | None:
        """`reading` is a readable response's reading, or why there is none. `seconds` is how long the server took."""
        outcome: CrawledPage | Failure | None
        if fetch.is_probe:
            outcome = failures.BROKEN if failures.status_failure(response, now).is_silence else None
        else:
            self._soft_errors.record_response(response)
            if fetch.url and isinstance(reading, Reading):
                reading = self._soft_errors.check_reading(fetch.url, response, reading)
            outcome = self._take(fetch, response, reading, now)
            if fetch.url:
                self._restrictions += [(fetch.url.id, restriction) for restriction in detect_restrictions(response)]
        if isinstance(outcome, Failure):
            self.on_failure(fetch, outcome, now)
            return None
        self._release(fetch, now, self.setbacks.answered(fetch, seconds))
        return outcome

    def on_failure(self, fetch: Fetch, failure: Failure, now: float) -> None:
        is_missing = failure is failures.NOT_REPLAYED
        if is_missing and fetch.url is None:
            self._frontier.courtesy.set_robots(fetch.host, fetch.scheme, "", now)
            self._release(fetch, now, 0.0, was_sent=False)
        else:
            self._release(fetch, now, self.setbacks.failed(fetch, failure, now), was_sent=not is_missing)
            self._scheme_fallback.record_failure(fetch, failure)

    def commit_if_due(self, now: float) -> bool:
        """Also takes up the user's orders and marks. Whether there were any, so that `next_fetch` may have more."""
        has_news = self._obeying.poll(now)
        if has_news or self._is_commit_due(now):
            self.budgets.max_pages = self._obeying.orders.max_pages or self.budgets.max_pages
            self._commit(now, Phase.PAUSED if self.is_paused else Phase.RUNNING)
        if has_news:
            self._note_change(now)
        return has_news

    def close(self, phase: Phase, now: float) -> None:
        self._ended_as = phase
        try:
            self._commit(now, phase)
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Let go of the folder, which stays as the last commit left it."""
        self._resources.close()

    def _begin(self, opened: Opened, now: float) -> None:
        """The run's first writes, before the queue is loaded."""
        begin_run(opened)
        self._ledger.save_settings(**{name: self._settings[name] for name in opened.changed})

    def _new_steering(self, strategies: list[Strategy]) -> Steering:
        leaning = Leaning(self.folder, self.topics[0].analyzer)
        linking = self._linking_kind(self._queue, self.scope, strategies, leaning)
        parts = self._ledger, self._queue, linking, strategies, leaning
        size, languages = self._settings["session_size"], self._settings["languages"]
        return Steering(*parts, session_size=size, languages=languages, pages=self._ledger.page_count())

    def _resume(self, opened: Opened, now: float) -> None:
        """The strategies were saved at the last session's end, and observe the later pages again."""
        pages, size = self._steering.pages, self._settings["session_size"]
        for stored in self._ledger.pages_after(pages - pages % size, size):
            with suppress(WarcUnavailableError):
                reading, exclusion = read_again(self.folder, stored, self.topics)
                exclusion = restore_redundancy(exclusion, stored.sketches)
                self._steering.observe(stored.id, self._ledger.url(stored.url_id), reading, exclusion)

    def _add_ordered_seeds(self, normalized_seeds: list[str]) -> None:
        if seeds := list(map(add_default_scheme, normalized_seeds)):
            limits = self._settings["limits"]
            limits["trusted_seeds"] = distinct([*limits["trusted_seeds"], *seeds])
            for seed in seeds:
                self.scope.trust(seed)
            self._steering.linking.add_seeds(distinct(seeds))
            self._scheme_fallback.add_seeds(merge_schemeless_seeds((), normalized_seeds))
            schemeless_seeds = merge_schemeless_seeds(self._settings["schemeless_seeds"], normalized_seeds)
            self._settings["schemeless_seeds"] = schemeless_seeds
            self._ledger.save_settings(schemeless_seeds=schemeless_seeds)

    def _take(
        self, fetch: Fetch, response: Response, reading: Reading | str | None, now: float
    ) -> CrawledPage | Failure | None:
        url, host = fetch.url, fetch.host
        if url and response.is_refresh_redirect and (target := response.refresh_url):
            self._archive(response, now)
            return self._intake.redirect(url, host, target, response)
        if url and response.is_success and (reading is None or getattr(reading, "kind", None) is PageKind.OTHER):
            return failures.get_content_failure(response)
        record, target = self._archive(response, now), redirect_target(response)
        if url is None:
            return self._take_robots(fetch, response, target, now)
        if is_redirect(response):
            return (
                self._intake.redirect(url, host, target, response)
                if target
                else failures.get_location_failure(response)
            )
        if reading is None:
            return failures.status_failure(response, now)
        if isinstance(reading, Reading) and reading.kind is PageKind.LISTING:
            return self._intake.listing(url, host, reading, record)
        if isinstance(reading, str) and url.is_listing:
            return failures.DAMAGED
        requests = self._settings["requests"] + self._settings["missing"] + 1
        page = self._intake.page(url, host, reading, record | {"requests": requests, "first_at": now})
        self._relevant += page.relevant
        return page

    def _archive(self, response: Response, now: float) -> dict[str, Any]:
        """Returns the columns that say where it is, and how to ask whether it has changed."""
        fetched_at = response.captured_at or now
        warc_file, warc_offset = self._warc.write(response, fetched_at)
        return {"warc_file": warc_file, "warc_offset": warc_offset, "fetched_at": fetched_at, **validators(response)}

    def _take_robots(self, fetch: Fetch, response: Response, target: str | None, now: float) -> Failure | None:
        if failures.is_server_trouble(response):
            return failures.status_failure(response, now)
        if target and not self.scope.allows_address(target):
            return Failure(f"redirected to {failures.PRIVATE_ADDRESS.reason}", State.FAILED)
        if target and fetch.hops < robots.MAX_REDIRECTS:
            self._frontier.ask_robots_again(replace(fetch, address=target, hops=fetch.hops + 1))
        else:
            self._frontier.courtesy.set_robots(fetch.host, fetch.scheme, robots.robots_text(response), now)
            self._scheme_fallback.redirect_seeds(fetch.host)
        return None

    def _release(self, fetch: Fetch, now: float, wait: float, *, was_sent: bool = True) -> None:
        self.in_flight -= 1
        self._pages_in_flight -= fetch.url is not None
        self._settings["requests" if was_sent else "missing"] += 1
        self._slow_start.ended(fetch)
        self._frontier.release(fetch, now, wait)
        self._note_change(now)

    def _note_change(self, now: float) -> None:
        if self._unsaved_since is None:
            self._unsaved_since = now

    def _is_commit_due(self, now: float) -> bool:
        waited = self._unsaved_since is not None and now - self._unsaved_since >= BATCH_SECONDS
        return waited or len(self._intake.rows) >= BATCH_PAGES

    def _commit(self, now: float, phase: Phase) -> None:
        with self.folder.guard():
            self._warc.sync()
            self._save(now, phase)
            excluded_ids = self._duplicates.save(now) + self._soft_errors.save(now)
            self.folder.db.commit()
            record_checkpoint(self.folder)
            self._intake.rows.clear()
            self._unsaved_since = None
            self._obeying.after_commit()
            if excluded_ids or self._steering.leaning.judge.serial:
                self._relevant = relevant_count(self.folder)
            self.budgets.measure_disk()

    def _save(self, now: float, phase: Phase) -> None:
        self._warc.save()
        self._queue.save()
        self._steering.save()
        save_restrictions(self.folder, self._restrictions)
        self._restrictions.clear()
        self._steering.pages = add_pages(self.folder, self._intake.rows, self._settings["session_size"])
        self._ledger.save_settings(
            phase=phase,
            saved_at=now,
            max_pages=self.budgets.max_pages,
            marks_seen=list(self._steering.leaning.judge.marks.items()),
            requests=self._settings["requests"],
            missing=self._settings["missing"],
            lanes=self._frontier.lanes.save(),
        )
        if self.scope.has_grown():
            self._save_scope()

    def _save_scope(self) -> None:
        self._ledger.save_settings(limits=self._settings["limits"], sites=sorted(self.scope.sites))
