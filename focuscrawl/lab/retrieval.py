"""Measuring the search models on a folder, against judgements."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.exports.spreadsheets import write_with_bom
from focuscrawl.exports.tables import as_cell
from focuscrawl.figures import save_figure
from focuscrawl.files import replacing
from focuscrawl.lab.judgements import RECALL_LEVELS, eleven_points, measures, read_judgements
from focuscrawl.search.runs import read_queries, trec_id
from focuscrawl.search.searcher import MODELS, Searcher
from focuscrawl.values import one_or_more

DEPTH = 1_000

_MARKERS = "osD^v"


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`queries` has a row for each model and query. `curves` has mean precision, by recall level and model."""

    queries: pd.DataFrame
    curves: pd.DataFrame

    def means(self) -> pd.DataFrame:
        return self.queries.groupby("model", sort=False).mean(numeric_only=True)

    def write(self, folder: str | Path) -> None:
        folder = Path(folder).expanduser()
        tables = {"means": self.means().reset_index(), "queries": self.queries, "curves": self.curves.reset_index()}
        for name, table in tables.items():
            with replacing(folder / f"{name}.csv") as file:
                write_with_bom([table.map(as_cell).to_csv(index=False).encode()], file)
        figure = Figure(figsize=(7, 4.6), layout="constrained")
        axes = figure.add_subplot()
        for (model, mean), marker in zip(self.means()["MAP"].items(), _MARKERS, strict=False):
            axes.plot(self.curves[model], marker=marker, markersize=5, clip_on=False, label=f"{model} (MAP {mean:.3f})")
        title = f"11-point precision and recall, over {self.queries['query'].nunique():,} queries"
        axes.set(title=title, xlabel="Recall", ylabel="Interpolated precision", xlim=(0, 1), ylim=(0, 1))
        axes.set_xticks(RECALL_LEVELS)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
        save_figure(figure, folder / "precision-recall.png")


def evaluate(
    folder: str | Path | Searcher,
    queries: str | Path,
    qrels: str | Path,
    models: Sequence[str] | str = (),
    *,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Over the top 1,000 of each query that has a relevant document. A query with no hits scores 0."""
    judged, asked = read_judgements(Path(qrels).expanduser()), read_queries(Path(queries).expanduser())
    usable = [name for name in asked if any(grade > 0 for grade in judged.get(trec_id(name), {}).values())]
    if not usable:
        raise FocusError(f"{qrels} has no relevant document for any query of {queries}. Give both the same query ids.")
    if len(usable) < len(asked):
        message = f"{len(asked) - len(usable):,} queries have no relevant document in {qrels}, and are left out."
        warnings.warn(message, FocusWarning, stacklevel=2)
    searcher = folder if isinstance(folder, Searcher) else Searcher(folder)
    runs = list(product(dict.fromkeys(one_or_more(models or MODELS)), usable))
    rows, points = [], []
    for done, (model, name) in enumerate(runs, 1):
        ranked = [trec_id(found) for found, _ in searcher.rank(asked[name], limit=DEPTH, model=model)]
        grades = judged[trec_id(name)]
        rows.append({"model": model, "query": name} | measures(ranked, grades))
        points.append(eleven_points(ranked, grades))
        on_progress(done, len(runs))
    table = pd.DataFrame(rows)
    if not table["MAP"].any():
        message = f"No hit is judged relevant. Check that {qrels} names documents as 'search --queries' does."
        warnings.warn(message, FocusWarning, stacklevel=2)
    curves = pd.DataFrame(points, columns=pd.Index(RECALL_LEVELS, name="recall"))
    return Evaluation(table, curves.groupby(table["model"], sort=False).mean().T)
