"""A comparison as files: tables, plots and one HTML report."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import Environment, PackageLoader

from focuscrawl.exports.spreadsheets import write_with_bom
from focuscrawl.exports.tables import as_cell
from focuscrawl.files import replacing
from focuscrawl.lab.metrics import FIGURES
from focuscrawl.lab.plots import plot_sessions

if TYPE_CHECKING:
    from focuscrawl.lab.results import Results

_ALSO_BY_TOPIC = ("precision", "recall", "harvest")
_SETTINGS = ("transport", "numbered_urls", "concurrency", "options", "vectors", "random_seed", "web_hash", "version")


def write_results(results: Results, folder: Path) -> None:
    sessions, harvest, summary = results.sessions, results.harvest(), results.summary()
    for name, table in {"sessions": sessions, "topics": harvest.reset_index(), "summary": summary}.items():
        _write_csv(table, folder / f"{name}.csv")
    topics = {web: list(rows["topic"].unique()) for web, rows in sessions.groupby("web", sort=False)}
    prefixes = {web: f"{web}: " * (len(topics) > 1) for web in topics}
    pictures: list[tuple[str, Path]] = []
    by_topic: list[tuple[str, Path]] = []
    for figure, label in FIGURES.items():
        curves = {web: results.curves(figure, None, web) for web in topics}
        means = pd.concat({web: each[0] for web, each in curves.items()}, names=["web"])
        _write_csv((means if len(topics) > 1 else means.droplevel("web")).reset_index(), folder / f"{figure}.csv")
        panels = {
            prefixes[web] + (names[0] if len(names) == 1 else f"mean of {len(names)} topics"): curves[web]
            for web, names in topics.items()
        }
        pictures.append((label, plot_sessions(panels, figure, results.basis, folder / f"{figure}.png")))
        if figure in _ALSO_BY_TOPIC and any(len(names) > 1 for names in topics.values()):
            panels = {prefixes[web] + name: results.curves(figure, name, web) for web in topics for name in topics[web]}
            by_topic.append((label, plot_sessions(panels, figure, results.basis, folder / f"{figure}-by-topic.png")))

    settings = sessions[["web", *(name for name in _SETTINGS if name in sessions)]].astype(str)
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    templates.filters["embedded"] = lambda path: f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"
    templates.tests["missing"] = pd.isna
    page = templates.get_template("report.html").render(
        results=results,
        figures=FIGURES,
        summary=summary,
        harvest=harvest,
        pictures=pictures,
        by_topic=by_topic,
        settings=settings.groupby("web", sort=False).agg(lambda values: ", ".join(values.unique())),
    )
    with replacing(folder / "report.html") as file:
        file.write(page.encode())


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    cells = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(as_cell))
    with replacing(path) as file:
        write_with_bom([cells.rename(columns=as_cell).to_csv(index=False, float_format="%.6g").encode()], file)
