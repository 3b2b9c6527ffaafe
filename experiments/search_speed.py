"""Query times on 200,000 pages: python experiments/search_speed.py DATA [SCRATCH]

Each page is a title and two stretches of text from `schools`, of about 4,000 characters in all. Each query is timed
once, so that no cache has seen it.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import focuscrawl
from focuscrawl.search.runs import read_queries
from focuscrawl.store.documents import read_documents

PAGES = 200_000
QUERIES_A_KIND = 200


def write_pages(articles: list[tuple[str, str]], path: Path, rng: Random) -> None:
    def stretch(text: str, size: float) -> str:
        start = text.find(" ", rng.randrange(max(1, len(text) - int(size)))) + 1
        return text[start : start + int(size)].rpartition(" ")[0]

    with path.open("w", encoding="utf-8") as file:
        for number in range(PAGES):
            (title, text), (_, other) = rng.sample(articles, 2)
            size = rng.lognormvariate(8.1, 0.7)
            record = {
                "url": f"https://site{int(rng.paretovariate(0.5)) % 2_000}.example/{number}",
                "title": f"{title}: {stretch(text, 30)}",
                "text": f"{stretch(text, 0.8 * size)}\n{stretch(other, 0.2 * size)}",
                "date": f"{rng.randint(2000, 2026)}-{rng.randint(1, 12)}-{rng.randint(1, 28)}",
            }
            file.write(json.dumps(record) + "\n")


def queries(data: Path, articles: list[tuple[str, str]], rng: Random) -> dict[str, list[str]]:
    def words(count: int) -> list[str]:
        """As they stand in a text, stop words and all."""
        text = [word for word in rng.choice(articles)[1].split() if word.isalpha() and word.islower()] or ["empty"]
        start = rng.randrange(max(1, len(text) - count))
        return (text * count)[start : start + count]

    forms = ('"{} {}" {}', "{} AND {} -{}", "{}* {} {}", "{}~1 {} {}", "{} {} {} date:2010..2015", "title:{} {} {}")
    questions = list(read_queries(data / "search/cranfield/queries.tsv").values())
    return {
        "titles": [title for title, _ in rng.sample(articles, QUERIES_A_KIND)],
        "1 to 5 words of text": [" ".join(words(rng.randint(1, 5))) for _ in range(QUERIES_A_KIND)],
        "operators": [rng.choice(forms).format(*words(3)) for _ in range(QUERIES_A_KIND)],
        "long questions": [f"{question}?" for question in rng.sample(questions, QUERIES_A_KIND)],
    }


def report(name: str, seconds: list[float]) -> None:
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=100, method="inclusive")[-1]
    print(f"{name:24}median {median * 1e3:5.1f} ms   99th percentile {slow * 1e3:5.1f} ms", flush=True)


def main(data: Path, scratch: Path) -> None:
    articles = [(each.page.title, each.page.text) for each in read_documents(sorted(data.glob("webs/schools/*.gz")))]
    folder, rng = scratch / "large", Random(0)
    if not folder.exists():
        write_pages(articles, scratch / "pages.jsonl", Random(1))
        start = time.perf_counter()
        focuscrawl.index(folder, scratch / "pages.jsonl")
        print(f"Adding and indexing took {time.perf_counter() - start:.0f} s")
    searcher, everything = focuscrawl.Searcher(folder), []
    searcher.search("warm~1 up")
    kinds = queries(data, articles, rng)
    for kind, asked in kinds.items():
        seconds = []
        for query in asked:
            start = time.perf_counter()
            searcher.search(query)
            seconds.append(time.perf_counter() - start)
        report(kind, seconds)
        everything += seconds
    report("all", everything)
    whole = []
    for query in (query for asked in kinds.values() for query in asked[:5]):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "focuscrawl", "search", folder, query], check=True, capture_output=True)
        whole.append(time.perf_counter() - start)
    report("the command", whole)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else temporary))
