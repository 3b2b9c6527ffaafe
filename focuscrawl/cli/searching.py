"""The commands that search a folder, and that say what its search covers."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import focuscrawl
from focuscrawl.cli.folders import AsJson, CrawlFolder
from focuscrawl.cli.terminal import inert, progress_display, show, show_json, show_table, tell
from focuscrawl.errors import FocusError

if TYPE_CHECKING:
    from focuscrawl.search.searcher import Hit, Results

FieldName = Annotated[str, typer.Argument(metavar="NAME")]

field_app = typer.Typer(help="Declare fields to search, count and export.", no_args_is_help=True, rich_markup_mode=None)

_USUAL_COUNTS = ("site", "topic")
_USUAL_VALUES, _EXAMPLES = 5, 3


@contextmanager
def _indexing_display() -> Iterator[Callable[[int, int], None]]:
    """Most searches index nothing, and need not wait for a progress bar's imports."""
    with ExitStack() as stack:
        displays: list[Callable[[str, int, int, str], None]] = []

        def advance(done: int, total: int) -> None:
            if not displays:
                displays.append(stack.enter_context(progress_display()))
            displays[0]("Indexing" if total else "Reading", done, total, "")

        yield advance


def search(
    folder: CrawlFolder,
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words, with any operators.")] = None,
    as_json: AsJson = False,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Hits: 10, or 1000 with --queries.")] = None,
    page: Annotated[int, typer.Option(min=1, metavar="N", help="Which page of hits.")] = 1,
    model: Annotated[str, typer.Option(metavar="NAME", help="default, bm25, tfidf, boolean or fuzzy.")] = "default",
    count: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Count the hits by this field instead. Repeatable.")
    ] = None,
    like: Annotated[list[str] | None, typer.Option(metavar="URL", help="Want more like this hit. Repeatable.")] = None,
    unlike: Annotated[list[str] | None, typer.Option(metavar="URL", help="Want fewer like this. Repeatable.")] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plain-language queries with ids. Writes a TREC run.")
    ] = None,
) -> None:
    """Search the pages of a folder."""
    if mistyped := next((each for each in query or () if each.startswith("--") and each[2:].isidentifier()), None):
        raise FocusError(f"There is no option {mistyped}. See 'focuscrawl search --help'.")
    if queries and (query or as_json or count or like or unlike or page > 1):
        raise FocusError("--queries writes a TREC run, and takes only --limit and --model. Leave out the rest.")
    with _indexing_display() as advance:
        searcher = focuscrawl.Searcher(folder, advance)
    if queries:
        from focuscrawl.search.runs import read_queries, run_lines

        lines = run_lines(searcher, read_queries(queries), 1_000 if limit is None else limit, model)
        sys.stdout.writelines(f"{line}\n" for line in lines)
        return
    limit = 0 if count else 10 if limit is None else limit
    counted = count or (() if as_json else _USUAL_COUNTS)
    feedback = {"like": like or (), "unlike": unlike or ()}
    offset = (page - 1) * limit
    results = searcher.search(" ".join(query or ()), limit=limit, offset=offset, model=model, count=counted, **feedback)
    if count:
        _show_counts(results, as_json)
    for number, hit in enumerate(results.hits, offset + 1):
        show_json(hit) if as_json else _show_hit(number, hit)
    if not (as_json and results.hits):
        _tell_totals(results, offset, page, with_counts=not count)
    if results.suggestion:
        tell(f"Did you mean: {results.suggestion}")


def _show_hit(number: int, hit: Hit) -> None:
    before, after = ("\x1b[1m", "\x1b[0m") if sys.stdout.isatty() else ("**", "**")
    passage = inert(hit.snippet)
    for start, end in reversed(hit.highlights):
        passage = f"{passage[:start]}{before}{passage[start:end]}{after}{passage[end:]}"
    show(f"{number}. {hit.title or hit.url}")
    show(f"   {hit.url}")
    print(f"   {passage}")
    if values := [f"{name}: {_in_words(value)}" for name, value in hit.fields.items() if value not in (None, [])]:
        show(f"   {'; '.join(values)}")
    show()


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return f"{value:.15g}" if isinstance(value, float) else str(value)[:80]


def _show_counts(results: Results, as_json: bool) -> None:
    for field, counts in results.counts.items():
        if as_json:
            for value, hits in counts.items():
                show_json({"field": field, "value": value, "count": hits})
        else:
            show_table([("Hits", field), *((f"{hits:,}", value) for value, hits in counts.items())])
            show()


def _tell_totals(results: Results, offset: int, page: int, *, with_counts: bool) -> None:
    last = offset + len(results.hits)
    if results.hits:
        more = f" For more, add --page {page + 1}." * (last < results.total)
        tell(f"Hits {offset + 1:,} to {last:,} of {results.total:,}.{more}")
    else:
        past_the_end = f" There is no page {page}." * bool(offset)
        tell(f"Hits in all: {results.total:,}.{past_the_end}" if results.total else "No hits.")
    for field, counts in results.counts.items():
        if with_counts and len(counts) > 1:
            commonest = [f"{value} {hits:,}" for value, hits in list(counts.items())[:_USUAL_VALUES]]
            tell(f"By {field}: {', '.join(commonest)}{', ...' * (len(counts) > _USUAL_VALUES)}")


def index(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A crawl folder, or with a PATH a new folder.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="HTML, text, PDF, JSONL or WARC files, or folders.")
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Remove an added document, or all from a path. Repeatable.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="NAME", help="The language to stem words in.")] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the index anew from the folder.")] = False,
) -> None:
    """Add local documents, and update the index."""
    with _indexing_display() as advance:
        done = focuscrawl.index(
            folder, paths or (), remove=remove or (), language=language, rebuild=rebuild, on_progress=advance
        )
    if paths or remove:
        tell(f"{done.added:,} added, {done.changed:,} changed, {done.unchanged:,} unchanged, {done.removed:,} removed.")
    total = focuscrawl.Searcher(folder).search("*", limit=0).total
    tell(f"Indexed pages and documents: {total:,}. Search with: focuscrawl search {shlex.quote(str(folder))} QUERY")


@field_app.command()
def add(
    folder: CrawlFolder,
    name: FieldName,
    css: Annotated[str | None, typer.Option(metavar="SELECTOR", help="The text of these elements.")] = None,
    meta: Annotated[str | None, typer.Option(metavar="NAME", help="A meta tag, or a JSONL record's key.")] = None,
    regex: Annotated[str | None, typer.Option(metavar="PATTERN", help="A match in the text, or its group.")] = None,
    kind: Annotated[str, typer.Option("--type", metavar="TYPE", help="text, keyword, number or date.")] = "text",
    attribute: Annotated[str, typer.Option(metavar="NAME", help="With --css: this attribute, not the text.")] = "",
    many: Annotated[bool, typer.Option("--many", help="Keep every value on a page, not only the first.")] = False,
) -> None:
    """Declare a field, and fill it from the stored pages."""
    sources = {"css": css, "meta": meta, "regex": regex, "attribute": attribute}
    with _indexing_display() as advance:
        field = focuscrawl.add_field(folder, name, **sources, type=kind, many=many, on_progress=advance)
    searcher = focuscrawl.Searcher(folder)
    filled, total = searcher.search(f"{field.name}:*", limit=_EXAMPLES), searcher.search("*", limit=0).total
    examples = "; ".join(_in_words(hit.fields[field.name]) for hit in filled.hits)
    ending = f", such as: {examples}" if examples else f". Check the --{field.source} and the --type."
    tell(f"{field.name} has a value on {filled.total:,} of {total:,} pages{ending}")


@field_app.command("list")
def list_fields(folder: CrawlFolder, as_json: AsJson = False) -> None:
    """Show the declared fields."""
    declared = focuscrawl.fields(folder)
    if as_json:
        for field in declared:
            show_json(field)
    elif declared:
        rows = [
            (each.name, f"{each.kind}{', many' * each.many}", each.source, each.pattern, each.attribute)
            for each in declared
        ]
        show_table([("Field", "Type", "Source", "Pattern", "Attribute"), *rows])
    else:
        tell("There are no fields. Declare one with 'focuscrawl field add'.")


@field_app.command()
def remove(folder: CrawlFolder, name: FieldName) -> None:
    """Remove a field. The pages stay as they are."""
    with _indexing_display() as advance:
        focuscrawl.remove_field(folder, name, on_progress=advance)
