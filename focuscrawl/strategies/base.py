"""The interface between the crawl core and a strategy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import networkx as nx

from focuscrawl.topics.reading import Reading, TopicReading
from focuscrawl.topics.topic import Topic

type Evidence = Sequence[float]


class KeptLink(Protocol):
    """One of a URL's best in-links. `source` is its page's `Visit.url_id`, and `place` its index among the links."""

    @property
    def source(self) -> int: ...
    @property
    def place(self) -> int: ...
    @property
    def anchor(self) -> str: ...
    @property
    def context(self) -> str: ...


class Candidate(NamedTuple):
    """A queued URL. `totals` and `peaks` are the sum and the maximum of its in-links' evidence."""

    url: str
    depth: int
    in_links: int
    totals: Evidence
    peaks: Evidence
    best: Sequence[KeptLink] = ()


class Visit(NamedTuple):
    """A fetched page. `number` is its place in the fetch order, from 1; `view` is this topic's reading of it.

    `candidate` is what was known of it when it was chosen, or None for a seed. `is_new` is false for a duplicate or
    an error page. `lean` is how far the user's marks move its relevance, in log-odds.
    """

    number: int
    page: Reading
    view: TopicReading
    url_id: int = 0
    candidate: Candidate | None = None
    is_new: bool = True
    lean: float = 0.0


def is_review_due(pages: int) -> bool:
    """Whether the best of the queue is scored again after this page: often at first, when each page teaches most."""
    return pages % min(48, 2 + pages // 16) == 0


class Strategy(ABC):
    """Steers a crawl toward one topic.

    Only `observe` and `end_session` may change it. A resumed crawl restores what `save` gave at the last
    session's end and observes the later pages again, and must then rank as an unbroken crawl would.
    """

    evidence_names: ClassVar[tuple[str, ...]] = ()
    learns: ClassVar[bool] = False
    """Whether a candidate's score changes with what is observed. If so, the queue is reviewed as the crawl goes."""
    heeds_marks: ClassVar[bool] = True
    """Whether the crawl moves its scores by the user's marks."""
    uses_vectors: ClassVar[bool] = False
    """If so, it is made with a second argument: the WordVectors, or None."""

    def __init__(self, topic: Topic) -> None:
        self.topic = topic

    def observe(self, visit: Visit) -> None:  # noqa: B027
        """Learn from a fetched page. Called once a page, in fetch order, before its links are weighed."""

    def weigh(self, visit: Visit) -> Sequence[Evidence]:
        """For each link of the page, one number for each of `evidence_names`. More is better.

        Sitemaps and feeds are weighed too, and never observed.
        """
        return [()] * len(visit.page.links)

    def worth(self, evidence: Evidence) -> float:
        """Decides which in-links of a URL are kept as its best."""
        return sum(evidence)

    @abstractmethod
    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        """One priority in [0, 1] for each candidate; the highest goes first."""

    def reasons(self, candidate: Candidate) -> dict[str, float]:
        """What weighs most for and against a candidate, for `explain`."""
        return {}

    def matched_terms(self, visit: Visit, link: int) -> dict[str, list[str]]:
        """The terms behind each piece of a link's evidence, for `explain`."""
        return {}

    def end_session(self) -> None:  # noqa: B027
        """Called after a session's last page."""

    def graph(self) -> nx.Graph:
        """The strategy's copy of the master graph."""
        return self.topic.graph

    @staticmethod
    def learned_terms(state: Any) -> dict[str, dict[str, Any]]:
        """The terms that a saved state adds to the graph, as `Growth.terms` holds them."""
        return {}

    def save(self) -> Any:
        """What has been learned, in a form that JSON can hold."""
        return None

    def restore(self, state: Any) -> None:  # noqa: B027
        """Take back what `save` gave."""
