"""Pages as JSONL, CSV and Parquet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import accumulate, chain
from typing import Any, BinaryIO

from msgspec import json

from focuscrawl.exports.controls import CONTROLS
from focuscrawl.exports.rows import Row
from focuscrawl.exports.spreadsheets import warn_about_limits, write_with_bom
from focuscrawl.parsing.fields import Field, FieldKind
from focuscrawl.store.records import CrawledPage

_BATCH_PAGES, _ROW_GROUP_PAGES = 50, 2_000
_BATCH_CHARS = 2_000_000


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, as OWASP advises.

    CSV cannot escape control characters, and they would steer a terminal, so they become spaces.

    >>> as_cell("=1+1"), as_cell("1+1"), as_cell(-1), as_cell("\\x1b=1\\x9b")
    ("'=1+1", '1+1', -1, "' =1 ")
    """
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = CONTROLS.sub(" ", value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_jsonl(rows: Iterable[Row], file: BinaryIO) -> None:
    file.writelines(json.encode(row) + b"\n" for row in rows)


def write_csv(rows: Iterable[Row], user_fields: Sequence[Field], file: BinaryIO, *, with_bom: bool) -> None:
    header = [*CrawledPage.__slots__, *(field.name for field in user_fields)]
    escaped_rows = warn_about_limits({name: as_cell(value) for name, value in row.items()} for row in rows)
    lines = map(_encode_csv_row, chain([header], (row.values() for row in escaped_rows)))
    if with_bom:
        write_with_bom(lines, file)
    else:
        file.writelines(lines)


def _encode_csv_row(cells: Iterable[object]) -> bytes:
    buffer = io.StringIO(newline="")
    csv.writer(buffer).writerow(cells)
    return buffer.getvalue().encode()


def write_parquet(rows: Iterable[Row], own_fields: Sequence[Field], file: BinaryIO) -> None:
    from arro3 import core
    from arro3.io import write_parquet

    kinds: dict[object, core.DataType] = {
        int: core.DataType.int64(),
        float: core.DataType.float64(),
        bool: core.DataType.bool(),
    }
    columns = {each.name: kinds.get(each.type, core.DataType.string()) for each in fields(CrawledPage)}
    columns |= {each.name: kinds[float] if each.kind is FieldKind.NUMBER else columns["url"] for each in own_fields}
    listed = {each.name for each in own_fields if each.many}
    date_names = ["published", *(field.name for field in own_fields if field.kind is FieldKind.DATE)]
    temporal_types = dict.fromkeys(date_names, core.DataType.date32())
    temporal_types["fetched_at"] = core.DataType.timestamp("ms", tz="UTC")

    def create_array(name: str, values: list[Any]) -> core.Array:
        array = core.Array(values, columns[name])
        return array.cast(temporal_types[name]) if name in temporal_types else array

    def column(name: str, values: list[Any]) -> core.Array:
        if name not in listed:
            return create_array(name, values)
        ends = core.Array([0, *accumulate(map(len, values))], core.DataType.int32())
        return core.list_array(ends, create_array(name, [item for each in values for item in each]))

    schema = core.Schema([core.Field(name, column(name, []).type) for name in columns])

    def batch(some: Sequence[Row]) -> core.RecordBatch:
        arrays = [column(name, [row[name] for row in some]) for name in columns]
        return core.RecordBatch.from_arrays(arrays, schema=schema)

    batches = core.RecordBatchReader.from_batches(schema, map(batch, _batch_rows(rows)))
    write_parquet(batches, file, compression="zstd(3)", max_row_group_size=_ROW_GROUP_PAGES)


def _batch_rows(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield batches that end at `_BATCH_PAGES` rows or `_BATCH_CHARS` characters, since one row may hold megabytes."""
    batch, char_count = [], 0
    for row in rows:
        batch.append(row)
        char_count += sum(len(value) for value in row.values() if isinstance(value, str))
        if len(batch) == _BATCH_PAGES or char_count >= _BATCH_CHARS:
            yield batch
            batch, char_count = [], 0
    if batch:
        yield batch
