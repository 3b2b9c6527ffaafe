"""From examples to a topic, queries and seeds."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import networkx as nx

from focuscrawl.errors import FocusError
from focuscrawl.exports.tables import as_cell
from focuscrawl.files import replacing
from focuscrawl.learn import widening
from focuscrawl.learn.examples import Example, Fetcher, read_examples
from focuscrawl.learn.keywords import Keyword, extract, without_boilerplate
from focuscrawl.learn.queries import as_query, dendrogram, longest, walk
from focuscrawl.learn.searxng import SearXNG
from focuscrawl.learn.widening import Seed
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.analyzer import analyzer_for
from focuscrawl.pages.languages import SNOWBALL, detect_language, stemmer_language
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.search.searcher import Searcher
from focuscrawl.topics.dictionary import Entry
from focuscrawl.topics.graph import build_graph
from focuscrawl.topics.graphml import check_graph_path, write_graph
from focuscrawl.topics.vectors import load_vectors, vector_source

TERMS, MAX_TERMS = 30, 300
RESULTS, MAX_RESULTS = 60, 1_000
CUT = 0.15


@dataclass(frozen=True, slots=True, kw_only=True)
class Learned:
    """`queries` were asked, or else are for the user to ask. `lost` counts the found URLs that gave no page."""

    graph: nx.Graph
    keywords: list[Keyword]
    queries: list[str]
    seeds: list[Seed]
    lost: dict[str, int] = field(default_factory=dict)

    def write(self, output: str | Path, cut: float = CUT) -> list[Path]:
        """The graph, and beside it the dictionary and any seeds. Seeds under the `cut` are written as comments."""
        path = Path(output).expanduser()
        check_graph_path(path)
        self.graph.graph["name"] = path.stem
        write_graph(self.graph, path)
        language = self.graph.graph["language"]
        terms = [
            "# A term and its weight on each line. Use this file as a TOPIC"
            + f" with --language {language}" * (language != "en")
            + "."
        ]
        written = [
            path,
            _write_beside(path, "terms", ".txt", terms + [f"{k.label}, {k.weight:g}" for k in self.keywords]),
        ]
        if self.seeds:
            lines = ["url\tsimilarity\tfound by\ttitle"]
            for seed in self.seeds:
                title = as_cell(seed.title.replace('"', "'"))
                is_kept = not seed.found_by or seed.similarity >= cut
                lines.append(f"{'' if is_kept else '# '}{seed.url}\t{seed.similarity}\t{seed.found_by}\t{title}")
            written.append(_write_beside(path, "seeds", ".tsv", lines))
        return written


def _write_beside(graph: Path, kind: str, suffix: str, lines: list[str]) -> Path:
    """These files are meant to be edited, so one that differs is never replaced."""
    data = "".join(f"{line}\n" for line in lines).encode()
    paths = (graph.with_name(f"{graph.stem}-{kind}{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
    path = next(path for path in paths if not path.exists() or (path.is_file() and path.read_bytes() == data))
    with replacing(path) as file:
        file.write(data)
    return path


def learn_topic(
    examples: Sequence[Example] | Example,
    against: Sequence[Example] | Example = (),
    *,
    terms: int = TERMS,
    language: str | None = None,
    vectors: str | None = None,
    widen: bool = False,
    folder: str | Path | None = None,
    searxng: str | None = None,
    results: int = RESULTS,
    delay: float = 1.0,
    allow_private: bool = False,
    on_step: Callable[[str], None] = lambda step: None,
) -> Learned:
    """Each example is a URL, a file or a folder. A crawl `folder` or a `searxng` address also means `widen`."""
    if not 1 <= terms <= MAX_TERMS or not 1 <= results <= MAX_RESULTS:
        raise FocusError(f"Give from 1 to {MAX_TERMS} terms, and from 1 to {MAX_RESULTS:,} results.")
    manners = {"delay": CrawlOptions.parse({"out": ".", "delay": delay}).delay, "allow_private": allow_private}
    language, source = language and stemmer_language(language), vector_source(vectors)
    known = Path(folder).expanduser() if folder else None
    index, engine = known and Searcher(known), SearXNG(searxng, float(delay)) if searxng else None
    with tempfile.TemporaryDirectory(prefix="focuscrawl-") as scratch:
        fetcher = Fetcher(Path(scratch), known, manners)
        on_step("Reading the examples")
        wanted, unwanted = (read_examples(_several(each), fetcher) for each in (examples, against))
        if not any(page.text or page.title for page in wanted):
            raise FocusError("The examples hold no text. Give pages, files or folders that are on the topic.")
        analyzer = analyzer_for(language or _language_of(wanted))
        texts = without_boilerplate([*wanted, *unwanted])
        own, word_vectors = texts[: len(wanted)], load_vectors(source, analyzer.language)
        keywords = extract(own, texts[len(wanted) :], analyzer, word_vectors, terms)
        graph = build_graph([Entry(each.label, each.weight) for each in keywords], keywords[0].label, analyzer.language)
        root = dendrogram([each for each in keywords if each.weight > 0], own, analyzer)
        learned = Learned(graph=graph, keywords=keywords, queries=[as_query(c.labels) for c in longest(root)], seeds=[])

        def ask(labels: list[str]) -> list[str] | None:
            every_word = " AND ".join(f'("{label}")' if " " in label else label for label in labels)
            hits = [hit.url for hit in index.search(every_word, limit=results // 3 + 1).hits] if index else []
            hits += engine.search_urls(as_query(labels)) if engine else []
            return None if engine and engine.has_failed and not index else hits

        likeness, found = widening.Likeness(own, analyzer), {}
        if index or engine:
            on_step("Searching")
            asked, found[widening.SEARCH] = walk(root, ask, results)
            learned = replace(learned, queries=asked)
        if engine:
            engine.warn_about_engine_errors()
        if known:
            found[widening.BACKLINK] = widening.backlinks(known, [page.url for page in wanted if page.url])
        if found or widen:
            on_step(f"Reading up to {results:,} pages that may be seeds")
            found[widening.LINK] = widening.forward_links(wanted, likeness)
        seeds, lost = widening.widen(wanted, found, likeness, fetcher, results)
        return replace(learned, seeds=seeds, lost=lost)


def _several(given: Sequence[Example] | Example) -> Sequence[Example]:
    return [given] if isinstance(given, str | Path | ParsedPage) else given


def _language_of(pages: Sequence[ParsedPage]) -> str:
    found = Counter(detect_language(page.text, page.declared_language or "en") for page in pages)
    return next((language for language, _ in found.most_common(1) if language in SNOWBALL), "en")
