"""Running a crawl to its end, live or replayed."""

import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from focuscrawl.crawl.replay import Replay
from focuscrawl.crawl.stored_options import describe_options, load_options
from focuscrawl.crawl.summary import has_failed, outlook
from focuscrawl.errors import FocusError
from focuscrawl.fetch.process import OnProgress, run_in_child
from focuscrawl.fetch.stopping import on_stop_request
from focuscrawl.options import CrawlOptions
from focuscrawl.store.cancellation import stop_requested
from focuscrawl.store.status import Phase, Progress, Status, final_status
from focuscrawl.store.warc import Archive

logger = logging.getLogger(__name__)


class CutShortError(FocusError):
    """A run began, and was stopped by the network or the disk."""


def run_crawl(*topic: Any, on_progress: OnProgress = lambda progress: None, **options: Any) -> Status:
    """Start or resume a crawl. It takes the options of `focuscrawl crawl`, with underscores for hyphens.

    Raises FocusError for bad input, and if no seed could be fetched.
    """
    ended = crawl_to_end(CrawlOptions.parse({"topic": topic} | options), on_progress)
    if ended.state is Phase.INTERRUPTED:
        raise KeyboardInterrupt
    return ended


def crawl_to_end(
    options: CrawlOptions,
    on_progress: OnProgress = lambda progress: None,
    *,
    live: Callable[[CrawlOptions, OnProgress], None] = run_in_child,
    archive: Archive | None = None,
    print_line: Callable[[str], None] = logger.info,
) -> Status:
    """`archive` saves reading the replayed files again. `print_line` gets the options in force once the run starts."""
    options = load_options(options)
    latest: deque[Progress] = deque(maxlen=1)

    def report(progress: Progress) -> None:
        if not latest:
            for line in describe_options(options):
                print_line(line)
        latest.append(progress)
        on_progress(progress)

    if options.replay:
        _replay(Replay(options, archive), report)
    else:
        live(options, report)
    ended = final_status(options.out, latest[0] if latest else None)
    if has_failed(ended):
        raise CutShortError(outlook(ended))
    return ended


def _replay(replay: Replay, on_progress: OnProgress) -> None:
    try:
        with on_stop_request(stop_requested.set):  # A replay stops between rounds.
            for _ in replay.rounds():
                on_progress(replay.crawl.progress())
                if stop_requested.is_set():
                    break
            replay.crawl.close(replay.ending or Phase.INTERRUPTED, time.time())
    finally:
        try:
            replay.crawl.abandon()
        finally:
            stop_requested.clear()
    on_progress(replay.crawl.progress())
