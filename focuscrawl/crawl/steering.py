"""From a page that has been read to its verdict, and to what each topic's strategy makes of it."""

import warnings
from collections.abc import Collection, Container, Sequence
from typing import Any

from focuscrawl.crawl.exclusion import UNREADABLE, PageExclusion
from focuscrawl.crawl.leaning import Leaning
from focuscrawl.crawl.linking import Linking, candidate_of, is_scored
from focuscrawl.errors import FocusWarning
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.pages.languages import UNKNOWN
from focuscrawl.parser_pool.pool import ParseFailure
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import FOREIGN, Url
from focuscrawl.store.verdicts import session_of
from focuscrawl.strategies.base import Strategy, Visit, is_review_due
from focuscrawl.topics.reading import Reading, blank_reading, create_analysis_pool
from focuscrawl.topics.topic import Topic

REVIEWED_URLS = 80

_REVIEWED_AFTER_MARKS, _ROUNDS_AFTER_MARKS = 1_000, 3


def read_again(folder: Folder, stored: Any, topics: Sequence[Topic]) -> tuple[Reading, PageExclusion]:
    """Analyze a stored page. The reading is blank if the page was unreadable when fetched, or is now."""
    response = folder.response(stored.warc_file, stored.warc_offset)
    standing = PageExclusion.from_note(stored.note, stored.duplicate_of)
    if stored.note.startswith(UNREADABLE):
        return blank_reading(response.url, topics), standing
    with create_analysis_pool(topics) as pool:
        result = pool.call(response)
    if isinstance(result, ParseFailure):
        warnings.warn(f"Cannot parse the stored page {response.url}: {result.reason}.", FocusWarning, stacklevel=2)
        return blank_reading(response.url, topics), PageExclusion(f"{UNREADABLE}: {result.reason}")
    return result, standing


class Steering:
    """`pages` counts the crawl's. Strategies grow, and are saved, whenever they have observed a session's worth."""

    def __init__(
        self,
        ledger: Ledger,
        queue: UrlQueue,
        linking: Linking,
        strategies: Sequence[Strategy],
        leaning: Leaning,
        *,
        session_size: int,
        languages: Collection[str],
        pages: int,
    ) -> None:
        self._ledger, self._queue, self._strategies = ledger, queue, strategies
        self._session_size, self._languages = session_size, languages
        self.leaning, self.linking = leaning, linking
        self.pages = self._observed = pages
        self._gists: list[dict[str, Any]] = []
        self._truncations: dict[int, tuple[Truncation, ...]] = {}

    def observe(
        self, number: int, url: Url, reading: Reading, standing: PageExclusion
    ) -> tuple[list[Visit], dict[str, float]]:
        """Returns each topic's visit, and what had weighed most for the page."""
        lean = self.leaning.of_page(url.id, reading.prior, reading.gist)
        visits = _visits(number, url, reading, is_new=not standing.is_redundant, lean=lean)
        chosen = visits[url.lane].candidate
        reasons = self._strategies[url.lane].reasons(chosen) if chosen else {}
        for strategy, visit in zip(self._strategies, visits, strict=True):
            strategy.observe(visit)
        return visits, reasons

    def add_page(self, url: Url, reading: Reading, standing: PageExclusion, *, reweigh: bool = False) -> dict[str, Any]:
        """Learn from the next page and queue its links. Returns the columns of its verdict."""
        self.pages += 1
        found = self.follow(url, reading, standing, reweigh=reweigh)
        return self.judge(url, reading, standing) | found | {"session": session_of(self.pages, self._session_size)}

    def follow(
        self, url: Url, reading: Reading, standing: PageExclusion, *, reweigh: bool = False, but: Container[str] = ()
    ) -> dict[str, Any]:
        """Observe a page, and queue its links `but` those with these keys."""
        visits, reasons = self.observe(self._observed + 1, url, reading, standing)
        targets = []
        # A seed in another language may be the way in to pages in the right one.
        if url.is_seed or not self._is_foreign(reading):
            copy_of = (standing.duplicate_of or 0) if standing.is_redundant else None
            targets = self.linking.follow(url, visits, copy_of=copy_of, reweigh=reweigh, but=but)
        self._count_observed(may_review=not reweigh)
        return {"reasons": reasons, "links": targets}

    def learn(self, url: Url, reading: Reading, standing: PageExclusion) -> None:
        """From a page that another worker has fetched."""
        self.observe(self._observed + 1, url, reading, standing)
        self._count_observed(may_review=True)

    def judge(self, url: Url, reading: Reading, standing: PageExclusion) -> dict[str, Any]:
        note, judge = standing.note or FOREIGN * self._is_foreign(reading), self.leaning.judge
        relevance = judge.relevance(url.id, reading.prior, reading.gist)
        self._gists.append({"url_id": url.id, "prior": reading.prior, "gist": reading.gist})
        if not note.startswith(UNREADABLE):
            self.set_truncations(url, reading.truncations)
        return {
            "topic": self._strategies[reading.best].topic.name,
            "relevance": relevance,
            "relevant": relevance >= judge.threshold and not note,
            "note": note,
            "language": reading.language,
        }

    def set_truncations(self, url: Url, codes: tuple[Truncation, ...]) -> None:
        """The next `save` stores `codes` for the page of `url`."""
        self._truncations[url.id] = codes

    def add_listing(self, url: Url, reading: Reading, *, reweigh: bool = False, but: Container[str] = ()) -> None:
        """Queue the links of a sitemap or feed. It is no page, so nothing is learned from it."""
        self._ledger.save_truncations({url.id: reading.truncations})
        self.linking.follow(url, _visits(self._observed, url, reading, is_new=True), reweigh=reweigh, but=but)

    def reconsider(self, earlier_marks: dict[int, bool]) -> None:
        """Score again the links of the pages whose marks have changed since, and the best of the queue."""
        marked = {url_id for url_id, _ in earlier_marks.items() ^ self.leaning.judge.marks.items()}
        if not marked:
            return
        self.linking.rank_again(self._queue.look_up(self._ledger.links_of(marked)))
        done: set[int] = set()
        for _ in range(_ROUNDS_AFTER_MARKS):  # Those that fall make way for others that have not been looked at.
            leaders = [url for url in self._queue.leaders(_REVIEWED_AFTER_MARKS) if url.id not in done]
            self.linking.rank_again(leaders)
            done.update(url.id for url in leaders)

    def save(self) -> None:
        self._ledger.save_gists(self._gists)
        self._ledger.save_truncations(self._truncations)
        self._gists, self._truncations = [], {}

    def _is_foreign(self, reading: Reading) -> bool:
        return bool(self._languages) and reading.language not in (*self._languages, UNKNOWN)

    def _count_observed(self, *, may_review: bool) -> None:
        self._observed += 1
        if may_review and self._strategies[0].learns and is_review_due(self._observed):
            self.linking.rank(list(filter(is_scored, self._queue.leaders(REVIEWED_URLS))))
        if self._observed % self._session_size == 0:
            for strategy in self._strategies:
                strategy.end_session()
            self._ledger.save_strategy_states([strategy.save() for strategy in self._strategies])


def _visits(number: int, url: Url, reading: Reading, *, is_new: bool, lean: float = 0.0) -> list[Visit]:
    return [
        Visit(number, reading, view, url.id, candidate_of(url, lane) if is_scored(url) else None, is_new, lean)
        for lane, view in enumerate(reading.topics)
    ]
