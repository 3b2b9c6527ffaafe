"""Driving the core over WARC files. The same files and options always give the same crawl."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from focuscrawl.crawl import failures
from focuscrawl.crawl.starting import REJOIN_SECONDS, announce_wait, start_crawl
from focuscrawl.crawl.workers.worker import Worker
from focuscrawl.errors import FocusError, LostContactError
from focuscrawl.frontier.frontier import Fetch
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import MAX_BODY_BYTES, Response
from focuscrawl.parser_pool.pool import ParseFailure, ParserPool
from focuscrawl.parser_pool.process import prestart_worker
from focuscrawl.store.cancellation import stop_requested
from focuscrawl.store.records import CrawledPage
from focuscrawl.store.status import Phase
from focuscrawl.store.warc import Archive
from focuscrawl.topics.reading import Reading, create_analysis_pool

_IDLE_SECONDS = 0.05


class Replay:
    """Works in rounds: it takes as many requests as a live crawl would have in flight, then answers them all.

    It commits only between rounds, when nothing is in flight, so a resumed replay goes on in the same order.
    """

    def __init__(self, options: CrawlOptions, archive: Archive | None = None) -> None:
        prestart_worker("focuscrawl.topics.reading")
        self._archive = archive or Archive(options.replay)
        self._start = partial(start_crawl, options, time.time, self._archive)
        self.crawl = self._start()
        self.ending: Phase | None = None

    def rounds(self) -> Iterator[list[CrawledPage]]:
        """Each round's pages. The caller may stop between rounds, and must then close the crawl."""
        with create_analysis_pool(self.crawl.topics) as pool:
            yield from self._run_rounds(pool)

    def _run_rounds(self, pool: ParserPool[Reading]) -> Iterator[list[CrawledPage]]:
        while not self.ending:
            try:
                with self.crawl.folder.guard():
                    answers = self._next_round()
                    pages = list(self._process_responses(answers, pool))
                    self.crawl.commit_if_due(time.time())
            except LostContactError as error:
                self.ending = None
                self._rejoin(error)
                continue
            if not (answers or self.ending):  # It is paused, or waits for other workers.
                time.sleep(_IDLE_SECONDS)
            yield pages

    def _rejoin(self, cause: LostContactError) -> None:
        self.crawl.abandon()
        if not isinstance(self.crawl, Worker):
            raise cause
        announce_wait(cause)
        while not stop_requested.is_set():
            time.sleep(REJOIN_SECONDS)
            with suppress(LostContactError):
                self.crawl = self._start(again=True)
                return
        raise FocusError("Stopped while cut off from the database. Run it again to resume.")

    def _next_round(self) -> list[tuple[Fetch, Response]]:
        answers = []
        while fetch := self.crawl.next_fetch(time.time()):
            try:
                response = self._archive.get(fetch.address)
            except OSError:
                self.crawl.on_failure(fetch, failures.DAMAGED, time.time())
                continue
            if response is None or len(response.body) > MAX_BODY_BYTES:
                self.crawl.on_failure(fetch, failures.TOO_LARGE if response else failures.NOT_REPLAYED, time.time())
            else:
                answers.append((fetch, response))
        self.ending = self.crawl.ending(time.time())
        return answers

    def _process_responses(
        self, answers: list[tuple[Fetch, Response]], pool: ParserPool[Reading]
    ) -> Iterator[CrawledPage]:
        """Pass the responses to the crawl in request order, while `pool` parses the later ones."""
        results = pool.map(response for fetch, response in answers if _needs_parsing(fetch, response))
        for fetch, response in answers:
            result = next(results)[1] if _needs_parsing(fetch, response) else None
            reading = result.reason if isinstance(result, ParseFailure) else result
            if page := self.crawl.on_response(fetch, response, reading, time.time()):
                yield page


def _needs_parsing(fetch: Fetch, response: Response) -> bool:
    return fetch.url is not None and response.is_readable
