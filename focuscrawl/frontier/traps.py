"""Spider traps: deferring, rejecting and restoring URLs by what `redundancy` and `generators` have observed."""

from collections.abc import Sequence

from focuscrawl.frontier.generators import GeneratorTracker
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.redundancy import RedundancyTracker
from focuscrawl.parsing.minhash import Fingerprint
from focuscrawl.store.fingerprints import FingerprintIndex
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import Host, State, Url, encode_deferred_score

TRAP = "in a trap: URLs like it brought nothing new (--follow-traps permits those)"

_SUSPECT_RANK = 1


class TrapDetector:
    def __init__(self, queue: UrlQueue, ledger: Ledger, index: FingerprintIndex, *, is_enabled: bool) -> None:
        self._queue, self._ledger, self._is_enabled = queue, ledger, is_enabled
        self._redundancy, self._generators = RedundancyTracker(queue, index), GeneratorTracker(queue)

    def admit_url(self, url: Url, host: Host) -> bool:
        """Return whether `url`, the head of the queue, may be fetched. Otherwise move it or reject it."""
        rank, suspect_group = self._get_deferral(url, host)
        if rank != url.deferral_rank:
            self._queue.put(url, url.lane, encode_deferred_score(url.priority, rank))
            return False
        # A suspect is rejected only now, because the pages that went ahead of it might have cleared its group.
        if suspect_group and not self._redundancy.record_attempt(host, suspect_group):
            self._queue.finish(url, State.TRAP, TRAP)
            return False
        return True

    def record_new_page(self, url: Url, host: Host) -> None:
        if self._redundancy.record_new_page(url, host):
            self._queue.save()
            for rejected_url in filter(None, self._queue.look_up(self._ledger.keys_in_state(State.TRAP, host.id))):
                self._queue.reopen(rejected_url)
            self._restore_urls(host)

    def record_redundant_response(self, url: Url, host: Host, original: Url | None = None, weight: float = 1.0) -> None:
        self._redundancy.record_redundant_page(url, host, original, weight)

    def record_yield(self, url: Url, host: Host, fingerprint: Fingerprint | None, link_keys: Sequence[str]) -> None:
        """Record the text and the links that a page has added. `fingerprint` is None if it added no text."""
        for resumed_host in self._generators.record_page(url, host, fingerprint, link_keys):
            self._restore_urls(resumed_host)

    def _get_deferral(self, url: Url, host: Host) -> tuple[int, str | None]:
        if not self._is_enabled or url.is_seed:
            return 0, None
        if suspect_group := self._redundancy.find_suspect_group(url, host):
            return _SUSPECT_RANK, suspect_group
        return self._generators.get_deferral_rank(url, host), None

    def _restore_urls(self, host: Host) -> None:
        self._queue.save()
        for url in filter(None, self._queue.look_up(self._ledger.load_deferred_keys(host.id))):
            if url.deferral_rank and not self._get_deferral(url, host)[0]:
                self._queue.put(url, url.lane, url.priority)
