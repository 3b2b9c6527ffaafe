"""What a crawl keeps about URLs, hosts and pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

FOREIGN = "in another language"
"""The one note that leaves a page searchable."""

DUPLICATE = "a duplicate"

GONE = "gone from its site"
"""The note of a page that `refresh` has retired."""


class State(StrEnum):
    QUEUED = "queued"
    FETCHED = "fetched"
    REDIRECTED = "redirected"
    LISTING = "listing"
    """A sitemap or feed that has been read."""
    UNFOLLOWED = "not followed"
    """Every link to it so far says nofollow."""
    TRAP = "trap"
    FAILED = "failed"
    SKIPPED = "skipped"
    UNAVAILABLE = "unavailable"
    """The server did not answer, or was in trouble. The next run tries again."""
    OUT_OF_SCOPE = "out of scope"
    """Tried again when the crawl's seeds, limits or replayed files change, as is MISSING."""
    MISSING = "missing"


class InLink(NamedTuple):
    """`evidence` holds the strategy's numbers for each topic. `place` is its index among its page's links."""

    worth: float
    source: int
    place: int
    anchor: str
    context: str
    evidence: Sequence[Sequence[float]]


@dataclass(slots=True, eq=False)
class Url:
    """`lane` is the topic that it scores best for. `totals` and `peaks` hold one row for each topic.

    `via_copy` is set while only duplicates link to it: it is the id of the first one's original.
    `anchors` are the first few different texts of its in-links, for search.
    `saved_as` is its state and reason as the database has them, or None if it is not there yet.
    """

    id: int
    key: str
    url: str
    host_id: int
    state: str = State.QUEUED
    reason: str = ""
    lane: int = 0
    score: float = 0.0
    depth: int = 0
    parent_id: int | None = None
    redirect_id: int | None = None
    hops: int = 0
    in_links: int = 0
    is_listing: bool = False
    via_copy: int | None = None
    anchors: Sequence[str] = ()
    totals: Sequence[Sequence[float]] = ()
    peaks: Sequence[Sequence[float]] = ()
    best: Sequence[InLink] = ()
    saved_as: tuple[str, str] | None = None
    is_revisit: ClassVar[bool] = False

    @property
    def is_seed(self) -> bool:
        """True for the target of a seed's redirect too."""
        return self.depth == 0

    @property
    def deferral_rank(self) -> int:
        """0 unless the trap detector has moved it to the back of the queue."""
        return max(0, int(-self.score))

    @property
    def priority(self) -> float:
        """Its score without any deferral."""
        return decode_priority(self.score)


def encode_deferred_score(priority: float, rank: int) -> float:
    """Return a score that sorts by ascending `rank`, then by descending `priority`. Rank 0 is not deferred.

    >>> encode_deferred_score(0.5, 3), decode_priority(-3.25)
    (-3.25, 0.5)
    """
    return -rank - (1 - priority) / 2 if rank else priority


def decode_priority(score: float) -> float:
    return score if score >= 0 else 1 - 2 * (-score % 1)


class PatternStats(Struct, omit_defaults=True):
    """What `frontier.generators` has observed of one URL pattern.

    `generated_count` counts its self-generated pages, `tree_count` those of them that had a single in-link, and
    `branching_count` those that were the first to link to a further URL of the pattern.
    `sample` holds shingle hashes of its latest page. `pause_page_count` is the number of pages of other patterns
    that must be fetched before its next burst.
    """

    generated_count: int = 0
    tree_count: int = 0
    branching_count: int = 0
    sample: str = ""
    low_novelty_rate: float = 0.0
    is_low_yield: bool = False
    burst_count: int = 0
    burst_page_count: int = 0
    pause_page_count: int = 0

    @property
    def is_deferred(self) -> bool:
        return self.is_low_yield or self.pause_page_count > 0


@dataclass(slots=True, eq=False)
class Host:
    """`robots` maps a scheme to its robots.txt and when that was fetched. `problem` puts the host on hold.

    `delayed_at` is when `ready_at` was set, by the same clock. Format 1 lacks it.
    `shells` counts its pages that need JavaScript. `families` holds the counters of `frontier.redundancy`.
    """

    id: int
    name: str
    site: str
    turn: int = 0
    pages: int = 0
    ready_at: float = 0.0
    problem: str = ""
    robots: dict[str, tuple[str, float]] = field(default_factory=dict)
    relevant: int = 0
    listings: int = 0
    shells: int = 0
    families: dict[str, list[float]] = field(default_factory=dict)
    url_patterns: dict[str, PatternStats] = field(default_factory=dict)
    delayed_at: float | None = None

    def delay_until(self, ready_at: float, now: float) -> None:
        if ready_at > self.ready_at:
            self.ready_at, self.delayed_at = ready_at, now

    @property
    def has_paused_pattern(self) -> bool:
        return any(stats.pause_page_count for stats in self.url_patterns.values())


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawledPage:
    """A fetched page as users get it. `score` is the priority at which its URL was fetched."""

    url: str
    title: str
    text: str
    topic: str
    relevance: float
    relevant: bool
    score: float
    parent: str | None
    depth: int
    session: int
    fetched_at: str
    language: str
    published: str | None
    duplicate_of: str | None
    note: str

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
