"""Origins that are unreachable in this run. `http` and `https` of one host share its delay, but fail separately."""

from collections import defaultdict
from collections.abc import Container

from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.store.records import Host, State, Url

_OTHER_SCHEME = {"http": "https", "https": "http"}


class FailedOrigins:
    """A host is suspended, and keeps its queue, only while it has no URL on an origin that may work.

    Otherwise the URLs of its failed origin end as `UNAVAILABLE` when their turn comes.
    """

    def __init__(self, queue: UrlQueue) -> None:
        self._queue = queue
        self._reasons: dict[int, dict[str, str]] = {}
        self._skipped_keys: dict[int, list[str]] = defaultdict(list)

    def __contains__(self, host: Host) -> bool:
        return host.id in self._reasons

    def get_reason(self, host: Host, scheme: str) -> str | None:
        return self._reasons[host.id].get(scheme) if host.id in self._reasons else None

    def record_failure(self, host: Host, scheme: str, reason: str) -> None:
        reasons, other_scheme = self._reasons.setdefault(host.id, {}), _OTHER_SCHEME[scheme]
        reasons[scheme] = reason
        has_only_other = other_scheme in host.robots and scheme not in host.robots
        is_usable = other_scheme not in reasons and (has_only_other or self._queue.has_queued_url(host, other_scheme))
        host.problem = "" if is_usable else reason

    def skip_url(self, url: Url, reason: str) -> None:
        self._queue.finish(url, State.UNAVAILABLE, reason)
        self._skipped_keys[url.host_id].append(url.key)

    def resume_hosts(self) -> list[Host]:
        """Lift the suspension of the hosts that have gained a URL on an origin that has not failed, and return them."""
        hosts = []
        while self._queue.suspended_host_additions:
            host_id, scheme = self._queue.suspended_host_additions.pop()
            if host_id in self._reasons and scheme not in self._reasons[host_id]:
                hosts.append(self._queue.hosts[host_id])
                hosts[-1].problem = ""
        return hosts

    def clear_failures(self, host: Host) -> None:
        host.problem = ""
        self._reasons.pop(host.id, None)
        for url in self._queue.look_up(self._skipped_keys.pop(host.id, [])):
            if url and url.state == State.UNAVAILABLE:
                self._queue.reopen(url)

    def forget_hosts(self, host_ids: Container[int]) -> None:
        for host_id in [host_id for host_id in self._reasons if host_id in host_ids]:
            del self._reasons[host_id]
            self._skipped_keys.pop(host_id, None)
