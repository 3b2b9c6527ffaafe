"""The core that a run's options call for."""

import time
import warnings
from collections.abc import Callable
from typing import Any

from focuscrawl.crawl.core import Crawl
from focuscrawl.crawl.opening import BindCredentials, open_crawl
from focuscrawl.crawl.workers.worker import Worker
from focuscrawl.errors import FocusNote, LostContactError
from focuscrawl.options import CrawlOptions, CycleOptions
from focuscrawl.store.warc import Archive

REJOIN_SECONDS = 1.0


def start_crawl(
    options: CrawlOptions,
    clock: Callable[[], float],
    archive: Archive | None = None,
    bind_credentials: BindCredentials | None = None,
    **manner: Any,
) -> Crawl:
    opened = open_crawl(options, archive, bind_credentials, is_rejoining=manner.get("again", False))
    options = opened.options
    if isinstance(options, CycleOptions):
        from focuscrawl.crawl.revisits.cycle import Cycle  # SciPy would slow the start of every crawl.

        return Cycle(opened, options, clock(), **manner)
    return (Worker if opened.folder.is_shared else Crawl)(opened, options, clock(), **manner)


def announce_wait(cause: LostContactError) -> None:
    reason = str(cause).partition(". ")[0].rstrip(".")
    warnings.warn(f"{time.strftime('%H:%M:%S')} {reason}. It joins again as soon as it can.", FocusNote, stacklevel=2)
