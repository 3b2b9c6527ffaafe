"""What follows from a request that failed: a retry, a pause for its host, or giving up on either."""

from collections import Counter

from focuscrawl.crawl import failures
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.outage import Outage
from focuscrawl.frontier.frontier import Fetch, Frontier
from focuscrawl.frontier.health import GIVE_UP_AT
from focuscrawl.pages.urls import split
from focuscrawl.store.records import State


class Setbacks:
    """`drops` counts this run's requests that gave no page, by reason."""

    def __init__(self, frontier: Frontier, patience: float) -> None:
        self._frontier, self._is_live = frontier, frontier.courtesy.pace.waits
        self.outage = Outage(frontier, patience)
        self.drops: Counter[str] = Counter()
        self._strikes: Counter[str] = Counter()

    def answered(self, fetch: Fetch, seconds: float) -> float:
        """For a request that did not fail. Returns how long its host should rest."""
        self._strikes.pop(fetch.address, None)
        self._network_is_up(fetch)
        # A robots.txt says little of how long pages take.
        if fetch.url is None:
            return 0.0
        # Only a large download outlasts the timeout, and its size is no reason for a longer pause.
        return self._frontier.courtesy.health[fetch.host.id].served(min(seconds, failures.TIMEOUT_SECONDS))

    def failed(self, fetch: Fetch, failure: Failure, now: float) -> float:
        """Returns how long its host should rest."""
        frontier = self._frontier
        if self._is_live and (failure.is_silence or fetch.is_probe):
            self.outage.no_answer(fetch, now)
        elif failure is not failures.PRIVATE_ADDRESS:
            self._network_is_up(fetch)
        if fetch.is_probe:
            return failure.host_wait
        tries = self._strikes[fetch.address]
        self._strikes[fetch.address] += failure.strikes
        again = self._is_live and self._strikes[fetch.address] < failures.STRIKES
        wait = failures.RETRY_WAITS[tries] if again else 0.0
        if not again:
            del self._strikes[fetch.address]
            self.drops[failure.reason] += 1
        if fetch.url is None:
            self._robots_failed(fetch, failure, again, now)
            return max(wait, failure.host_wait)
        if not fetch.url.is_seed and (again or failure is failures.NOT_REPLAYED):
            frontier.lanes.charge(fetch.url.lane, turns=-1)
        if again:
            frontier.retry(fetch.url, now + wait)
        else:
            frontier.queue.finish(fetch.url, failure.state, failure.reason)
        return max(failure.host_wait, self._backoff(fetch, failure, now))

    def _network_is_up(self, fetch: Fetch) -> None:
        for pardoned in self.outage.answered(fetch):
            self._strikes.pop(pardoned.address, None)

    def _robots_failed(self, fetch: Fetch, failure: Failure, again: bool, now: float) -> None:
        if again:
            self._frontier.ask_robots_again(fetch)
        else:
            # RFC 9309: while its rules cannot be had, nothing may be asked of an origin.
            is_private = failure is failures.PRIVATE_ADDRESS and not fetch.hops
            reason = failure.reason if is_private else f"{failure.reason} (asking for robots.txt)"
            self._frontier.suspend_origin(fetch.host, fetch.scheme, reason, now)

    def _backoff(self, fetch: Fetch, failure: Failure, now: float) -> float:
        health = self._frontier.courtesy.health[fetch.host.id]
        if not self._is_live or failure.state is not State.UNAVAILABLE:
            health.failures = 0
            return 0.0
        pause = health.failed(
            failures.TIME_OUT_WEIGHT if failure.reason == failures.TIMED_OUT.reason else 1, fetch.sent_at, now
        )
        if health.failures >= GIVE_UP_AT:
            reason = f"its host kept failing ({failure.reason})"
            self._frontier.suspend_origin(fetch.host, split(fetch.address)[0], reason, now)
        return pause
