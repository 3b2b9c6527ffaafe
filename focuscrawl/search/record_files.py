"""What query files and judgement files have in common: a record on each line, which starts with an id."""

import re
from collections.abc import Callable
from pathlib import Path

from focuscrawl.topics.tables import Row, Table, lines_of, read_table, read_text, tidy
from focuscrawl.topics.workbooks import parse_workbook_path

_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|(?:DIV/0|VALUE|REF|NUM|NULL)!|NAME\?)")
_MAX_TITLE_ROWS = 3


def read_record_file(path: Path, file_kind: str, split_line: Callable[[str], list[str]]) -> Table:
    """Read a CSV file or a workbook as a table, and any other file by calling `split_line` on each line."""
    if path.suffix.lower() == ".csv" or parse_workbook_path(path):
        return read_table(path, file_kind)
    rows = [
        Row(number, [cell for cell in map(_unquote_cell, split_line(line)) if cell])
        for number, line in enumerate(lines_of(read_text(path, file_kind)), 1)
        if not line.lstrip().startswith(("```", "# "))
    ]
    table = Table(str(path), tidy(iter(rows)), is_grid=True)
    if row := next((row for row in rows if _SPREADSHEET_ERROR.fullmatch(row.cell(0))), None):
        raise table.error(row, f"the id is the spreadsheet error {row.cell(0)}. Correct it.")
    return table


def _unquote_cell(cell: str) -> str:
    match = _QUOTED_CELL.fullmatch(cell.strip())
    return match[1].replace('""', '"') if match else cell.strip()


def skip_title(rows: list[Row]) -> list[Row]:
    """Drop leading one-cell rows that an empty line separates from the records."""
    for index, row in enumerate(rows[: _MAX_TITLE_ROWS + 1]):
        if len(row.cells) > 1:
            return rows[index:] if index and row.line > rows[index - 1].line + 1 else rows
    return rows


def restore_integer_ids(ids: list[str]) -> list[str]:
    """Undo the conversion of a whole column of integers to floats, as pandas makes it.

    >>> restore_integer_ids(["1.0", "2.0"]), restore_integer_ids(["1.0", "1.1"])
    (['1', '2'], ['1.0', '1.1'])
    """
    are_floats = all(re.fullmatch(r"\d+\.0", value) for value in ids)
    return [value.removesuffix(".0") for value in ids] if are_floats else ids
