"""The commands about topics: building, showing and merging graphs, and judging documents."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from focuscrawl.cli.folders import AsJson, CrawlFolder
from focuscrawl.cli.terminal import listed, show, show_json, show_table, tell

app = typer.Typer(help="Build, show, save and merge master graphs.", rich_markup_mode=None)

TopicSource = Annotated[str, typer.Argument(metavar="TOPIC", help="A built-in name, a dictionary or a .graphml file.")]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE.graphml", help="Where to write the graph.")]
Language = Annotated[str | None, typer.Option(metavar="NAME", help="The language of a dictionary (English).")]
Corpus = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Documents to learn from. Repeatable.")]

_NEIGHBOURS_SHOWN = 40


def _check_output(output: Path) -> None:
    from focuscrawl.topics.graphml import check_graph_path

    check_graph_path(output)


def _size(graph: Any) -> str:
    return f"{len(graph):,} terms, {graph.number_of_edges():,} edges"


def _write(graph: Any, output: Path) -> None:
    from focuscrawl.topics.graphml import write_graph

    write_graph(graph, output)
    tell(f"Wrote {output}: {_size(graph)}.")


@app.command()
def build(
    output: Output,
    dictionaries: Annotated[
        list[str] | None, typer.Argument(metavar="DICTIONARY", help="Lists, CSV, TSV or xlsx.")
    ] = None,
    keywords: Annotated[str | None, typer.Option(metavar="TEXT", help="Terms given directly.")] = None,
    corpus: Corpus = None,
    new_terms: Annotated[int, typer.Option(min=0, max=5_000, metavar="N", help="The most that the corpus adds.")] = 200,
    language: Language = None,
) -> None:
    """Turn dictionaries into a master graph, and enrich it from documents."""
    from focuscrawl.topics.loading import combined_graph

    _check_output(output)
    graph = combined_graph(dictionaries or [], keywords, output.stem, language)
    if corpus:
        from focuscrawl.store.documents import read_documents
        from focuscrawl.topics.corpus import enrich

        graph = enrich(graph, (each.page for each in read_documents(corpus)), new_terms)
    _write(graph, output)


@app.command("show")
def show_graph(
    topic: TopicSource,
    term: Annotated[str | None, typer.Option("--term", "--ego", help="Show this term's ego graph.")] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Draw a picture: .png, .svg or .pdf.")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Terms listed for each partition.")] = 8,
    language: Language = None,
) -> None:
    """List a topic's partitions and top terms, or one term's neighbours."""
    from focuscrawl.topics.graph import find_term, partitions, ranked_terms
    from focuscrawl.topics.loading import load_graph

    graph = load_graph(topic, language)
    node = None if term is None else find_term(graph, term)
    if output:
        from focuscrawl.topics.drawing import draw_ego, draw_topic

        draw_topic(graph, output) if node is None else draw_ego(graph, node, output)
        tell(f"Wrote {output}.")
    if node is None:
        origins = ", ".join(
            f"{count:,} from {origin}" for origin, count in Counter(dict(graph.nodes(data="origin")).values()).items()
        )
        show(f"{graph.name}: {_size(graph)}, language {graph.graph['language']}. Terms: {origins}.")
        rows = [
            (
                name,
                len(terms),
                ", ".join("-" * (graph.nodes[each]["weight"] < 0) + graph.nodes[each]["label"] for each in terms[:top]),
            )
            for name, terms in partitions(graph).items()
        ]
        show_table([("Partition", "Terms", "Top terms"), *rows])
        return
    show(f"{graph.nodes[node]['label']} has {graph.degree(node):,} neighbours.")
    shown = [graph.nodes[each] for each in (node, *ranked_terms(graph, graph[node])[:_NEIGHBOURS_SHOWN])]
    show_table(
        [
            ("Term", "Weight", "Partition", "Origin"),
            *([data[key] for key in ("label", "weight", "partition", "origin")] for data in shown),
        ]
    )


@app.command()
def save(
    folder: CrawlFolder,
    output: Output,
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="Which, if the crawl has several.")] = None,
) -> None:
    """Save the graph that a crawl has grown, to edit it or to use it for the next."""
    from focuscrawl.curate.grown import grown_graph

    _check_output(output)
    _write(grown_graph(folder, topic), output)


@app.command()
def merge(
    topics: Annotated[list[str], typer.Argument(metavar="TOPIC...", help="Two or more topics.")],
    output: Output,
    corpus: Corpus = None,
    language: Language = None,
) -> None:
    """Join topics into one cross-domain graph."""
    from focuscrawl.store.documents import read_documents
    from focuscrawl.topics.loading import load_topics
    from focuscrawl.topics.merge import merge_graphs

    _check_output(output)
    documents = (each.page for each in read_documents(corpus or ()))
    _write(merge_graphs(load_topics(topics, None, language), output.stem, documents), output)


def score(
    topic: TopicSource,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="HTML, text, JSONL or WARC files, or folders.")
    ],
    as_json: AsJson = False,
    language: Language = None,
) -> None:
    """Judge documents as a crawl would, and show why."""
    from focuscrawl.parser_pool.process import prestart_worker

    prestart_worker("focuscrawl.parsing.isolated")

    from focuscrawl.store.documents import read_documents
    from focuscrawl.topics.loading import load_topic
    from focuscrawl.topics.reading import strongest_terms

    loaded = load_topic(topic, language)
    for source, page, *_ in read_documents(files):
        judgement = loaded.judge(page.title, page.text)
        terms = strongest_terms(judgement, loaded)
        if as_json:
            show_json(
                {
                    "source": source,
                    "relevance": judgement.relevance,
                    "relevant": judgement.relevant,
                    "terms": terms,
                }
            )
        else:
            verdict = "relevant" if judgement.relevant else "not relevant"
            show(f"{judgement.relevance:.2f}  {verdict:12}  {source}  {listed(terms)}".rstrip())
