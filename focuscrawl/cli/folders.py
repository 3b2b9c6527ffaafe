"""The commands that read a crawl folder. It may be in the middle of a crawl."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import focuscrawl
from focuscrawl.cli.terminal import listed, show, show_json, show_table

if TYPE_CHECKING:
    from focuscrawl.curate.explain import Explanation

CrawlFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A crawl folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON.")]

_SESSIONS_SHOWN = 10
_STEPS_AT_EACH_END = 10


def status(folder: CrawlFolder, as_json: AsJson = False) -> None:
    """Show how a crawl stands."""
    from focuscrawl.crawl.summary import cycle_outcome, describe_truncations, freshness, headline, outlook

    found = focuscrawl.status(folder)
    if as_json:
        show_json(found)
        return
    show(headline(found))
    show(outlook(found))
    for line in filter(None, (freshness(found), found.last_cycle and cycle_outcome(found))):
        show(line)
    show()
    urls = ", ".join(f"{count:,} {state}" for state, count in found.urls.items())
    show_table(
        [
            ("Topic", ", ".join(found.topics)),
            ("Strategy", found.strategy),
            ("Word vectors", ", then ".join(found.vectors)),
            ("Requests", f"{found.requests:,}"),
            ("URLs", urls),
            *(("Worker", place) for place in found.workers),
        ]
    )
    if found.problems:
        show()
        show_table([("URLs", "Not fetched"), *((f"{count:,}", reason) for reason, count in found.problems.items())])
    for heading, counts in (
        ("Fetched, but not counted", found.notes),
        ("Truncated", describe_truncations(found)),
        ("Needs JavaScript, on", found.needs_javascript),
    ):
        if counts:
            show()
            show_table([("Pages", heading), *((f"{count:,}", name) for name, count in counts.items())])
    if found.sessions:
        show()
        latest = [
            (each.session, each.pages, each.relevant, each.precision) for each in found.sessions[-_SESSIONS_SHOWN:]
        ]
        show_table([("Session", "Pages", "Relevant", "Precision"), *latest])


def explain(folder: CrawlFolder, url: Annotated[str, typer.Argument(metavar="URL")], as_json: AsJson = False) -> None:
    """Show why a URL was or was not fetched."""
    found = focuscrawl.explain(folder, url)
    if as_json:
        show_json(found)
        return
    show(found.url)
    _show_outcome(found)
    for truncation in found.truncations:
        show(f"Truncated ({truncation}): {truncation.description}.")
    if (removed := found.boilerplate) and removed.blocks:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in removed.evidence.items())
        show(f"Removed as boilerplate: {removed.blocks:,} block(s), {removed.characters:,} characters ({kinds}).")
    if found.path:
        show()
        show("Path from a seed:" if len(found.path) > 1 else "It is a seed.")
        for depth, step in enumerate(found.path if len(found.path) > 1 else ()):
            if min(depth, len(found.path) - 1 - depth) < _STEPS_AT_EACH_END:
                show(f"  {depth}  {step}")
            elif depth == _STEPS_AT_EACH_END:
                show("  ... (--json has every step)")
    if found.in_links:
        show()
        _show_scores(found)


def _show_scores(found: Explanation) -> None:
    # A strategy's other evidence has no terms to show, and speaks through its reasons. --json has it all.
    scores = found.scores or {}
    names = list(found.best_in_links[0].terms or scores)
    means = ", ".join(f"{name} {scores[name]:.2f}" for name in names)
    score = f"Score {found.score:.3f} by {found.strategy}, from {found.in_links:,} in-link(s)"
    show(f"{score}; mean {means}." if means else f"{score}.")
    for link in found.best_in_links:
        show(f'  "{link.anchor}" on {link.source}')
        show_table([(name, link.scores[name], ", ".join(link.terms.get(name, ()))) for name in names], "    ")
    if found.reasons:
        show()
        show("What weighed most, in log-odds against a typical link that the crawl followed:")
        show_table([(f"{weight:+.2f}", name) for name, weight in found.reasons.items()], "  ")


def _show_outcome(found: Explanation) -> None:
    if page := found.page:
        show(f"Fetched in session {page['session']}, at {page['fetched_at']}: {page['title']}")
        verdict = "Relevant" if page["relevant"] else "Not relevant"
        note = f": {page['note']}" * bool(page["note"])
        show(f"{verdict} to {page['topic']} (relevance {page['relevance']:.2f}){note}.")
        if page["mark"] is not None:
            show(f"You marked it so. The graph alone gives {page['by_graph']:.2f}.")
        elif abs(page["by_graph"] - page["relevance"]) > 0.005 and not page["note"]:
            show(f"Your marks on other pages have moved it from the graph's {page['by_graph']:.2f}.")
        if page["duplicate_of"]:
            show(f"Its original is {page['duplicate_of']}")
        show(f"Terms: {listed(page['terms']) or 'none'}")
    elif found.state == "listing":
        show("Read as a sitemap or feed.")
    elif found.redirects_to:
        show(f"Redirected to {found.redirects_to}")
    else:
        show(f"Not fetched ({found.state}): {found.reason}.")


def export(
    folder: CrawlFolder,
    everything: Annotated[bool, typer.Option("--all", help="Every page, relevant or not.")] = False,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="jsonl, csv, parquet, markdown or graphml. Default: the suffix of -o, or jsonl.",
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A file, or for markdown a folder.")] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Only what is new, changed or gone since a time, or in the last 6h."),
    ] = None,
    extra_fields: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="FIELD", help="Add the field markdown or html. Can be repeated."),
    ] = None,
) -> None:
    """Write the relevant pages, in fetch order."""
    focuscrawl.export(folder, output, format=kind, everything=everything, since=since, extra_fields=extra_fields or ())
