"""The commands that compare crawls."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import focuscrawl
from focuscrawl.cli.terminal import crawl_figures, progress_display, show, show_table, tell
from focuscrawl.errors import FocusError

if TYPE_CHECKING:
    from focuscrawl.lab.results import Results

Output = Annotated[Path, typer.Option("-o", "--output", metavar="FOLDER", help="Where to write the plots and tables.")]


def _show_results(results: Results, folder: Path) -> None:
    harvest = results.harvest()
    show_table([("Harvest", *harvest.columns), *harvest.itertuples()])
    tested = results.summary().query("figure == 'harvest'").dropna(subset="p")
    if len(tested):
        show()
        rows = [
            (
                f"{row.web}: " * (len(results.webs) > 1) + row.strategy,
                f"{row.gain:+.2f} +/- {row.gain_margin:.2f}",
                f"{row.wins} of {row.pairs}",
                f"{row.p:.2g}",
            )
            for row in tested.itertuples()
        ]
        show_table([(f"Against {results.baseline}", "Gain, 95%", "Wins", "p"), *rows])
    tell(results.basis)
    tell(f"Wrote {folder / 'report.html'}, and beside it the plots and tables.")


def _check_output(folder: Path) -> None:
    if next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_file():
        raise FocusError(f"Cannot make the folder {folder}: a file is in the way. Give another with -o.")


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to leave the results.")] = Path("focuscrawl-demo"),
) -> None:
    """Compare filters with best-first on a generated web. Needs no network."""
    from focuscrawl.lab.demo import BUDGET, WEB_PAGES, run_demo

    with progress_display() as display:
        results = run_demo(out, lambda strategy, progress: display(strategy, *crawl_figures(progress)))
    tell(f"Each strategy fetched {BUDGET} of {WEB_PAGES:,} generated pages, in search of astronomy.")
    _show_results(results, out)
    tell(f"The relevant pages are in {out / 'pages.jsonl'}. Next, try: focuscrawl status {out / 'filters'}")


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Crawl folders.")],
    output: Output,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="URLs with their true labels.")] = None,
    subject: Annotated[
        list[str] | None, typer.Option(metavar="PREFIX", help="A label that counts. Repeatable.")
    ] = None,
    baseline: Annotated[str, typer.Option(metavar="NAME", help="The strategy to test the others against.")] = "",
) -> None:
    """Plot precision and recall per session for finished crawls."""
    results = focuscrawl.report(folders, labels, subject or (), baseline)
    results.write(output)
    _show_results(results, output)


def compare(experiment: Annotated[Path, typer.Argument(metavar="EXPERIMENT.toml")], output: Output) -> None:
    """Run strategies over labelled webs, then report."""
    _check_output(output)
    with progress_display() as display:
        results = focuscrawl.compare(experiment, on_progress=lambda done, total: display("Crawls", done, total, ""))
    results.write(output)
    _show_results(results, output)


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A crawl folder.")],
    queries: Annotated[Path, typer.Option(metavar="FILE", help="An id, a tab and a query on each line.")],
    qrels: Annotated[Path, typer.Option(metavar="FILE", help="Relevance judgements in TREC form.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FOLDER", help="Where to write the plot and tables.")
    ] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Default: all. Repeatable.")] = None,
) -> None:
    """Measure the search models against judgements."""
    if output:
        _check_output(output)
    with progress_display() as display:
        measured = focuscrawl.evaluate(
            folder, queries, qrels, model or (), on_progress=lambda done, total: display("Queries", done, total, "")
        )
    means = measured.means()
    show_table([("Model", *means.columns), *((name, *map("{:.3f}".format, row)) for name, *row in means.itertuples())])
    if output:
        measured.write(output)
        tell(f"Wrote the 11-point plot and the tables to {output}.")
