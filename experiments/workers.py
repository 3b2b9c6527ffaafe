"""Workers on PostgreSQL: python experiments/workers.py DATA [speed] [harvest] [faults] [costs]

It starts a server of its own. The workers reach each web through a proxy on loopback.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any, NamedTuple

import psycopg
from endless_web import KEYWORDS, EndlessWeb
from local_postgres import LocalPostgres

import focuscrawl
from focuscrawl.lab.experiment import read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.lab.server import LoopbackServer, Web
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import split, url_key
from focuscrawl.store.warc import Archive

HOSTS, LATENCY = 200, 0.2


class Team(NamedTuple):
    workers: list[subprocess.Popen[bytes]]
    out: str
    db: str
    asked: list[tuple[float, str]]

    def stored(self) -> list[str]:
        assert {worker.wait() for worker in self.workers} == {0}, "a worker failed"
        focuscrawl.attach(self.out, self.db)
        return [page.url for page in focuscrawl.read_pages(self.out, everything=True)]


@contextmanager
def crawling(size: int, web: Web, latency: float, *arguments: object) -> Iterator[Team]:
    asked = []

    def logged(url: str) -> Response | None:
        asked.append((time.monotonic(), url))
        return web(url)

    with LoopbackServer(logged, pause=lambda url: latency) as server, tempfile.TemporaryDirectory() as out:
        db = postgres.new_database()
        command = [sys.executable, "-m", "focuscrawl", "crawl", "--out", out, "--db", db, "--proxy", server.url]
        workers = [subprocess.Popen([*command, *map(str, arguments)], stderr=subprocess.DEVNULL) for _ in range(size)]
        try:
            yield Team(workers, out, db, asked)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def on_generated_web(size: int, pages: int, *more: object) -> Any:
    web = EndlessWeb(HOSTS, 10**6)
    return crawling(size, web.get, LATENCY, "--keywords", KEYWORDS, "--seed", web.url(0), "--max-pages", pages, *more)


def speed() -> None:
    rates: dict[int, tuple[float, float]] = {}
    for size in (1, 4):
        start = time.monotonic()
        with on_generated_web(size, 1_500 * size, "--concurrency", 4) as team:
            pages, end = len(team.stored()), time.monotonic()
            rates[size] = pages / (team.asked[-1][0] - team.asked[0][0]), pages / (end - start)
        print(f"{size} worker(s): {rates[size][0]:.1f} pages a second, or {rates[size][1]:.1f} from start to exit")
    print(f"{rates[4][0] / rates[1][0]:.2f} and {rates[4][1] / rates[1][1]:.2f} times", flush=True)


def harvest() -> None:
    web = data / "webs/webkb"
    archive, labels, shares = Archive([web]), Labels(web / "subjects.tsv"), defaultdict(list)
    for topic in read_topics(web / "topics.toml").values():
        for seeds, size in ((seeds, size) for seeds in topic.seeds for size in (1, 4)):
            options = topic.keywords, "--delay=0", f"--max-pages={topic.budget}", *(f"--seed={url}" for url in seeds)
            with crawling(size, archive.get, 0, *options) as team:
                found = labels.relevant(topic.subjects).intersection(map(url_key, team.stored()))
            shares[size].append(round(len(found) / topic.budget, 3))
    for size, each in shares.items():
        print(f"Harvest of {size} worker(s) on webkb: {mean(each):.3f} {each}", flush=True)


def faults() -> None:
    budget, rng = 3_000, Random(0)
    with on_generated_web(4, budget, "--concurrency", 4, "--lease", 6) as team:

        def after(requests: int, act: Callable[[], object]) -> None:
            goal = len(team.asked) + requests + rng.randrange(20)
            while len(team.asked) < goal:
                time.sleep(0.001)
            act()

        after(500, team.workers.pop().kill)
        after(300, lambda: team.workers[0].send_signal(signal.SIGSTOP))
        time.sleep(10)
        team.workers[0].send_signal(signal.SIGCONT)
        after(400, postgres.stop)
        time.sleep(8)
        postgres.start()
        stored = team.stored()
    times = defaultdict(list)
    for moment, url in team.asked:
        times[split(url)[1]].append(moment)
    shortest = min(later - earlier for each in times.values() for earlier, later in pairwise(each))
    served = [url for _, url in team.asked if not url.endswith("robots.txt")]
    print(f"Budget {budget:,}: {len(stored):,} stored, {len(set(stored)):,} distinct, {len(served):,} served.")
    print(f"The shortest gap on a host: {shortest - LATENCY:.3f} s, with a delay of 1.", flush=True)


def costs() -> None:
    """The pages of `schools`, spread over many hosts."""
    archive = Archive([data / "webs/schools"])

    def web(url: str) -> Response | None:
        page = archive.get("http://schools.example" + split(url)[2])
        moved = page and re.sub(rb'href="(/wiki/[^"]*)', spread, page.body)
        return page and Response(url, 200, page.headers, moved or b"")

    def spread(link: re.Match[bytes]) -> bytes:
        return b'href="http://h%d.example%s' % (zlib.crc32(link[1]) % HOSTS, link[1])

    topic, pages = data / "webs/schools/topics/sports.txt", 4_000
    options = topic, "--delay=0", f"--max-pages={pages}", "--seed=http://h0.example/wiki/Sport"
    held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted"
    before, locked = os.times(), 0.0
    with crawling(1, web, 0, *options) as team, psycopg.connect(team.db, autocommit=True) as db:
        last = time.monotonic()
        while team.workers[0].poll() is None:
            time.sleep(0.01)
            locked += one(db, held) * (time.monotonic() - last)
            last = time.monotonic()
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        warc = sum(path.stat().st_size for path in Path(team.out, "warc").iterdir())
        db.execute("VACUUM FULL")
        sizes = {
            name: one(db, f"SELECT pg_total_relation_size('{name}')") for name in ("pages", "gists", "marks", "urls")
        }
        url_size = sizes.pop("urls") / one(db, "SELECT count(*) FROM urls")
    print(f"A page: {1000 * cpu / pages:.1f} ms of a worker's CPU, {1000 * locked / pages:.1f} ms of the write lock,")
    print(
        f"{warc / pages / 1000:.1f} kB of WARC, {sum(sizes.values()) / pages / 1000:.1f} kB of SQL.",
        f"A URL: {url_size:.0f} bytes.",
    )


def one(db: psycopg.Connection[Any], query: str) -> int:
    return int(db.execute(query.encode()).fetchall()[0][0])


data = Path(sys.argv[1]).resolve()
with LocalPostgres() as postgres:
    for part in (speed, harvest, faults, costs):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()
