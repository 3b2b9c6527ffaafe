"""Learning from examples and from marks, on `schools`: python experiments/teaching.py DATA [PART...]

The parts are examples, marks and steering. Labels reach a crawl only as the answers that a user would give.
"""

import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from random import Random
from typing import Any

from joblib import Parallel, delayed
from msgspec.structs import replace

import focuscrawl
from focuscrawl.lab.experiment import LabelledTopic, read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.pages.urls import url_key
from focuscrawl.store.warc import Archive

MARKS = 30

web = Path(sys.argv[1]).resolve() / "webs/schools"
own_topics = read_topics(web / "topics.toml")
more_topics = read_topics(Path(__file__).parent / "data/schools-more-topics.toml")
labels = Labels(web / "subjects.tsv")


def learned(topics: dict[str, LabelledTopic], scratch: Path, vectors: str | None = None) -> dict[str, LabelledTopic]:
    """Each topic as learned from the pages of its first seed list, saved as files."""
    archive, found = Archive([web]), {}
    for name, topic in topics.items():
        home = Path(tempfile.mkdtemp(dir=scratch))
        for number, url in enumerate(topic.seeds[0]):
            (home / f"{number}.html").write_bytes(archive.get(url).body)  # type: ignore[union-attr]
        [graph, *_] = focuscrawl.learn_topic(home, vectors=vectors).write(home / f"{name}.graphml")
        found[name] = replace(topic, keywords=str(graph))
    return found


def harvest(topics: dict[str, LabelledTopic], **keys: Any) -> float:
    first_seeds = {name: replace(topic, seeds=topic.seeds[:1]) for name, topic in topics.items()}
    table = focuscrawl.compare(web, strategies=["adaptive"], topic=first_seeds, **keys).harvest()
    return float(table["adaptive"][list(topics)].mean())


def examples(scratch: Path) -> None:
    plain = {"vectors": "none"}
    for name, topics, keys in (
        ("8 topics, over HTTP", own_topics, {"transport": "http"}),
        ("8 topics, without word vectors", own_topics, {"options": plain}),
        ("30 more", more_topics, {}),
    ):
        vectors = "none" if "options" in keys else None
        ours, listed = harvest(learned(topics, scratch, vectors), **keys), harvest(topics, **keys)
        print(f"{name}: learned {ours:.3f}, keyword list {listed:.3f} ({ours / listed:.0%})", flush=True)


def crawl(topic: LabelledTopic, out: Path, pages: int) -> None:
    given = {"keywords": topic.keywords} if isinstance(topic.keywords, list) else {"topic": [topic.keywords]}
    focuscrawl.run_crawl(**given, seed=topic.seeds[0], replay=web, out=out, max_pages=pages, no_index=True)


def answer(out: Path, relevant: Collection[str], rng: Random | None = None) -> None:
    """The pages that it asks about, or with `rng` any."""
    review = focuscrawl.Review(out)
    urls = [page.url for page in focuscrawl.read_pages(out, everything=True) if not page.note]
    drawn = rng.sample(urls, MARKS) if rng else []
    for _ in range(MARKS):
        url = drawn.pop() if rng else review.questions(1)[0].url
        review.mark(url, url_key(url) in relevant)


def f1(out: Path, relevant: Collection[str]) -> float:
    verdicts = [(page.relevant, url_key(page.url) in relevant) for page in focuscrawl.read_pages(out, everything=True)]
    return 2 * verdicts.count((True, True)) / sum(map(sum, verdicts))


def f1_by_marks(topic: LabelledTopic, pages: int | None) -> list[float]:
    relevant = labels.relevant(topic.subjects)
    with tempfile.TemporaryDirectory() as folder:
        crawl(topic, out := Path(folder, "crawl"), pages or topic.budget)
        figures = [f1(out, relevant)]
        for rng in (Random(0), None):
            answer(copy := shutil.copytree(out, Path(folder, str(len(figures)))), relevant, rng)
            figures.append(f1(copy, relevant))
    return figures


def harvest_by_marks(topic: LabelledTopic) -> list[float]:
    relevant, figures = labels.relevant(topic.subjects), []
    for is_marked in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            crawl(topic, out := Path(folder), max(MARKS + 10, topic.budget // 2))
            if is_marked:
                answer(out, relevant)
            crawl(topic, out, topic.budget)
            pages = focuscrawl.read_pages(out, everything=True)
            figures.append(statistics.mean(url_key(page.url) in relevant for page in pages))
    return figures


def means(work: Callable[..., list[float]], topics: dict[str, LabelledTopic], *more: Any) -> str:
    rows = Parallel(-1)(delayed(work)(topic, *more) for topic in topics.values())
    return "  ".join(f"{statistics.mean(column):.3f}" for column in zip(*rows, strict=True))


def marks(scratch: Path) -> None:
    print(f"Mean F1 of `relevant` with no marks, {MARKS} at random and {MARKS} asked for")
    for name, topics in (("8 lists", own_topics), ("8 learned", learned(own_topics, scratch))):
        for pages in (None, 500):
            print(f"{name}, {pages or 'budget'} pages: {means(f1_by_marks, topics, pages)}", flush=True)
    larger = {name: topic for name, topic in more_topics.items() if topic.budget >= 3 * MARKS}
    print(f"{len(larger)} more lists, budget pages: {means(f1_by_marks, larger, None)}", flush=True)


def steering(scratch: Path) -> None:
    print(f"Harvest with no marks, and with {MARKS} at half the budget")
    for name, topics in (("8 lists", own_topics), ("8 learned", learned(own_topics, scratch))):
        print(f"{name}: {means(harvest_by_marks, topics)}", flush=True)


parts = {part.__name__: part for part in (examples, marks, steering)}
with tempfile.TemporaryDirectory() as temporary:
    for wanted in sys.argv[2:] or parts:
        parts[wanted](Path(temporary))
