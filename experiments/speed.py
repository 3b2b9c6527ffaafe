"""Speed on loopback, start-up included: python experiments/speed.py DATA [--parts ...] [--crawlers ...] [--rounds N]

The crawlers take turns within each round, so that a noisy machine slows them alike. Each figure is a median of rounds.
"""

import argparse
import gzip
import re
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from focuscrawl.lab.experiment import read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.lab.server import LoopbackServer, Web
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import url_key
from focuscrawl.store.warc import Archive

HERE = Path(__file__).resolve().parent
ORIGIN = "http://schools.example"
SPORT = f"{ORIGIN}/wiki/Sport"
ARTICLE_PAGES, WHOLE_WEB, BUDGET = 1_500, 10_000, 1_000
PARTS = ("schools", "articles", "relevant", "start")
CRAWLERS = {
    "plain": "plain Scrapy spider",
    "crawlee": "Crawlee, no scoring",
    "cli": "focuscrawl crawl",
    "scrapy": "scrapy crawl focus",
    "python": "run_crawl",
    "no-index": "focuscrawl crawl --no-index",
}


class Run(NamedTuple):
    """`pages` are the URLs that were served, in order. `cpu` counts the crawler's children, and not the server."""

    pages: list[str]
    seconds: float
    cpu: float
    first_request: float


@cache
def schools(data: Path) -> Web:
    archive = Archive([data / "webs/schools"])
    pages = {url: archive.get(url) for url in archive.places}
    return lambda url: pages.get(url) or archive.get(url)


def articles(data: Path) -> Web:
    """Copies of the modern pages, with every link turned into one to another copy."""
    bodies = [gzip.decompress(path.read_bytes()) for path in sorted((data / "articles/html").glob("*.gz"))]
    href = re.compile(rb"""href\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*)|http-equiv""", re.I)
    pages = {}
    for number in range(ARTICLE_PAGES):
        body = href.sub(lambda old: b'href="/%d"' % (zlib.crc32(old[0]) % ARTICLE_PAGES), bodies[number % len(bodies)])
        url = f"{ORIGIN}/{number}"
        pages[url] = Response(url, 200, (("Content-Type", "text/html; charset=utf-8"),), body)
    return pages.get


def command(crawler: str, keywords: str, seeds: Sequence[str], budget: int) -> list[str]:
    """Python's arguments. Crawlee has no budget, so it is run only on whole webs."""
    # The copies of an article are duplicates, and are wanted here.
    options = {"out": "crawl", "delay": 0, "max_pages": budget, "same_site": True, "follow_traps": True}
    flags = [f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in options.items()]
    cli = ["-m", "focuscrawl", "crawl", keywords, *flags, *(f"--seed={seed}" for seed in seeds)]
    arguments = [f"-a{name}={value}" for name, value in (options | {"topic": keywords, "seed": seeds[0]}).items()]
    return {
        "plain": [str(HERE / "plain_spider.py"), keywords, str(budget), "pages.jsonl", *seeds],
        "crawlee": [str(HERE / "plain_crawlee.py"), "pages.jsonl", *seeds],
        "cli": cli,
        "scrapy": ["-m", "scrapy", "crawl", "focus", "-o", "pages.jsonl", *arguments],
        "python": ["-c", f"import focuscrawl; focuscrawl.run_crawl({keywords!r}, seed={seeds!r}, **{options!r})"],
        "no-index": [*cli, "--no-index"],
    }[crawler]


def run_python(arguments: list[str]) -> tuple[float, float, float]:
    """When it started and ended, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "scrapy.cfg").write_text("[settings]\ndefault = focuscrawl.settings\n")
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        ended = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
        end, after = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    if ended.returncode:
        sys.exit(f"python {' '.join(arguments)} failed:\n{ended.stderr}")
    return start, end, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def crawl(crawler: str, web: Web, keywords: str, seeds: Sequence[str], budget: int) -> Run:
    asked_at = []

    def timed(url: str) -> Response | None:
        asked_at.append(time.perf_counter())
        return web(url)

    with LoopbackServer(timed, ORIGIN) as server:
        local_seeds = [seed.replace(ORIGIN, server.url) for seed in seeds]
        start, end, cpu = run_python(command(crawler, keywords, local_seeds, budget))
    pages = [url for url, status in server.log if status == 200]
    if not pages:
        sys.exit(f"{CRAWLERS[crawler]} fetched no page.")
    return Run(pages, end - start, cpu, asked_at[0] - start)


def in_turns[T](crawlers: Sequence[str], rounds: int, measure: Callable[[str], T]) -> dict[str, list[T]]:
    results: dict[str, list[T]] = {crawler: [] for crawler in crawlers}
    for crawler in [*crawlers] * rounds:
        results[crawler].append(measure(crawler))
    return results


def table(title: str, headings: Iterable[str], rows: dict[str, list[str]]) -> None:
    print(f"\n{title:46}", *(f"{heading:>15}" for heading in headings))
    for name, cells in rows.items():
        print(f"  {CRAWLERS.get(name, name):44}", *(f"{cell:>15}" for cell in cells), flush=True)


def against_plain(rates: dict[str, float], crawler: str) -> str:
    return f"{rates[crawler] / rates['plain']:.2f}x" if rates.get("plain") else "-"


def whole_web(title: str, web: Web, keywords: str, seed: str, crawlers: Sequence[str], rounds: int) -> None:
    runs = in_turns(crawlers, rounds, lambda crawler: crawl(crawler, web, keywords, [seed], WHOLE_WEB))
    rates = {crawler: median(len(run.pages) / run.seconds for run in each) for crawler, each in runs.items()}
    rows = {
        crawler: [
            f"{median(len(run.pages) for run in each):,.0f}",
            f"{rates[crawler]:.0f}",
            f"{median(1000 * run.cpu / len(run.pages) for run in each):.1f}",
            against_plain(rates, crawler),
        ]
        for crawler, each in runs.items()
    }
    table(title, ["pages", "pages a second", "CPU ms a page", "against plain"], rows)


def relevant_pages(data: Path, names: Sequence[str], rounds: int) -> None:
    """One crawl for each topic, from its first list of seeds. A round's figures are those of all its crawls."""
    labels, topics = Labels(data / "webs/schools/subjects.tsv"), read_topics(data / "webs/schools/topics.toml")
    if unknown := set(names).difference(topics):
        sys.exit(f"Unknown topic {unknown.pop()!r}. Choose from {', '.join(topics)}.")
    chosen = [topics[name] for name in names or topics]

    def found_and_seconds(crawler: str) -> tuple[int, float]:
        found, seconds = 0, 0.0
        for topic in chosen:
            run = crawl(crawler, schools(data), str(topic.keywords), topic.seeds[0], BUDGET)
            found += len(labels.relevant(topic.subjects).intersection(map(url_key, run.pages[:BUDGET])))
            seconds += run.seconds
        return found, seconds

    results = in_turns(["plain", "cli"], rounds, found_and_seconds)
    rates = {crawler: median(found / seconds for found, seconds in each) for crawler, each in results.items()}
    rows = {
        crawler: [
            *(f"{median(column) / len(chosen):.1f}" for column in zip(*each, strict=True)),
            f"{rates[crawler]:.1f}",
            against_plain(rates, crawler),
        ]
        for crawler, each in results.items()
    }
    title = f"Relevant in {BUDGET:,} pages (topics: {len(chosen)})"
    table(title, ["pages a crawl", "seconds a crawl", "pages a second", "against plain"], rows)


def start_up(data: Path, keywords: str, rounds: int) -> None:
    helps = [run_python(["-m", "focuscrawl", "--help"]) for _ in range(rounds)]
    runs = in_turns(["plain", "cli"], rounds, lambda crawler: crawl(crawler, schools(data), keywords, [SPORT], 1))
    rows = {"focuscrawl --help": [f"{median(end - start for start, end, _ in helps):.2f}"]}
    for crawler, each in runs.items():
        rows[f"{CRAWLERS[crawler]}, to its first request"] = [f"{median(run.first_request for run in each):.2f}"]
    table("Start-up", ["seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--crawlers", nargs="+", choices=CRAWLERS, default=CRAWLERS, help="for schools and articles")
    parser.add_argument("--topics", nargs="+", default=(), help="for relevant (default: all in topics.toml)")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if given.rounds < 1:
        parser.error("--rounds must be 1 or more")
    data, crawlers = given.data.resolve(), list(dict.fromkeys(given.crawlers))
    keywords = str(data / "webs/schools/topics/sports.txt")
    if "crawlee" in crawlers and not find_spec("crawlee"):
        print("Crawlee is skipped, since it is not installed: pip install -e '.[bench]'")
        crawlers.remove("crawlee")
    if "schools" in given.parts:
        whole_web("All of schools", schools(data), keywords, SPORT, crawlers, given.rounds)
    if "articles" in given.parts:
        whole_web("Copies of articles", articles(data), keywords, f"{ORIGIN}/0", crawlers, given.rounds)
    if "relevant" in given.parts:
        relevant_pages(data, given.topics, given.rounds)
    if "start" in given.parts:
        start_up(data, keywords, given.rounds)


if __name__ == "__main__":
    main()
