"""Classify HTML tables as data, layout or code listings, and lay out the cells of a data table on a grid."""

import re
from itertools import pairwise

from turbohtml import Element

type Rows = list[list[Element]]
type Grid = list[list[Element | None]]

# A cell with blocks and more characters than this is a region of the page. Header cells are evidence of data.
_MAX_CELL_CHARS, _MAX_CELL_CHARS_WITH_HEADER = 400, 2_000
_MAX_SLOTS_PER_CELL = 32
_STRUCTURE = "table, h1, h2, h3, h4, h5, h6, pre, blockquote, hr"
_BLOCKS = f"{_STRUCTURE}, p, div, ul, ol, dl, br"
_INTEGER = re.compile(r"\s*\+?([0-9]{1,9})(?![0-9])")
_CODE_CLASS = re.compile(r"(?<![a-z])code(?![a-z])")


def get_child_elements(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent if isinstance(child, Element) and (not tags or child.tag in tags)]


def get_integer_attribute(element: Element, name: str, default: int) -> int:
    """Return attribute `name` as a non-negative integer, or `default` if it is absent or invalid."""
    match = _INTEGER.match(element.attr(name) or "")
    return int(match[1]) if match else default


def get_rows(table: Element) -> Rows:
    """Return the cells of each row of `table` in display order, without those of nested tables."""
    sections = [section for tag in ("thead", "tbody", "tfoot") for section in get_child_elements(table, tag)]
    rows = (row for section in (table, *sections) for row in get_child_elements(section, "tr"))
    return [get_child_elements(row, "td", "th") for row in rows]


def is_header_row(cells: list[Element]) -> bool:
    """Return whether `cells` name the columns: they are in `thead`, or each one with text is a `th` or bold."""
    labels = [cell for cell in cells if cell.tag == "th" or cell.text.strip()]
    if not labels:
        return False
    section = labels[0].parent.parent if labels[0].parent is not None else None
    return (isinstance(section, Element) and section.tag == "thead") or all(map(_is_label, labels))


def is_layout_table(table: Element, rows: Rows) -> bool:
    """Return whether `table` positions blocks of the page and is not tabular data."""
    cells = [cell for row in rows for cell in row]
    if table.attr("role") in ("presentation", "none") or len(cells) < 2:
        return True
    has_header = any(cell.tag == "th" for cell in cells) or bool(get_child_elements(table, "thead", "caption"))
    if max(map(len, rows)) == 1:
        return not has_header or table.select_one(_BLOCKS) is not None
    if not has_header and (table.select_one("table") or sum(bool(cell.text.strip()) for cell in cells) < 2):
        return True
    if not has_header and any(_is_multiline(element) for element in table.select(_STRUCTURE)):
        return True
    max_chars = _MAX_CELL_CHARS_WITH_HEADER if has_header else _MAX_CELL_CHARS
    return any(cell.select_one(_BLOCKS) and _has_more_chars(cell, max_chars) for cell in cells)


def get_listing_cells(rows: Rows) -> list[Element]:
    """Return the code cells if `rows` have line numbers in one column and code in the other, else an empty list."""
    if not all(len(row) == 2 and row[1].tag == "td" and _is_code_cell(row[1]) for row in rows):
        return []
    numbers = [number for gutter, _ in rows for text in gutter.strings for number in text.split()]
    if not all(map(_INTEGER.fullmatch, numbers)) or any(int(a) + 1 != int(b) for a, b in pairwise(numbers)):
        return []
    return [code for _, code in rows]


def create_grid(rows: Rows) -> Grid:
    """Return `rows` with None in the slots that a `colspan` or `rowspan` covers.

    Columns in which no cell starts are omitted. Spans are ignored if the grid would be out of proportion to `rows`.
    """
    cell_count = sum(map(len, rows))
    remaining_slots = _MAX_SLOTS_PER_CELL * cell_count
    free_from_row: dict[int, int] = {}
    positions: list[dict[int, Element]] = []
    section = None
    for row_index, row in enumerate(rows):
        if row and row[0].parent is not None and row[0].parent.parent != section:
            section, free_from_row = row[0].parent.parent, {}  # A rowspan ends with its row group.
        positions.append({})
        column = 0
        for cell in row:
            while free_from_row.get(column, 0) > row_index:
                column += 1
            positions[-1][column] = cell
            end_column = column + min(get_integer_attribute(cell, "colspan", 1) or 1, cell_count)
            if (row_span := get_integer_attribute(cell, "rowspan", 1) or len(rows)) > 1:
                remaining_slots -= end_column - column
                if remaining_slots < 0:
                    return [list(row) for row in rows if row]
                free_from_row |= dict.fromkeys(range(column, end_column), row_index + row_span)
            column = end_column
        remaining_slots -= min(column, len(free_from_row))
        if remaining_slots < 0:
            return [list(row) for row in rows if row]
    columns = sorted({column for cells in positions for column in cells})
    if len(columns) * len(rows) > _MAX_SLOTS_PER_CELL * cell_count:
        return [list(row) for row in rows if row]
    return [[cells.get(column) for column in columns] for cells in positions if cells]


def _is_label(cell: Element) -> bool:
    return cell.tag == "th" or (
        (bold := cell.select_one("b, strong")) is not None and bold.text.strip() == cell.text.strip()
    )


def _is_multiline(element: Element) -> bool:
    return element.tag != "pre" or "\n" in element.text.strip()


def _has_more_chars(cell: Element, max_chars: int) -> bool:
    for text in cell.stripped_strings:
        max_chars -= len(text)
        if max_chars < 0:
            return True
    return False


def _is_code_cell(cell: Element) -> bool:
    return bool(_CODE_CLASS.search(cell.attr("class") or "") or cell.select_one("pre")) and not cell.select_one("table")
