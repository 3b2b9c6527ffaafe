"""The upper mark: a crawler that knows the labels and looks two links ahead. It runs only inside the lab."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache, lru_cache

from focuscrawl.errors import FocusError
from focuscrawl.pages.urls import resolve, url_key
from focuscrawl.store.warc import Archive
from focuscrawl.strategies.base import Candidate, Strategy, Visit
from focuscrawl.strategies.filters import saturate
from focuscrawl.topics.reading import Reading, create_analysis_pool
from focuscrawl.topics.topic import NoTopic, Topic

KNOWLEDGE: ContextVar[tuple[Archive, frozenset[str]]] = ContextVar("the web and its relevant pages")

_SECOND_LINK_SHARE = 0.2
_NO_TOPICS = (NoTopic("en"),)


@lru_cache(maxsize=100_000)
def _links(archive: Archive, key: str) -> Sequence[str]:
    response = archive.get(key)
    if response and not response.is_success and (target := resolve(response.header("location"), key)):
        return [url_key(target)]
    if not (response and response.is_readable):
        return ()
    with create_analysis_pool(_NO_TOPICS) as pool:
        reading = pool.call(response)
    return [each for each in reading.keys if each in archive.places] if isinstance(reading, Reading) else ()


class Oracle(Strategy):
    """Relevant pages first, then those that lead to the most relevant pages not yet heard of."""

    learns = True

    def __init__(self, topic: Topic) -> None:
        super().__init__(topic)
        if not (knowledge := KNOWLEDGE.get(None)):
            raise FocusError("The oracle needs labels, and runs only in 'focuscrawl compare'. Choose another strategy.")
        self._archive, self._relevant = knowledge
        self._unheard = set(self._relevant)
        self._ahead = cache(self._look_ahead)

    def observe(self, visit: Visit) -> None:
        self._unheard.difference_update(visit.page.keys, [url_key(visit.page.url)])

    def score(self, candidates: Sequence[Candidate]) -> list[float]:
        scores = []
        for key in (url_key(candidate.url) for candidate in candidates):
            near, far = (len(pages & self._unheard) for pages in self._ahead(key))
            scores.append(((key in self._relevant) + saturate(near + _SECOND_LINK_SHARE * far, 5)) / 2)
        return scores

    def _look_ahead(self, key: str) -> tuple[frozenset[str], frozenset[str]]:
        near = _links(self._archive, key)
        far = [each for child in near for each in _links(self._archive, child)]
        return self._relevant.intersection(near), self._relevant.intersection(far)
