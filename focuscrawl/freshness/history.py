"""What is known of how one page changes. Changes are taken to come at random, at a rate of the page's own."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from msgspec import Struct

MISSES_TO_RETIRE = 2

_GAPS_KEPT = 24
_HUB_MEMORY = 0.9
# A change whose time is known counts as one that was seen in a very short gap.
_INSTANT = 0.01
# A server that makes each page on request gives the present as its date.
_PRESENT_SECONDS = 60
_DAY = 86_400
_FIRST_RECHECK_CYCLES, _MAX_RECHECK_DAYS = 3, 30


class History(Struct, omit_defaults=True):
    """`steady` is the seconds in which it is known not to have changed; each of `gaps` held at least one change.

    `is_announced` says that a sitemap or feed has dated it after `checked_at`; `false_alarms` counts how often that
    was wrong. `is_orphan` says that the page which it duplicates has changed or gone. `misses` counts answers of 404
    in a row, and `failures` visits in a row with no usable answer. `finds` is the relevant pages that its new links
    have led to in the last `watched` seconds.

    `is_response_stored` says that `etag` and `last_modified` describe the stored response. Format 1 lacks it, and kept
    the validators of edits that it did not store. `unavailable_since` is the start of the first of the latest
    cycles that got a 404 or an interstitial. `interstitial_title` and `interstitial_digest` identify the last one.

    A retired page was last requested at `recheck_at`, in cycle number `recheck_cycle`. Format 1 lacks both.
    """

    checked_at: float
    etag: str = ""
    last_modified: str = ""
    steady: float = 0.0
    gaps: list[float] = []
    listed_at: float | None = None
    is_announced: bool = False
    false_alarms: int = 0
    is_orphan: bool = False
    misses: int = 0
    failures: int = 0
    finds: float = 0.0
    watched: float = 0.0
    is_response_stored: bool = False
    unavailable_since: float | None = None
    interstitial_title: str | None = None
    interstitial_digest: str | None = None
    recheck_at: float = 0.0
    recheck_cycle: int = 0
    recheck_count: int = 0

    @property
    def is_retired(self) -> bool:
        return self.misses >= MISSES_TO_RETIRE

    def is_recheck_due(self, now: float, cycle_number: int) -> bool:
        """Return whether a retired page is due. Its intervals, in time and in cycles, double with each recheck."""
        factor = 1 << self.recheck_count
        is_overdue = now - self.recheck_at >= min(factor, _MAX_RECHECK_DAYS) * _DAY
        return is_overdue or cycle_number - self.recheck_cycle >= factor * _FIRST_RECHECK_CYCLES

    def dated(self, date: float | None) -> None:
        """A date from before the last visit. It tells of one change, unless visits have told of any."""
        if date is not None and not self.gaps and self.checked_at - date > _PRESENT_SECONDS:
            self.steady, self.gaps = max(self.steady, self.checked_at - date), [_INSTANT]

    def listed(self, date: float) -> bool:
        """A sitemap or feed gives it this date. Whether that is news."""
        if self.listed_at is not None and date <= self.listed_at:
            return False
        # A date may be just a day, or by another clock. One that has moved on says enough.
        has_moved = self.listed_at is not None and date + _DAY > self.checked_at
        self.is_announced |= date > self.checked_at or has_moved
        self.listed_at = date
        self.dated(date)
        return True

    def visited(self, now: float, *, changed: bool) -> None:
        """Give it the answer's `last_modified` first."""
        gap = max(_INSTANT, now - self.checked_at)
        dates = moment(self.last_modified), self.listed_at
        if not changed:
            self.steady += gap
        elif known := [date for date in dates if date and self.checked_at < date < now - _PRESENT_SECONDS]:
            self.steady, self.gaps = self.steady + now - max(known), [*self.gaps, _INSTANT]
        else:
            self.gaps = [*self.gaps, gap]
        if len(self.gaps) > _GAPS_KEPT:  # Pages change their ways.
            self.steady, self.gaps = self.steady * _GAPS_KEPT / len(self.gaps), self.gaps[1:]
        if self.is_announced:
            self.false_alarms = 0 if changed else self.false_alarms + 1
        self.finds, self.watched = _HUB_MEMORY * self.finds, _HUB_MEMORY * self.watched + gap
        self.checked_at, self.is_announced, self.is_orphan, self.misses, self.failures = now, False, False, 0, 0
        self.unavailable_since = self.interstitial_title = self.interstitial_digest = None
        self.recheck_at, self.recheck_cycle, self.recheck_count = 0.0, 0, 0


def first_history(fetched_at: float, etag: str, last_modified: str) -> History:
    history = History(fetched_at, etag, last_modified, is_response_stored=True)
    history.dated(moment(last_modified))
    return history


def moment(date: str) -> float | None:
    """The Unix time of a date as sitemaps, feeds or HTTP write it. With no zone it is in UTC.

    >>> moment("1970-01-02"), moment("1970-01-02T01:00+01:00"), moment("Fri, 02 Jan 1970 00:00:00 GMT"), moment("x")
    (86400.0, 86400.0, 86400.0, None)
    """
    for parse in (datetime.fromisoformat, parsedate_to_datetime) if date else ():
        with suppress(ValueError, OverflowError):
            found = parse(date)
            return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    return None
