"""The commands by which the user teaches a crawl: examples, marks and the workbench."""

import os
import shlex
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import focuscrawl
from focuscrawl.cli.folders import AsJson, CrawlFolder
from focuscrawl.cli.graphs import Output
from focuscrawl.cli.terminal import show, show_json, tell
from focuscrawl.errors import FocusError, choices

if TYPE_CHECKING:
    from focuscrawl.learn.learning import Learned
    from focuscrawl.learn.review import Review

AllowPrivate = Annotated[bool, typer.Option("--allow-private", help="Follow links to private addresses.")]

_ANSWERS = {"yes": True, "y": True, "no": False, "n": False, "clear": None}
_SEEDS_SHOWN, _TERMS_SHOWN = 40, 15


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _answer(question: str) -> str | None:
    """None at the end of input."""
    print(question, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.strip().lower() if line else None


def learn(
    examples: Annotated[list[str], typer.Argument(metavar="EXAMPLE...", help="URLs, files or folders on the topic.")],
    output: Output,
    against: Annotated[
        list[str] | None, typer.Option("--not", metavar="EXAMPLE", help="A counter-example. Repeatable.")
    ] = None,
    terms: Annotated[int, typer.Option(metavar="N", help="How many keywords to learn.")] = 30,
    language: Annotated[str | None, typer.Option(metavar="NAME", help="Default: that of the examples.")] = None,
    vectors: Annotated[str | None, typer.Option(metavar="DIR", help="Word vectors, as for crawl.")] = None,
    widen: Annotated[bool, typer.Option("--widen", help="Fetch the examples' links, to find more seeds.")] = False,
    folder: Annotated[Path | None, typer.Option(metavar="DIR", help="Widen by this crawl folder too.")] = None,
    searxng: Annotated[str | None, typer.Option(metavar="URL", help="Widen by this search engine too.")] = None,
    results: Annotated[int, typer.Option(metavar="N", help="How many found pages to consider.")] = 60,
    cut: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="X", help="The least similarity of a seed.")
    ] = None,
    delay: Annotated[float, typer.Option(metavar="SECONDS", help="The gap between requests to one host.")] = 1.0,
    allow_private: AllowPrivate = False,
) -> None:
    """Learn a topic, and seeds for it, from example pages."""
    from focuscrawl.learn.learning import CUT
    from focuscrawl.topics.graphml import check_graph_path

    check_graph_path(output)
    learned = focuscrawl.learn_topic(
        examples,
        against or (),
        terms=terms,
        language=language,
        vectors=vectors,
        widen=widen,
        folder=folder,
        searxng=searxng,
        results=results,
        delay=delay,
        allow_private=allow_private,
        on_step=lambda step: tell(f"{step}..."),
    )
    tell(f"Keywords: {', '.join(each.label for each in learned.keywords[:_TERMS_SHOWN])}")
    if folder or searxng:
        tell(f"Asked {len(learned.queries)} queries, from: {learned.queries[0]}")
    else:
        tell("Queries for a search engine. If one finds too little, drop its last words:")
        for query in learned.queries:
            show(query)
        sys.stdout.flush()
    if learned.lost:
        tell(f"Found, but of no use: {'; '.join(f'{times} {reason}' for reason, times in learned.lost.items())}.")
    if output.exists():
        tell(f"Replacing {output}.")
    written = learned.write(output, _chosen_cut(learned, CUT if cut is None else cut, may_ask=cut is None))
    tell(f"Wrote {', '.join(map(str, written))}.")
    seeds = f"--seeds {shlex.quote(str(written[2]))}" if learned.seeds else "--seed URL"
    tell(f"Crawl with: focuscrawl crawl {shlex.quote(str(output))} {seeds} --out DIR")


def _chosen_cut(learned: Learned, cut: float, *, may_ask: bool) -> float:
    found = [seed for seed in learned.seeds if seed.found_by]
    for seed in found[:_SEEDS_SHOWN]:
        tell(f"  {seed.similarity:.2f}  {seed.found_by:8}  {seed.url}  {seed.title[:50]}")
    while found and may_ask and _can_ask():
        typed = (_answer(f"Keep those with a similarity of at least [{cut:g}]: ") or str(cut)).replace(",", ".")
        if typed.replace(".", "", 1).isdecimal() and float(typed) <= 1:
            cut = float(typed)
            break
    if found:
        tell(f"{sum(seed.similarity >= cut for seed in found)} of {len(found)} found pages reach the cut of {cut:g}.")
    return cut


def review(
    folder: CrawlFolder,
    count: Annotated[int, typer.Option(min=1, max=1_000, metavar="N", help="How many pages to ask about.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Say yes or no to the pages that it is least sure of."""
    marks = focuscrawl.Review(folder)
    if as_json or not _can_ask():
        for page in marks.questions(count):
            show_json(page) if as_json else show(f"{page.relevance:.2f}  {page.url}  {page.title}")
        tell("Answer with: focuscrawl mark DIR URL yes|no")
        return
    before = focuscrawl.status(folder).relevant
    try:
        _ask(marks, count)
    finally:
        marks.settle()
    tell(f"Relevant pages: {before:,} before, and {focuscrawl.status(folder).relevant:,} now.")


def _ask(marks: Review, count: int) -> None:
    skipped: set[str] = set()
    given = 0
    while given < count and (questions := marks.questions(1, skipped)):
        [page] = questions
        for line in ("", page.title, page.url, *textwrap.wrap(page.lead, 100, max_lines=5)):
            tell(line)
        answer = _answer(f"[{given + 1} of {count}] Relevant? y(es), n(o), s(kip), u(ndo), q(uit): ")
        if answer in (None, "q", "quit"):
            return
        if answer in ("y", "yes", "n", "no"):
            marks.mark(page.url, _ANSWERS[answer])
            given += 1
        elif answer in ("u", "undo") and given:
            tell(f"Undid the last change to the mark on {marks.undo()}")
            given -= 1
        elif answer in ("s", "skip"):
            skipped.add(page.url)


def mark(
    folder: CrawlFolder,
    url: Annotated[str | None, typer.Argument(metavar="URL")] = None,
    answer: Annotated[str | None, typer.Argument(metavar="yes|no|clear")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest mark.")] = False,
    threshold: Annotated[float | None, typer.Option(metavar="X", help="The relevance from which pages count.")] = None,
    as_json: AsJson = False,
) -> None:
    """Mark a page as relevant or not. Alone, list the marks."""
    marks = focuscrawl.Review(folder)
    if url and (answer or "").lower() not in _ANSWERS:
        raise FocusError(f"Say after the URL whether it is relevant. {choices(answer or '', ('yes', 'no', 'clear'))}")
    if sum((bool(url), undo, threshold is not None)) > 1:
        raise FocusError("That is more than one change. Give a URL and its answer, --undo or --threshold.")
    if url and answer:
        marks.mark(url, _ANSWERS[answer.lower()])
    elif undo:
        tell(f"Undid the last change to the mark on {marks.undo()}")
    elif threshold is not None:
        marks.set_threshold(threshold)
    else:
        for page in marks.marks():
            show_json(page) if as_json else show(f"{'yes' if page.mark else 'no ':3}  {page.url}  {page.title}")
    now = focuscrawl.status(folder)
    tell(f"{now.relevant:,} of {now.pages:,} pages are relevant.")


def serve(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A crawl folder, or a new one.")],
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, metavar="N", help="Default: 8730, or any free.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Only the search page, with no token.")] = False,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="With --public: where to listen.")] = "127.0.0.1",
    name: Annotated[
        list[str] | None, typer.Option("--name", metavar="HOST", help="With --public: a name that visitors use.")
    ] = None,
    included: Annotated[
        list[str] | None,
        typer.Option(
            "--include",
            metavar="KIND",
            help="With --public: also publish pages that are authenticated (fetched with your cookie or header), "
            "private (by Cache-Control), added (by index), or all. Repeatable.",
        ),
    ] = None,
    allow_private: AllowPrivate = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Start, watch, review and search a crawl in the browser."""
    from focuscrawl.web.server import run_server

    def announce(link: str) -> None:
        tell(f"{'The search page' if public else 'The workbench'} is at this link. Ctrl-C closes it.")
        print(link, flush=True)
        if _can_ask() and not (public or no_browser):
            import webbrowser

            # A browser in the terminal would take it over.
            if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
                webbrowser.open(link)

    run_server(
        folder,
        announce,
        port=port,
        public=public,
        host=host,
        names=name or (),
        allow_private=allow_private,
        included=included or (),
    )
