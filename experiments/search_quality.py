"""How well search ranks, and what each step adds: python experiments/search_quality.py DATA [SCRATCH]

Two figures come from `schools`: how often a page's title finds it first, and the mean reciprocal rank of a page
that is sought by four words from one of its paragraphs. Feedback helps the one kind of query and harms the other.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

import networkx as nx
import numpy as np

import focuscrawl
from focuscrawl.lab.experiment import read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.pages.urls import url_key
from focuscrawl.search.ranking import Tuning
from focuscrawl.search.searcher import Searcher
from focuscrawl.search.wording import wording_for
from focuscrawl.store.warc import Archive
from focuscrawl.topics.vectors import DEFAULT, load_vectors

KNOWN_ITEMS = 400
VARIANTS = {
    "default": Tuning(),
    "without neighbours": Tuning(neighbours=0),
    "without feedback": Tuning(feedback_share=0),
    "without either": Tuning(neighbours=0, feedback_share=0),
}


def collection(data: Path, scratch: Path, name: str) -> Searcher:
    focuscrawl.index(scratch / name, data / "search" / name / "docs.jsonl")
    return Searcher(scratch / name)


def schools(data: Path, scratch: Path) -> Path:
    """Every page is a seed, so that those with no in-link are there too."""
    web, out = data / "webs/schools", scratch / "schools"
    focuscrawl.run_crawl(seed=list(Archive([web]).places), replay=web, out=out, same_site=True, max_pages=10_000)
    return out


def known_items(folder: Path, rng: Random) -> list[tuple[str, str]]:
    items = []
    for page in rng.sample(list(focuscrawl.read_pages(folder)), KNOWN_ITEMS):
        paragraphs = [
            [word for word in line.split() if wording_for("en").content(word)] for line in page.text.split("\n")
        ]
        if long_enough := [words for words in paragraphs if len(words) > 20]:
            items.append((" ".join(rng.sample(rng.choice(long_enough), 4)), page.url))
    return items


def reciprocal_rank(searcher: Searcher, items: list[tuple[str, str]], model: str = "default") -> float:
    rankings = (([name for name, _ in searcher.rank(query, limit=100, model=model)], url) for query, url in items)
    return statistics.mean(1 / (1 + names.index(url)) if url in names else 0 for names, url in rankings)


def mean_average_precision(searcher: Searcher, files: Path, model: str = "default") -> float:
    return float(
        focuscrawl.evaluate(searcher, files / "queries.tsv", files / "qrels.txt", model).means()["MAP"].iloc[0]
    )


class Reranked(Searcher):
    """The default ranking, with a further signal from 0 to 1 that multiplies the scores of the first 100 hits."""

    def __init__(self, folder: Path, signal: Callable[[str, list[str]], np.ndarray], weight: float) -> None:
        super().__init__(folder)
        self._signal, self._weight = signal, weight

    def rank(self, query: str, *, limit: int = 1_000, model: str = "default") -> list[tuple[str, float]]:
        ranking = super().rank(query, limit=limit)
        if not ranking:
            return []
        names, scores = zip(*ranking[:100], strict=True)
        raised = np.array(scores) * (1 + self._weight * self._signal(query, list(names)))
        return sorted(zip(names, raised, strict=True), key=lambda hit: -hit[1]) + ranking[100:]


def nearness(searcher: Searcher) -> Callable[[str, list[str]], np.ndarray]:
    """By word vectors, of the query and a page's opening."""
    vectors = load_vectors(DEFAULT, "en")
    assert vectors

    def signal(query: str, names: list[str]) -> np.ndarray:
        rows = vectors.embed([vectors.tokens(text) for text in (query, *map(searcher.text, names))])
        return np.asarray(np.maximum(0, rows[1:] @ rows[0]))

    return signal


def authority(folder: Path) -> Callable[[str, list[str]], np.ndarray]:
    """PageRank, as a share of the highest on a log scale."""
    focuscrawl.export(folder, folder.with_suffix(".graphml"))
    graph = nx.read_graphml(folder.with_suffix(".graphml"))
    ranks = {graph.nodes[node]["url"]: np.log1p(rank * len(graph)) for node, rank in nx.pagerank(graph).items()}
    highest = max(ranks.values())
    return lambda query, names: np.array([ranks[name] / highest for name in names])


def subject_precision(searcher: Searcher, data: Path) -> float:
    """Of the first 10 hits for a topic's name, the share that the editors filed under its subjects."""
    web = data / "webs/schools"
    topics = read_topics(web / "topics.toml") | read_topics(Path(__file__).parent / "data/schools-more-topics.toml")
    labels = Labels(web / "subjects.tsv")
    return statistics.mean(
        len({url_key(url) for url, _ in searcher.rank(name, limit=100)[:10]} & labels.relevant(topic.subjects)) / 10
        for name, topic in topics.items()
    )


def main(data: Path, scratch: Path) -> None:
    judged = {name: collection(data, scratch, name) for name in ("cranfield", "med")}
    folder = schools(data, scratch)
    site, items = Searcher(folder), known_items(folder, Random(0))
    print(f"{'':22}cranfield  med    known item")
    for name, tuning in (*VARIANTS.items(), ("bm25", Tuning())):
        model = "bm25" if name == "bm25" else "default"
        for searcher in (*judged.values(), site):
            searcher.tuning = tuning
        first, second = (mean_average_precision(each, data / "search" / key, model) for key, each in judged.items())
        print(f"{name:22}{first:<11.3f}{second:<7.3f}{reciprocal_rank(site, items, model):.3f}", flush=True)
    site.tuning = Tuning()
    print(f"Precision at 10 for subjects: {subject_precision(site, data):.3f}")
    by_links = authority(folder)
    for weight in (0.2, 1.0):
        near = [Reranked(scratch / name, nearness(each), weight) for name, each in judged.items()]
        first, second = (
            mean_average_precision(each, data / "search" / key) for key, each in zip(judged, near, strict=True)
        )
        print(f"Word vectors at {weight}: MAP {first:.3f} and {second:.3f}")
        linked = Reranked(folder, by_links, weight)
        known, subjects = reciprocal_rank(linked, items), subject_precision(linked, data)
        print(f"PageRank at {weight}: known item {known:.3f}, subjects {subjects:.3f}")
    pages = list(focuscrawl.read_pages(folder))
    firsts = [[hit.url for hit in site.search(page.title, limit=1).hits] == [page.url] for page in pages]
    print(f"A title finds its page first: {statistics.mean(firsts):.1%} of {len(pages):,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else temporary))
