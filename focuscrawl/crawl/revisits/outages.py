"""Tell a site-wide outage from the removal or replacement of single pages."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from focuscrawl.freshness.interstitials import Content, is_short
from focuscrawl.store.histories import Histories

MAX_OUTAGE_SECONDS = 7 * 86_400

_MIN_SITE_WIDE_PAGES = 3
_UNAVAILABLE_TO_CONFIRMED_RATIO = 3


class HostAvailability(NamedTuple):
    """Counts of a host's pages that are not retired. `confirmed_count` covers only the current cycle."""

    page_count: int
    unavailable_count: int
    confirmed_count: int
    last_confirmed_at: float

    def indicates_outage(self, unavailable_since: float) -> bool:
        """Return whether a URL that has failed from `unavailable_since` on may have failed with its whole host."""
        if self.unavailable_count >= _MIN_SITE_WIDE_PAGES:
            return self.unavailable_count >= _UNAVAILABLE_TO_CONFIRMED_RATIO * self.confirmed_count
        return self.page_count > 1 and self.last_confirmed_at < unavailable_since


def measure_availability(histories: Histories, host_id: int, cycle_start: float) -> HostAvailability:
    page_count = unavailable_count = confirmed_count = 0
    last_confirmed_at = 0.0
    for history in histories.iterate_host_histories(host_id):
        page_count += 1
        if history.unavailable_since is not None:
            unavailable_count += 1
        else:
            confirmed_count += history.checked_at >= cycle_start
            last_confirmed_at = max(last_confirmed_at, history.checked_at)
    return HostAvailability(page_count, unavailable_count, confirmed_count, last_confirmed_at)


class ReplacementGroups:
    """Groups the pages that one cycle found replaced by what replaced them. A notice replaces several."""

    def __init__(self) -> None:
        self._short_title_counts: Counter[tuple[int, str]] = Counter()
        # Hashes of the stored titles or texts in each group. Duplicates change together, so they count once.
        self._members: dict[Hashable, set[int]] = defaultdict(set)

    def add_replacement(self, host_id: int, old: Content, new: Content, digest: str, redirect_url: str | None) -> None:
        if new.title != old.title:
            self._short_title_counts[host_id, new.title] += is_short(new)
            self._members["title", host_id, new.title].add(hash(old.title))
        for key in (("text", host_id, digest), ("page", host_id, new.title, digest), ("target", host_id, redirect_url)):
            self._members[key].add(hash(old.text))

    def is_shared(self, host_id: int, new: Content, digest: str, redirect_url: str | None) -> bool:
        return (
            self._short_title_counts[host_id, new.title] > 1
            or len(self._members["title", host_id, new.title]) > 1
            or len(self._members["page", host_id, new.title, digest]) > 1
            or len(self._members["text", host_id, digest]) >= _MIN_SITE_WIDE_PAGES
            or (redirect_url is not None and len(self._members["target", host_id, redirect_url]) > 1)
        )
