"""A million generated pages through the core: python experiments/scale.py FOLDER [PAGES]

It is a replayed crawl with everything on, in one process. The folder is kept, and takes about 10 GB.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from endless_web import KEYWORDS, EndlessWeb

import focuscrawl
from focuscrawl.api import crawl_to_end
from focuscrawl.options import CrawlOptions
from focuscrawl.store.status import Progress

out, total = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
web: Any = EndlessWeb(hosts=total // 50, size=2**40)
web.places = ()


def crawl(pages: int, on_progress: Any) -> focuscrawl.Status:
    options = {"keywords": KEYWORDS, "seed": web.url(0), "out": out, "replay": "generated", "max_pages": pages}
    return crawl_to_end(CrawlOptions.parse(options), on_progress, archive=web)


def report_tenths(progress: Progress) -> None:
    if progress.pages >= len(marks) * total // 10:
        marks.append((progress.pages, time.perf_counter(), time.process_time()))
        pages, seconds, cpu = (later - earlier for earlier, later in zip(*marks[-2:], strict=True))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(f"{progress.pages:>9,} pages: {pages / seconds:.0f} a second, {1000 * cpu / pages:.2f} ms, {peak:.0f} MB")
        sys.stdout.flush()


def command(*arguments: str) -> None:
    """Its own peak: a child's `ru_maxrss` starts from that of its parent."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([sys.executable, "-m", "focuscrawl", *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.01)
    assert not process.returncode
    print(f"{' '.join(arguments).replace(out, 'DIR')}: {time.perf_counter() - start:.2f} s, {peak / 1000:.0f} MB")


marks = [(0, time.perf_counter(), time.process_time())]
ended = crawl(total, report_tenths)
print(f"{sum(ended.urls.values()):,} URLs are known.")
start = time.perf_counter()
crawl(total + 16, lambda progress: None)
print(f"Resuming, for 16 more pages: {time.perf_counter() - start:.2f} s")
command("status", out)
command("explain", out, focuscrawl.overview(out).latest[0].url)
for kind in ("jsonl", "parquet"):
    command("export", out, "--all", "--format", kind, "-o", os.devnull)
