"""The core as one of many workers. Each commit also renews its lease, and settles its sites and its budgets."""

from math import inf
from typing import Any, cast

from focuscrawl.crawl.core import BATCH_PAGES, BATCH_SECONDS, Crawl
from focuscrawl.crawl.opening import Opened
from focuscrawl.crawl.seeds import distinct
from focuscrawl.crawl.stored_options import record_options
from focuscrawl.crawl.workers.dealing import deal_free, deal_surplus, share
from focuscrawl.crawl.workers.forwarding import Forwarding
from focuscrawl.crawl.workers.lessons import Lessons
from focuscrawl.frontier.clock_skew import correct_clock_skew
from focuscrawl.frontier.frontier import Fetch
from focuscrawl.frontier.leased_queue import LeasedQueue
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.store.records import CrawledPage
from focuscrawl.store.status import LIVE, Phase, relevant_count
from focuscrawl.store.team import Member, Team
from focuscrawl.topics.reading import Reading

_COMMIT_SECONDS, _SECONDS_A_WORKER = 0.25, 0.05
_EARLY_PAGES, _EARLY_SHARE = 300, 0.2
_SITES_WEIGHED_A_SECOND = 5_000
_PAGES_COUNTED_A_SECOND = 10_000
_LAST_ROUNDS = 10
_OUT_OF_WORK = (Phase.EXHAUSTED, Phase.NO_SEED, Phase.WAITING)
_BUDGETS = "max_pages", "max_requests"
_COUNTERS = "requests", "missing"


class Worker(Crawl):
    """LostContactError from any method means that it must be abandoned, once its requests have ended, and made anew."""

    _queue_kind, _linking_kind = LeasedQueue, Forwarding
    _queue: LeasedQueue

    def __init__(
        self, opened: Opened, options: CrawlOptions, now: float, *, again: bool = False, **manner: Any
    ) -> None:
        """One who joins `again` leaves the budgets and the orders as they are."""
        self._is_back = again
        opened.folder.database.patience = options.lease / 2
        super().__init__(opened, options, now, **manner)

    def next_fetch(self, now: float) -> Fetch | None:
        # Well short of the lease, so that its requests are over before another worker can have their hosts.
        if now - self._renewed_at < self.options.lease / 3 and self._has_places():
            return super().next_fetch(now)
        self._is_starved = self._frontier.has_ready(now)
        return None

    def ending(self, now: float) -> Phase | None:
        own = super().ending(now)
        return None if own in _OUT_OF_WORK and not self._is_all_done else own

    def on_response(
        self, fetch: Fetch, response: Response, reading: Reading | str | None, now: float, seconds: float = 0.0
    ) -> CrawledPage | None:
        page = super().on_response(fetch, response, reading, now, seconds)
        if page and fetch.url and isinstance(reading, Reading):
            self._lessons.note(fetch.url.id, reading)
        return page

    def commit_if_due(self, now: float) -> bool:
        renewed_at = self._renewed_at
        return super().commit_if_due(now) or self._renewed_at != renewed_at

    def close(self, phase: Phase, now: float) -> None:
        """The last to leave takes in what is still on its way, so that the queue and the pages' links are whole."""
        self._ended_as = phase
        try:
            for self._rounds_left in reversed(range(_LAST_ROUNDS)):
                self._commit(now, phase)
                if self._has_left:
                    break
        finally:
            self.abandon()

    def _begin(self, opened: Opened, now: float) -> None:
        self._team = Team(self.folder, self.options.lease, self._warc.dead_workers)
        self._warc.worker_id = self._team.token
        self._me, self._team_size = Member(self._team.token), 1
        self._renewed_at = self._weighed_at = self._counted_at = -inf
        self._is_busy = self._is_starved = self._is_all_done = self._has_left = False
        self._promise: dict[str, float] = {}
        self._saved = {name: self._settings[name] for name in _COUNTERS}
        self._scope_serial = -1
        self._take_up_scope()
        if not self._is_back:
            if self._team.is_first:
                super()._begin(opened, now)
            else:
                self._save_explicit_options()
        self._save_scope()

    def _save_explicit_options(self) -> None:
        """Record the options that a joining worker gives. It may raise or clear a shared budget, but not lower it."""
        shared = self.folder.settings()  # Read again, now under the write lock.
        for name in self.options.explicit_names.intersection(_BUDGETS):
            budget = getattr(self.options, name)
            self._ledger.save_settings(**{name: budget and max(budget, shared[name] or 0)})
        seeds = self._settings["limits"]["trusted_seeds"]
        self._ledger.save_settings(last_run=record_options(self.options, shared, seeds, is_joining=True))

    def _resume(self, opened: Opened, now: float) -> None:
        self._post = cast(Forwarding, self._steering.linking)
        self._post.open_post(self._ledger, self._team)
        pages = self._steering.pages
        self._lessons = Lessons(
            self._ledger, self._team, self._steering, pages - pages % self._settings["session_size"]
        )

    def _has_places(self) -> bool:
        pages = len(self._intake.rows) + self._pages_in_flight
        requests = self._settings["requests"] - self._saved["requests"] + self.in_flight
        return pages < self._me.pages and (requests < self._me.requests or not self.budgets.max_requests)

    def _is_commit_due(self, now: float) -> bool:
        # News is urgent at first, and for one with little to do. Commits take turns, so many workers must make fewer.
        has_plenty = self._steering.pages >= _EARLY_PAGES and self._is_busy and not self._is_starved
        pause = max(BATCH_SECONDS if has_plenty else _COMMIT_SECONDS, _SECONDS_A_WORKER * self._team_size)
        pause *= _EARLY_SHARE if self._is_starved else 1
        is_late = now - self._renewed_at >= min(pause, self.options.lease / 6)
        # A write takes the lock that all the others wait for.
        return is_late or self.folder.database.is_writing(self.folder.db)

    def _commit(self, now: float, phase: Phase) -> None:
        super()._commit(now, phase)
        if now - self._counted_at >= self._steering.pages / _PAGES_COUNTED_A_SECOND:
            with self.folder.guard():
                self._relevant, self._counted_at = relevant_count(self.folder), now

    def _save(self, now: float, phase: Phase) -> None:
        news = self._take_in(now)
        members = self._team.renew()
        self._me, self._team_size, self._renewed_at = members[self._team.token], len(members), now
        shared = self.folder.settings(*_BUDGETS, *_COUNTERS)
        self.budgets.max_requests = shared["max_requests"]
        self.budgets.max_pages = self._obeying.orders.max_pages or shared["max_pages"]
        for name in _COUNTERS:
            self._settings[name] = self._saved[name] = shared[name] + self._settings[name] - self._saved[name]
        is_leaving = phase not in LIVE
        going_on = Phase.PAUSED if self.is_paused else Phase.RUNNING
        super()._save(now, phase if is_leaving and len(members) == 1 else going_on)
        self._team.take_up(news)
        self._post.save()
        self._lessons.give(self._intake.rows)
        if is_leaving and not (len(members) == 1 and self._rounds_left and self._team.has_mail()):
            self._team.leave()
            self._warc.tidy()
            self._has_left = True
            return
        self._deal(members, now)
        self._take_places(members, now)
        self._team.save(members.values())
        is_quiet = all(member.is_idle for member in members.values())
        self._is_all_done = is_quiet and not self._team.has_mail() and not self._team.has_news()

    def _take_in(self, now: float) -> list[str]:
        """The work that needs no lock. Mail is read first: the sites and the scope that it needs are there by then."""
        mail, news = self._team.mail(), self._team.news()
        self._take_up_scope()
        hosts = self._queue.take_up(news)
        # Their last worker had another clock, and may have died with requests that left no trace.
        self._queue.changed_hosts.update(correct_clock_skew(hosts, now, self._last_write_time))
        self._frontier.rest(hosts, now)
        self._lessons.take()
        self._post.receive(mail)
        if news:
            self._frontier.rest([host for host in self._queue.changed_hosts if news.get(host.site)], now)
        if now - self._weighed_at >= len(self._promise) / _SITES_WEIGHED_A_SECOND:
            self._promise, self._weighed_at = self._queue.promise(), now
        return list(news)

    def _deal(self, members: dict[int, Member], now: float) -> None:
        surplus = {}
        if self._weighed_at == now:
            self._me.load = sum(self._promise.values())
            is_busy = self._frontier.courtesy.is_busy
            busy = self._queue.sites_in_hand() | {host.site for host in self._queue.hosts.values() if is_busy(host)}
            spare = {site: promise for site, promise in self._promise.items() if site not in busy}
            surplus = deal_surplus(self._me, spare, members.values())
        if surplus:
            hosts = self._queue.give_up(surplus)
            self._frontier.forget(hosts)
            self.setbacks.outage.forget(hosts)
        dealt = surplus | deal_free(self._team.free_sites(), members.values())
        self._team.deal(dealt)
        self._is_starved = self._me.id in dealt.values()

    def _take_places(self, members: dict[int, Member], now: float) -> None:
        """One who has nothing to ask for soon holds no more than its requests in flight."""
        me, is_ready = self._me, self._frontier.has_ready(now)
        wake = self.next_wake()
        self._is_busy = bool(is_ready or self.in_flight)
        is_active = self._is_busy or (wake is not None and wake <= now + _COMMIT_SECONDS)
        wanted = BATCH_PAGES + self.options.concurrency if is_active else 0
        others = [member for member in members.values() if member is not me]
        free = self.budgets.max_pages - self._steering.pages - sum(other.pages for other in others)
        me.pages = share(free, self._pages_in_flight, wanted, len(members))
        free = (self.budgets.max_requests or 0) - self._settings["requests"] - sum(other.requests for other in others)
        me.requests = share(free, self.in_flight, wanted, len(members))
        me.is_idle = not is_ready and super().ending(now) in _OUT_OF_WORK

    def _take_up_scope(self) -> None:
        """Seeds that were given to one worker widen the scope of all."""
        if (serial := self.folder.settings("scope_serial").get("scope_serial", 0)) != self._scope_serial:
            self._scope_serial, shared = serial, self.folder.settings("limits", "sites")
            own, theirs = self._settings["limits"], shared.get("limits", {}).get("trusted_seeds", [])
            own["trusted_seeds"] = distinct([*theirs, *own["trusted_seeds"]])
            for seed in theirs:
                self.scope.trust(seed)
            self.scope.sites.update(shared.get("sites", ()))

    def _save_scope(self) -> None:
        """Add this worker's seeds and sites, and keep the first worker's other `limits`."""
        self._take_up_scope()
        own_limits = self._settings["limits"]
        limits = self.folder.settings("limits")["limits"] | {"trusted_seeds": own_limits["trusted_seeds"]}
        if limits != own_limits:  # Equal to no run's limits, so the next run checks the out-of-scope URLs again.
            limits["is_mixed"] = True
        self._scope_serial += 1
        self._ledger.save_settings(limits=limits, sites=sorted(self.scope.sites), scope_serial=self._scope_serial)
