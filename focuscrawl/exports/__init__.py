"""A crawl's pages in other formats. Each is written as it is read, so memory does not grow with the crawl."""

import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import date
from pathlib import Path

from focuscrawl.errors import FocusError, choices
from focuscrawl.exports.formats import TABULAR_FORMATS, select_format
from focuscrawl.exports.link_graph import write_link_graph
from focuscrawl.exports.markdown import write_markdown
from focuscrawl.exports.rows import CHANGE, EXTRA_FIELDS, create_row
from focuscrawl.exports.tables import write_csv, write_jsonl, write_parquet
from focuscrawl.files import replacing
from focuscrawl.freshness.history import moment
from focuscrawl.parsing.fields import Field, FieldKind, Source
from focuscrawl.store.folder import Folder
from focuscrawl.store.searchable import collected, version_of
from focuscrawl.values import duration, one_or_more


def export(
    folder: str | Path,
    output: str | Path | None = None,
    *,
    format: str | None = None,
    everything: bool = False,
    since: str | date | None = None,
    extra_fields: Sequence[str] | str = (),
) -> None:
    """Write the relevant pages, or `everything`. The format defaults to the output's suffix, or else JSONL.

    With `since`, a time or a span such as "6h", it writes only what is new, changed or gone.
    `extra_fields` adds the columns "markdown" or "html" to JSONL, CSV and Parquet.
    """
    path = None if output is None or str(output) == "-" else Path(output).expanduser()
    kind = select_format(format, path)
    if path is None and (kind == "markdown" or (kind == "parquet" and sys.stdout.isatty())):
        raise FocusError(f"{kind.capitalize()} is not for the terminal. Say where to write it with -o.")
    start = None if since is None else _moment(str(since))
    if since is not None and kind == "graphml":
        raise FocusError("A graph cannot show changes. Leave out --since, or choose another format.")
    extra_names = _validate_extra_fields(extra_fields, kind)
    with Folder(folder) as opened:
        if path and opened.owns(path):
            raise FocusError(f"{path} is part of the crawl itself. Export to another place.")
        fields, pages = version_of(opened).setup.fields, collected(opened, everything=everything, since=start)
        if clashing_name := next((field.name for field in fields if field.name in extra_names), None):
            raise FocusError(
                f"--with {clashing_name} conflicts with the user-defined field {clashing_name!r}. "
                "Remove that field with 'focuscrawl field remove', and add it under another name."
            )
        if path and kind == "markdown":
            write_markdown(pages, fields, path)
            return
        with replacing(path) if path else nullcontext(sys.stdout.buffer) as file:
            if kind in TABULAR_FORMATS:
                columns = [*fields, *(Field(name, FieldKind.TEXT, Source.META, "") for name in extra_names)]
                if since is not None:
                    columns.append(CHANGE)
                rows = (create_row(page, fields, extra_names) for page in pages)
                if kind == "csv":
                    write_csv(rows, columns, file, with_bom=path is not None and path.suffix.lower() == ".csv")
                elif kind == "parquet":
                    write_parquet(rows, columns, file)
                else:
                    write_jsonl(rows, file)
            else:
                write_link_graph(opened, everything, file)


def _validate_extra_fields(extra_fields: Sequence[str] | str, format: str) -> list[str]:
    """Return the distinct names in `extra_fields`, in the order of `EXTRA_FIELDS`."""
    names = [str(name).lower() for name in one_or_more(extra_fields)]
    for name in names:
        if name not in EXTRA_FIELDS:
            raise FocusError(f"Unknown field {name!r} for --with. {choices(name, EXTRA_FIELDS)}")
    if names and format not in TABULAR_FORMATS:
        formats = ", ".join(TABULAR_FORMATS)
        raise FocusError(f"--with adds columns, so it needs one of the formats {formats}; got {format}.")
    return [name for name in EXTRA_FIELDS if name in names]


def _moment(typed: str) -> float:
    """A bare number could be a year, a Unix time or seconds ago, and is refused."""
    with suppress(ValueError):
        if typed.strip()[-1:].isalpha():
            return time.time() - duration(typed)
    if (found := moment(typed.strip())) is None:
        raise FocusError(f"since cannot be {typed!r}. Give a time such as 2027-01-31T08:00Z, a day, or a span like 6h.")
    return found
