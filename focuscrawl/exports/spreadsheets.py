"""What a CSV file needs to open correctly in a spreadsheet."""

import shutil
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

from focuscrawl.errors import FocusWarning

# Excel's limits. It counts UTF-16 code units.
MAX_CELL_CHARS = 32_767
MAX_ROWS = 1_048_576

_MAX_SPOOL_BYTES = 16 * 2**20


def write_with_bom(chunks: Iterable[bytes], file: BinaryIO) -> None:
    """Write UTF-8, after a byte order mark unless it is all ASCII. Without one, Excel assumes a legacy code page."""
    remaining_chunks = iter(chunks)
    with SpooledTemporaryFile(_MAX_SPOOL_BYTES) as prefix:
        for chunk in remaining_chunks:
            prefix.write(chunk)
            if not chunk.isascii():
                file.write(BOM_UTF8)
                break
        prefix.seek(0)
        shutil.copyfileobj(prefix, file)
    file.writelines(remaining_chunks)


def warn_about_limits(rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield `rows` unchanged, then warn of any that exceed a spreadsheet's limits."""
    row_count, oversized_count, example = 1, 0, ""
    for row in rows:
        row_count += 1
        for column, cell in row.items():
            if isinstance(cell, str) and len(cell.encode("utf-16-le")) > 2 * MAX_CELL_CHARS:
                oversized_count += 1
                example = example or f"the {column} of {row['url']}"
        yield row
    remedy = "The CSV is complete: read it with a program, or export JSONL or Parquet."
    if oversized_count:
        problem = f"{oversized_count:,} cell(s) exceed the {MAX_CELL_CHARS:,} characters that fit in a spreadsheet"
        warnings.warn(f"{problem}, such as {example}. {remedy}", FocusWarning, stacklevel=2)
    if row_count > MAX_ROWS:
        problem = f"{row_count:,} rows exceed the {MAX_ROWS:,} that fit in a spreadsheet"
        warnings.warn(f"{problem}. {remedy}", FocusWarning, stacklevel=2)
