"""Running a live crawl to its end: in this process, or in a child, since Twisted's reactor runs only once."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import convert, json

from focuscrawl.errors import FocusError, FocusNote, FocusWarning, forwarded_warnings
from focuscrawl.options import CrawlOptions, parse_options
from focuscrawl.store.address import known_url
from focuscrawl.store.status import Progress

type OnProgress = Callable[[Progress], None]

_PROGRESS_SECONDS = 0.2
_IDLE_MIDDLEWARES = (
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware",
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware",
)


def run_here(options: CrawlOptions, on_progress: OnProgress) -> None:
    """Possible once in a process. Scrapy handles Ctrl-C."""
    from scrapy import signals
    from scrapy.crawler import AsyncCrawlerProcess

    settings = {
        "SPIDER_MODULES": ["focuscrawl.spiders"],
        # Each failed request is counted in the folder, and the summary names the commonest reasons.
        "LOG_LEVEL": "ERROR",
        "LOG_LEVELS": {"focus": "CRITICAL"},  # The caller reports how the crawl ended.
        "LOG_VERSIONS": [],
        # Nothing here has any use for these, and each costs time on every request.
        "SPIDER_MIDDLEWARES_BASE": {},
        "EXTENSIONS_BASE": {},
        "DOWNLOADER_STATS": False,
        "DOWNLOADER_MIDDLEWARES": dict.fromkeys(_IDLE_MIDDLEWARES),
    }
    show_warning = warnings.showwarning
    process = AsyncCrawlerProcess(settings)
    warnings.showwarning = show_warning  # Scrapy has just sent warnings to its log, which is off.
    crawler = process.create_crawler("focus")

    def report() -> None:
        spider: Any = crawler.spider
        on_progress(spider.driver.crawl.progress())
        asyncio.get_running_loop().call_later(_PROGRESS_SECONDS, report)

    crawler.signals.connect(report, signals.engine_started)
    crawling = process.crawl(crawler, **options.to_arguments())
    # Modules and graphs live as long as the crawl, so the collector need not look at them again and again.
    crawler.signals.connect(_freeze_objects, signals.engine_started)
    process.start()
    _freeze_objects()  # The process is about to end, and its last collections would free nothing worth the time.
    if crawling.done():
        crawling.result()
    spider: Any = crawler.spider
    if spider.driver.error:
        raise spider.driver.error
    on_progress(spider.driver.crawl.progress())


def _freeze_objects() -> None:
    gc.freeze()
    gc.set_threshold(50_000)


def run_in_child(options: CrawlOptions, on_progress: OnProgress) -> None:
    """The child ends when its standard input closes, as it does when this process dies."""
    options = replace(options, db=options.db or known_url(Path(options.out).expanduser()))
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        assert child.stdin and child.stdout
        child.stdin.write(json.encode([options.to_arguments(), list(map(str, sys.path))]) + b"\n")
        child.stdin.flush()
        try:
            for line in child.stdout:
                match json.decode(line):
                    case {"progress": values}:
                        on_progress(convert(values, Progress))
                    case {"warning": message, "is_note": is_note}:
                        warnings.warn(message, FocusNote if is_note else FocusWarning, stacklevel=3)
                    case {"error": message}:
                        raise FocusError(message)
        except KeyboardInterrupt:
            child.send_signal(signal.SIGTERM)
            child.stdout.read()
            raise
        if child.wait():
            raise FocusError(f"The crawl's process ended with status {child.returncode}. Run it again to resume.")


def _child() -> None:
    def send(**message: object) -> None:
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.encode(message) + b"\n")

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    given, parent_path = json.decode(sys.stdin.buffer.readline())
    options = parse_options(given)
    sys.path += [entry for entry in parent_path if entry not in sys.path]  # For a strategy of the caller's own.
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        with forwarded_warnings(lambda message, is_note: send(warning=message, is_note=is_note)):
            run_here(options, lambda progress: send(progress=progress))
    except FocusError as error:
        send(error=str(error))


if __name__ == "__main__":
    _child()
