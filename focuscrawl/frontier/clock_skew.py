"""Correct the times that a run or a worker with a clock ahead of this one has stored for hosts."""

from collections.abc import Iterable

from focuscrawl.frontier.robots import expire_robots
from focuscrawl.store.records import Host

_ROBOTS_TOLERANCE_SECONDS = 60
_ASSUMED_RUN_SECONDS = 3_600


def correct_clock_skew(hosts: Iterable[Host], now: float, last_write_time: float) -> list[Host]:
    """Restart at `now` each delay that was set at a later time, so that a Retry-After keeps its length.

    `last_write_time` is the latest time that the crawl has stored. Returns the hosts that have changed.

    >>> host = Host(1, "a.test", "a.test", ready_at=90_120, delayed_at=90_000)
    >>> [host.ready_at for host in correct_clock_skew([host], now=100, last_write_time=0)]
    [220]
    """
    changed_hosts = []
    for host in hosts:
        robots_time = max((fetched_at for _, fetched_at in host.robots.values()), default=0.0)
        has_future_robots = robots_time > now + _ROBOTS_TOLERANCE_SECONDS
        delayed_at = host.delayed_at
        # Format 1 has no `delayed_at`. A delay that seems to predate the skewed run is left as it is.
        if delayed_at is None and (has_future_robots or host.ready_at > last_write_time - _ASSUMED_RUN_SECONDS):
            delayed_at = min(host.ready_at, max(robots_time, last_write_time))
        skew = 0.0 if delayed_at is None else delayed_at - now
        if skew > 0:
            host.ready_at, host.delayed_at = host.ready_at - skew, now
        if has_future_robots:
            expire_robots(host)
        if skew > 0 or has_future_robots:
            changed_hosts.append(host)
    return changed_hosts
