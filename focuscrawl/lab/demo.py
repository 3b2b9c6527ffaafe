"""The demo: filters against best-first, through Scrapy, on a generated web served on loopback."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import pandas as pd

from focuscrawl.api import run_crawl
from focuscrawl.errors import FocusError
from focuscrawl.exports.tables import write_jsonl
from focuscrawl.files import replacing
from focuscrawl.lab.generated import KEYWORDS, TOPIC, generate_web
from focuscrawl.lab.metrics import fetched_pages, session_rows
from focuscrawl.lab.results import Results
from focuscrawl.lab.server import LoopbackServer
from focuscrawl.store.reading import read_pages
from focuscrawl.store.status import Progress

STRATEGIES = ("filters", "best-first")
WEB_PAGES = 1_500
BUDGET = 200


def run_demo(out: Path, on_progress: Callable[[str, Progress], None]) -> Results:
    """Leaves a crawl folder for each strategy, the relevant pages that `filters` found, and the plots."""
    if out.exists() and (not out.is_dir() or (any(out.iterdir()) and not (out / STRATEGIES[0]).is_dir())):
        raise FocusError(f"{out} holds something other than a demo. Give a new or empty folder with --out.")
    web = generate_web(WEB_PAGES, rng=Random(0))
    tables = []
    with LoopbackServer(web.get) as server:
        for strategy in STRATEGIES:
            options = {
                "keywords": KEYWORDS,
                "seed": web.seeds,
                "max_pages": BUDGET,
                "delay": 0,
                "proxy": server.url,
            }
            run_crawl(out=out / strategy, strategy=strategy, on_progress=partial(on_progress, strategy), **options)
            tables.append(
                session_rows(
                    fetched_pages(out / strategy),
                    web.relevant,
                    web="generated",
                    topic=TOPIC,
                    trial=1,
                    strategy=strategy,
                )
            )
    with replacing(out / "pages.jsonl") as file:
        write_jsonl((page.as_dict() for page in read_pages(out / STRATEGIES[0])), file)
    basis = "A generated web, with relevance by its generator's labels. It says nothing about the real web."
    results = Results(pd.concat(tables, ignore_index=True), basis, STRATEGIES[-1])
    results.write(out)
    return results
