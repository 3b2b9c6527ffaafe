"""Reach an http-only site from a seed that was typed without a scheme, and so was given `https`."""

import warnings
from collections import defaultdict
from collections.abc import Iterable

from focuscrawl.crawl import failures
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.linking import Linking
from focuscrawl.errors import FocusNote
from focuscrawl.frontier.frontier import Fetch, Frontier
from focuscrawl.frontier.scope import Scope
from focuscrawl.pages.urls import endpoint, split, url_key
from focuscrawl.store.records import Host, State

_CONNECTION_FAILURES = (failures.REFUSED, failures.TIMED_OUT, failures.BROKEN, failures.BAD_TLS)


class SchemeFallback:
    """Redirects such a seed to `http` once its host has never answered over `https`, and has answered over `http`.

    The `http` URL does not become one of the user's seeds, so it gets none of their headers or cookies.
    """

    def __init__(self, frontier: Frontier, linking: Linking, scope: Scope) -> None:
        self._frontier, self._linking, self._scope = frontier, linking, scope
        self._seeds_by_host: dict[str, list[str]] = defaultdict(list)
        self._unreachable_hosts: dict[str, Host] = {}
        self._has_warned = False

    def add_seeds(self, schemeless_seeds: Iterable[str]) -> None:
        for seed in schemeless_seeds:
            host_name = split(seed)[1]
            self._seeds_by_host[host_name].append(seed)
            if self._scope.may_be_private(*endpoint(seed)):
                self._scope.trust(_get_http_url(seed))
            if host_name in self._unreachable_hosts:
                self.redirect_seeds(self._unreachable_hosts[host_name])

    def record_failure(self, fetch: Fetch, failure: Failure) -> None:
        host = fetch.host
        is_first_contact = fetch.scheme == "https" and not fetch.hops and "https" not in host.robots
        if is_first_contact and failure in _CONNECTION_FAILURES and self._frontier.origins.get_reason(host, "https"):
            self._unreachable_hosts[host.name] = host
            if "http" in host.robots:
                self.redirect_seeds(host)
            elif host.name in self._seeds_by_host and not self._frontier.origins.get_reason(host, "http"):
                self._frontier.request_robots(host, "http")

    def redirect_seeds(self, host: Host) -> None:
        """Call whenever `host` has answered for its robots.txt."""
        reason = self._frontier.origins.get_reason(host, "https")
        if not reason or host.name not in self._unreachable_hosts or host.robots.keys() != {"http"}:
            return
        queue = self._frontier.queue
        for seed in queue.look_up(list(map(url_key, self._seeds_by_host.pop(host.name, [])))):
            if seed and seed.state in (State.QUEUED, State.UNAVAILABLE):
                http_url = _get_http_url(seed.url)
                target = self._linking.add_redirect(seed, http_url, url_key(http_url))
                seed.redirect_id = target.id if target else None
                queue.finish(seed, State.REDIRECTED)
                self._warn_once(seed.url, reason)

    def _warn_once(self, seed: str, reason: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            message = f"{seed} failed: {reason}. Such seeds are crawled over http, without your headers or cookies."
            warnings.warn(message, FocusNote, stacklevel=2)


def _get_http_url(https_url: str) -> str:
    return "http" + https_url.removeprefix("https")
