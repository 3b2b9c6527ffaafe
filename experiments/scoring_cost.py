"""CPU time of `adaptive` for each page, by the length of the queue: python experiments/scoring_cost.py DATA

It counts all that the strategy does, and the queue's work in finding the URLs to review. The queue is on disk, as
in a crawl, and is filled with made-up URLs whose scores lie among those of the real ones.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from random import Random
from typing import Any

import focuscrawl
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.strategies.adaptive import Adaptive

FIRST_PAGES, TIMED_PAGES = 1_000, 1_000
web = Path(sys.argv[1]) / "webs/schools"
spent = 0.0


def timed(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any) -> Any:
        global spent
        start = time.thread_time()
        result = method(*arguments)
        spent += time.thread_time() - start
        return result

    return call


for name in ("observe", "weigh", "score", "reasons", "end_session", "save"):
    setattr(Adaptive, name, timed(getattr(Adaptive, name)))
UrlQueue.leaders = timed(UrlQueue.leaders)  # type: ignore[method-assign]


def milliseconds_a_page(out: str, until: int, pages: int) -> float:
    global spent
    spent = 0.0
    seed = "http://schools.example/wiki/Sport"
    focuscrawl.run_crawl(web / "topics/sports.txt", seed=seed, replay=web, out=out, max_pages=until)
    return 1000 * spent / pages


def pad_queue(out: str, size: int) -> None:
    rng = Random(0)
    with Folder(out, Access.WRITE) as folder:
        queue = UrlQueue(Ledger(folder))
        [model] = queue.leaders(1)
        for number in range(size):
            url = queue.create(address := f"http://h{rng.randrange(size // 50)}.example/{number}", address)
            url.depth, url.in_links, url.totals, url.peaks, url.best = 1, 1, model.peaks, model.peaks, model.best[:1]
            queue.put(url, 0, rng.random() * 0.01)
            if number % 10_000 == 0:
                queue.save()
        queue.save()
        folder.db.commit()


with tempfile.TemporaryDirectory() as folder:
    milliseconds_a_page(f"{folder}/imports", 30, 30)
    print(f"The first 150 pages of a crawl: {milliseconds_a_page(f'{folder}/short', 150, 150):.2f} ms a page")
    for size in (10_000, 1_000_000):
        first = milliseconds_a_page(out := f"{folder}/{size}", FIRST_PAGES, FIRST_PAGES)
        pad_queue(out, size)
        later = milliseconds_a_page(out, FIRST_PAGES + TIMED_PAGES, TIMED_PAGES)
        print(
            f"The first {FIRST_PAGES:,}: {first:.2f}. The next, with {size:,} more URLs queued: {later:.2f}", flush=True
        )
