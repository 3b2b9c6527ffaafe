"""Keeping a collection fresh: one cycle of visits, or one after another."""

import time
import warnings
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from focuscrawl.api import CutShortError, crawl_to_end, logger
from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.fetch.process import OnProgress, run_in_child
from focuscrawl.options import NONE, CrawlOptions, CycleOptions
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import Phase, Status
from focuscrawl.values import duration


def refresh(
    folder: str | Path,
    *,
    every: str | float | None = None,
    on_cycle: Callable[[Status], None] = lambda status: None,
    on_progress: OnProgress = lambda progress: None,
    **options: Any,
) -> Status:
    """Takes the options of `focuscrawl refresh`. With `every` it returns only when a cycle is told to stop."""
    return refresh_to_end(cycle_options(folder, options), every, on_cycle, on_progress)


def cycle_options(folder: str | Path, given: dict[str, Any]) -> CycleOptions:
    """Each cycle restores the omitted options anew, so it sees what a crawl between two cycles has changed."""
    with Folder(folder, db=given.get("db")) as store:
        store.crawl_settings()  # Raises if the directory holds no crawl.
    return CycleOptions.parse(given | {"out": folder, "max_pages": NONE})


def refresh_to_end(
    options: CycleOptions,
    every: str | float | None,
    on_cycle: Callable[[Status], None],
    on_progress: OnProgress,
    live: Callable[[CrawlOptions, OnProgress], None] = run_in_child,
    print_line: Callable[[str], None] = logger.info,
) -> Status:
    """The folder is free between cycles. After the first, a cycle that fails is reported, and the next one comes."""
    try:
        period = None if every is None else duration(every)
    except ValueError as expected:
        raise FocusError(f"every cannot be {every!r}. Give {expected}.") from None
    for number in count():
        started = time.monotonic()
        try:
            ended = crawl_to_end(options, on_progress, live=run_in_child if period else live, print_line=print_line)
        except FocusError as error:
            if not (period and (number or isinstance(error, CutShortError))):
                raise
            warnings.warn(f"The cycle of {time.strftime('%Y-%m-%d %H:%M:%S')} failed. {error}", FocusWarning, 2)
        else:
            on_cycle(ended)
            if ended.state is Phase.INTERRUPTED:
                raise KeyboardInterrupt
            if not period or ended.state is Phase.STOPPED:
                break
        time.sleep(max(0.0, started + (period or 0) - time.monotonic()))
    return ended
