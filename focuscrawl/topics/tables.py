"""Lists and tables as people keep them (text, CSV, TSV, xlsx), read as rows of cells."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from focuscrawl.errors import FocusError
from focuscrawl.topics.workbooks import parse_workbook_path, read_sheet

MAX_FILE_BYTES = 32 * 2**20

_HEADER_WITHIN_ROWS = 12
_ALSO_KEYWORDS = ("word", "phrase")
# A /regular expression/ may hold a delimiter, and nobody who types a list quotes it.
_PATTERN_CELL = r"(?:^|(?<=[{0}])) *(-?/(?:\\.|[^\\]){{1,600}}?/i?) *(?=[{0}]|$)"
_NO_BREAK_SPACE = re.compile("[\xa0\u202f]")
_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r'^\s*(?:"?#|```).*|[ \t]#\s.*')


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True, slots=True)
class Table:
    """The rows that hold something. `is_grid` is false for a typed list, whose commas may be mere commas."""

    source: str
    rows: list[Row]
    is_grid: bool

    def error(self, row: Row, problem: str) -> FocusError:
        return FocusError(f"{self.source}, line {row.line}: {problem}")

    def header(self, roles: Mapping[str, Collection[str]], key: str) -> tuple[dict[str, int], list[Row]]:
        """The column of each role that a header names, and the rows under it. A title above it is dropped.

        A row is the header if it names `key` and another role, or `key` alone where a header is expected.
        """
        for index, row in enumerate(self.rows[:_HEADER_WITHIN_ROWS]):
            names = [re.sub(r"\(.*\)|[\W_]", "", cell.casefold()).removesuffix("s") for cell in row.cells]
            columns: dict[str, int] = {}
            for column, name in enumerate(names):
                columns.setdefault(next((role for role in roles if name in roles[role]), f"other {column}"), column)
            if key not in columns:
                continue
            under_title = index <= 3 and self.is_grid and len(self.rows[0].cells) == 1
            expected = (index == 0 or under_title) and (self.is_grid or names[columns[key]] not in _ALSO_KEYWORDS)
            if expected or len(columns.keys() & roles.keys()) > 1:
                # Files that were joined end to end repeat their header.
                return columns, [below for below in self.rows[index + 1 :] if below.cells != row.cells]
        return {}, self.rows


def read_bytes(path: Path, what: str, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise FocusError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise FocusError(f"The {what} {path} is over the limit of {limit // 2**20} MiB. Make it smaller.")
    return data


def read_table(path: Path, what: str, delimiters: str = "\t;,") -> Table:
    """Read a file. A typed list is split only at `delimiters`; a .csv or .tsv file at any of the three."""
    if workbook := parse_workbook_path(path):
        read_bytes(workbook[0], what)
        return Table(str(path), tidy(map(Row._make, read_sheet(*workbook, what))), is_grid=True)
    is_grid = path.suffix.lower() in (".csv", ".tsv")
    return parse_table(read_text(path, what), str(path), "\t;," if is_grid else delimiters, is_grid)


def read_text(path: Path, what: str) -> str:
    _, text = html_to_unicode(None, read_bytes(path, what))
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise FocusError(f"The {what} {path} is not plain text. Save it as text, CSV or xlsx.")
    return text


def lines_of(text: str) -> list[str]:
    """Without the marks that editors and spreadsheets leave in a file."""
    lines = re.split(r"\r\n|\r|\n", text.replace("\ufeff", "").rstrip("\x1a"))
    if re.fullmatch(r'"?sep=."?', lines[0].strip(" ")):
        lines[0] = ""
    return lines


def parse_table(text: str, source: str, delimiters: str = "\t;,", is_grid: bool = False) -> Table:
    lines = lines_of(text)
    pattern_cell = re.compile(_PATTERN_CELL.format(delimiters))
    lines = [line if re.search(r'(^|[\t;,]) *"', line) else pattern_cell.sub(_quote, line) for line in lines]
    lines = [_COMMENT.sub("", line) for line in lines]
    delimiter = _delimiter(lines, delimiters)
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if reader.line_num > start and (not is_grid or cells[-1].endswith("\n")):
                raise csv.Error
            rows.append(Row(start, cells))
            start = reader.line_num + 1
    except csv.Error:
        raise FocusError(f'{source}, line {start}: a " is never closed, or the line is too long. Mend it.') from None
    if delimiter == "\t" and not is_grid and len({len(row.cells) for row in rows if len(row.cells) > 1}) > 1:
        # Someone has lined the columns up by eye, with as many tabs as it took.
        rows = [Row(line, [cell for cell in cells if cell.strip()]) for line, cells in rows]
    return Table(source, tidy(iter(rows)), is_grid or delimiter == "\t")


def _quote(match: re.Match[str]) -> str:
    return '"' + match[1].replace('"', '""') + '"'


def _delimiter(lines: list[str], delimiters: str) -> str:
    """The delimiter on the most lines. Commas lose a tie, since they may be decimal commas."""
    plain = [re.sub(r"(?<=[\t;\s-]\d),(?=\d)", "", _QUOTED.sub("x", line)).strip() for line in lines]
    counts = {delimiter: sum(delimiter in line for line in plain) for delimiter in delimiters}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else delimiters[-1]


def tidy(rows: Iterator[Row]) -> list[Row]:
    kept = []
    for line, cells in rows:
        cells = [_NO_BREAK_SPACE.sub(" ", cell).strip().strip("\u200b") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("#"):
            kept.append(Row(line, cells))
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in kept), default=0)
    return [Row(line, cells[margin:]) for line, cells in kept] if margin else kept
