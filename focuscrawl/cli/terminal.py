"""Data goes to standard output; progress and messages go to standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from focuscrawl.store.status import Progress

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_SECONDS = 10
_WAIT_WORTH_TELLING = 3


def inert(text: str) -> str:
    """One line with no control characters, so that crawled text cannot command the terminal."""
    return _CONTROLS.sub(" ", text)


def show(line: str = "") -> None:
    print(inert(line))


def tell(message: str) -> None:
    print(inert(message), file=sys.stderr)


def show_json(value: Any) -> None:
    from msgspec import json

    sys.stdout.buffer.write(json.encode(value) + b"\n")


def show_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    cells = [[f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show((indent + "  ".join(map(str.ljust, row, widths))).rstrip())


def listed(terms: Iterable[dict[str, Any]]) -> str:
    """The terms behind a verdict, with how often each was met."""
    return ", ".join(f"{'-' * (term['evidence'] < 0)}{term['term']} ({term['mentions']})" for term in terms)


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int, str], None]]:
    """Gives a function of (name, done, total, detail): bars on a terminal, and elsewhere a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(name: str, done: int, total: int, detail: str) -> None:
            nonlocal last
            if time.monotonic() - last >= _LOG_SECONDS:
                last = time.monotonic()
                tell(f"{name}: {done:,}{f' of {total:,}' * bool(total)}. {detail}".rstrip())

        yield log
        return

    from rich import console, progress, table

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.MofNCompleteColumn(table_column=table.Column(no_wrap=True, min_width=9)),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=4
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def draw(name: str, done: int, total: int, detail: str) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, detail="")
            bars.update(tasks[name], completed=done, total=total or None, detail=detail)

        yield draw


def crawl_figures(progress: Progress) -> tuple[int, int, str]:
    harvest = progress.relevant / max(1, progress.pages)
    detail = f"{progress.relevant:,} relevant ({harvest:.0%}), {progress.dropped:,} failed"
    if progress.is_offline:
        detail += ", waiting for the network"
    elif (wait := (progress.waits_until or 0) - time.time()) >= _WAIT_WORTH_TELLING:
        detail += f", waiting {wait:,.0f} s"
    return progress.pages, progress.max_pages, detail
