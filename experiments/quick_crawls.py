"""Crawls for fitting and timing: the real steering and queue, with each page read once and nothing on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from focuscrawl.crawl.exclusion import PageExclusion
from focuscrawl.crawl.leaning import Leaning
from focuscrawl.crawl.linking import Linking, candidate_of
from focuscrawl.crawl.steering import Steering
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.scope import Limits, Scope
from focuscrawl.frontier.slow_start import slots
from focuscrawl.lab.experiment import read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.pages.urls import url_key
from focuscrawl.parsing.page import ParsedPage, parse_page
from focuscrawl.store.records import State, Url
from focuscrawl.store.warc import Archive
from focuscrawl.strategies.base import Candidate, Strategy, Visit
from focuscrawl.topics.loading import keyword_graph
from focuscrawl.topics.reading import Reading, read_page
from focuscrawl.topics.topic import Topic

CONCURRENCY = 16


@dataclass(frozen=True)
class Case:
    """A topic with one of its seed lists."""

    web: str
    name: str
    archive: Archive
    topic: Topic
    relevant: frozenset[str]
    budget: int
    seeds: list[str]
    readings: dict[str, Reading] = field(repr=False)

    def reading(self, key: str) -> Reading | None:
        if key not in self.readings and (page := page_of(self.archive, key)):
            self.readings[key] = read_page(page, [self.topic])
        return self.readings.get(key)

    def visit(self, key: str) -> Visit | None:
        reading = self.reading(key)
        return Visit(1, reading, reading.topics[0]) if reading else None


@cache
def page_of(archive: Archive, key: str) -> ParsedPage | None:
    response = archive.get(key)
    return (
        parse_page(key, response.body, response.header("content-type")) if response and response.is_readable else None
    )


def labelled_cases(web: Path, topics_file: Path) -> Iterator[Case]:
    archive, labels = Archive([web]), Labels(web / "subjects.tsv")
    for name, each in read_topics(topics_file).items():
        words = "\n".join(each.keywords) if isinstance(each.keywords, list) else Path(each.keywords).read_text("utf-8")
        topic, relevant = Topic(keyword_graph(words)), labels.relevant(each.subjects)
        readings: dict[str, Reading] = {}
        for seeds in each.seeds:
            yield Case(web.name, name, archive, topic, relevant, each.budget, seeds, readings)


class _NoLedger:
    """What an empty folder would answer."""

    def __getattr__(self, name: str) -> Any:
        return self if name == "db" else lambda *_: count(1) if name == "new_ids" else name == "is_empty" or ()


class QuickCrawl:
    def __init__(self, case: Case, strategy: Strategy) -> None:
        ledger: Any = _NoLedger()
        scope = Scope(Limits())
        self._case, self._queue = case, UrlQueue(ledger)
        leaning = Leaning(ledger, case.topic.analyzer)
        self._steering = Steering(
            ledger,
            self._queue,
            Linking(self._queue, scope, [strategy], leaning),
            [strategy],
            leaning,
            session_size=-(-case.budget // 10),
            languages=(),
            pages=0,
        )
        self._fetched: list[str] = []

    def rounds(self) -> Iterator[None]:
        case = self._case
        self._steering.linking.add_seeds(case.seeds)
        batch = list(filter(None, self._queue.look_up(list(map(url_key, case.seeds)))))
        while batch:
            for url in batch:
                self._queue.take(url)
            for url in batch:
                if reading := case.reading(url.key):
                    self._queue.finish(url, State.FETCHED)
                    self._steering.add_page(url, reading, PageExclusion())
                    self._fetched.append(url.key)
            yield
            pages = len(self._fetched)
            batch = self.queued(min(CONCURRENCY, slots(pages), case.budget - pages))

    def harvest(self) -> float:
        for _ in self.rounds():
            pass
        return len(self._case.relevant.intersection(self._fetched)) / self._case.budget

    def queued(self, count: int) -> list[Url]:
        """The best queued URLs that the web has. The others are dropped at no cost, as in replay."""
        found: list[Url] = []
        while len(found) < count and (leaders := self._queue.leaders(count - len(found))):
            for url in leaders:
                self._queue.take(url)
            found += [url for url in leaders if url.key in self._case.archive.places]
        for url in found:
            self._queue.put(url, url.lane, url.score)
        return found

    def candidates(self, urls: Sequence[Url]) -> list[Candidate]:
        return [candidate_of(url, 0) for url in urls]

    def news_behind(self, key: str) -> int:
        """How many relevant pages that the crawl has not heard of a page links to."""
        page = page_of(self._case.archive, key)
        keys = list(self._case.relevant.intersection(url_key(link.url) for link in page.links)) if page else []
        return self._queue.look_up(keys).count(None)
