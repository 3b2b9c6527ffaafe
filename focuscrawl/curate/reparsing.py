"""Parse the stored responses again, and replace the content, exclusions and links that were derived from them."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from focuscrawl.crawl.deduplication import DuplicateDetector
from focuscrawl.crawl.exclusion import UNREADABLE, PageExclusion
from focuscrawl.crawl.intake import content_of
from focuscrawl.crawl.revisits.comparison import is_row_current
from focuscrawl.crawl.soft_errors import SoftErrorDetector
from focuscrawl.crawl.steering import Steering
from focuscrawl.errors import FocusWarning
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.pages.response import Response
from focuscrawl.parser_pool.pool import ParseFailure, ParserPool
from focuscrawl.parsing.page import create_text_page
from focuscrawl.store.fingerprints import FingerprintIndex
from focuscrawl.store.folder import Folder
from focuscrawl.store.histories import Histories
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.reclassification import count_redundant_pages, recount_host_pages, reset_trap_statistics
from focuscrawl.store.records import GONE, State, Url
from focuscrawl.store.stored_responses import RemoteWarcError, WarcUnavailableError
from focuscrawl.store.verdicts import revise_pages
from focuscrawl.topics.reading import Reading, create_analysis_pool, read_page
from focuscrawl.topics.topic import Topic

_BATCH_SIZE = 200
_LOST_RESPONSE = Response("http://localhost/", 200)


class Reparser:
    """`steering` must have observed no page. `now` becomes the `changed_at` of each page that changes."""

    def __init__(self, store: Folder, queue: UrlQueue, steering: Steering, topics: Sequence[Topic], now: float) -> None:
        self._store, self._queue, self._steering, self._topics, self._now = store, queue, steering, topics, now
        self._ledger, self._histories, index = Ledger(store), Histories(store), FingerprintIndex(store)
        self._duplicates, self._soft_errors = DuplicateDetector(store, index), SoftErrorDetector(store, index)
        self._failures: list[str] = []

    def reparse_responses(self, on_progress: Callable[[int, int], None]) -> None:
        """Process the pages in fetch order, and then the sitemaps and feeds. Nothing is committed."""
        redundant_counts, page_count = count_redundant_pages(self._store), self._ledger.page_count()
        self._duplicates.clear()
        with create_analysis_pool(self._topics) as pool:
            while batch := self._ledger.pages_after(self._steering.pages, _BATCH_SIZE):
                rows = []
                for row, response, result in self._analyze_rows(batch, pool):
                    rows.append(self._process_page(self._load_url(row.url_id), response, result))
                    on_progress(row.id, page_count)
                self._save_pages(rows)
            for row, _, result in self._analyze_rows(self._ledger.listings(), pool):
                url = self._load_url(row.url_id)
                if isinstance(result, ParseFailure):
                    self._failures.append(f"{url.url} ({result.reason})")
                elif result:
                    self._steering.add_listing(url, result, reweigh=True)
                    self._queue.save()
        recount_host_pages(self._store)
        # Pages that were wrongly excluded may have made a trap of their URL pattern.
        if host_ids := redundant_counts - count_redundant_pages(self._store):
            reset_trap_statistics(self._store, host_ids)
            self._ledger.reopen([State.TRAP])
        if self._failures:
            message = f"{len(self._failures):,} stored response(s) could not be parsed and keep their stored content"
            warnings.warn(f"{message}, such as {self._failures[0]}.", FocusWarning, stacklevel=2)

    def _analyze_rows(
        self, rows: Iterable[Any], pool: ParserPool[Reading]
    ) -> Iterator[tuple[Any, Response, Reading | ParseFailure | None]]:
        """Yield each row of `pages` or `listings` with its response and analysis, which is None for a lost record."""
        for (row, response), result in pool.map(
            ((row, self._load_response(row)) for row in rows), lambda item: item[1]
        ):
            yield row, response, None if response is _LOST_RESPONSE else result

    def _load_response(self, row: Any) -> Response:
        try:
            return self._store.response(row.warc_file, row.warc_offset)
        except RemoteWarcError:
            raise
        except WarcUnavailableError:
            return _LOST_RESPONSE

    def _process_page(self, url: Url, response: Response, result: Reading | ParseFailure | None) -> dict[str, Any]:
        """Return the columns of the page's row that are to be written."""
        stored = self._histories.load_page(url.id)
        exclusion = PageExclusion.from_note(stored.note, stored.duplicate_of)
        row: dict[str, Any] = {"of": url.id}
        if not isinstance(result, Reading):
            if result and not stored.note.startswith(UNREADABLE):
                self._failures.append(f"{url.url} ({result.reason})")
            reading = read_page(create_text_page(url.url, stored.title, stored.text), self._topics)
            if not stored.note:  # Its duplicates must still find it.
                exclusion, signature, _ = self._duplicates.classify_page(url, reading)
                row |= {"duplicate_of": exclusion.duplicate_of, "sketches": signature}
            return row | self._steering.add_page(url, reading, exclusion, reweigh=True) | {"links": stored.links}
        if stored.note == GONE:
            return row | self._steering.add_page(url, result, exclusion, reweigh=True)
        reading = self._soft_errors.check_reading(url, response, result)
        exclusion, signature, _ = self._duplicates.classify_page(url, reading)
        columns = self._steering.add_page(url, reading, exclusion, reweigh=True)
        columns |= {"duplicate_of": exclusion.duplicate_of, "sketches": signature}
        if not is_row_current(stored, reading):
            columns |= content_of(reading) | {"changed_at": self._now}
        elif (columns["note"], exclusion.duplicate_of) != (stored.note, stored.duplicate_of):
            columns["changed_at"] = self._now
        return row | columns

    def _save_pages(self, rows: list[dict[str, Any]]) -> None:
        revise_pages(self._store, rows, self._now)
        self._queue.save()
        self._steering.save()
        self._duplicates.save(self._now)
        self._soft_errors.save(self._now)

    def _load_url(self, url_id: int) -> Url:
        """Return the record with the in-links that are not saved yet."""
        [url] = self._queue.look_up([self._queue.stored(url_id).key])
        assert url
        return url
