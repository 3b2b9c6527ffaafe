"""Keyword dictionaries: terms with optional weights and groups."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import FocusError
from focuscrawl.topics.tables import Row, Table, read_table

MAX_TERMS = 200_000

_COLUMNS = {
    "term": {"term", "keyword", "word", "phrase", "keyphrase", "searchterm"},
    "group": {
        "group",
        "partition",
        "category",
        "categorie",
        "section",
        "topic",
        "subtopic",
        "cluster",
        "theme",
    },
    "weight": {"weight", "score", "importance", "priority"},
}
_HEADING = re.compile(r"\[(.*)\]|([^/].*):")
_BULLET = re.compile(r"^(?:[*\u2022]\s*|\d{1,3}[.)]\s+)")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?\s*%?", re.I)
_GLUED_WEIGHT = re.compile(r"(?:[:=|^]\s*-?[\d.]+|\s-?0?[.,]\d+)$")
_MINUS_SIGNS = str.maketrans("\u2212\u2013", "--")


class Entry(NamedTuple):
    """One line of a dictionary. A negative weight counts against the topic. `place` is for messages."""

    label: str
    weight: float = 1.0
    group: str = ""
    place: str = "keywords"


def parse_keywords(keywords: str) -> list[Entry]:
    """Entries from text such as "solar power, inverter, -solar system, /\\bpv\\b/"."""
    parts = re.findall(r"\s*(-?/(?:\\.|[^\\])+?/(?=\s*(?:[,;\n]|$))|[^,;\n]+)", keywords)
    entries = [signed(Entry(label)) for part in parts if (label := part.strip().strip('"'))]
    if not entries:
        raise FocusError('The keywords are empty. Give some, as in "solar power, inverter".')
    return entries


def read_dictionary(path: Path) -> list[Entry]:
    table = read_table(path, "dictionary")
    columns, rows = table.header(_COLUMNS, "term")
    if len(rows) > MAX_TERMS:
        raise FocusError(f"{path} has more than {MAX_TERMS:,} terms. Keep those that say most about the topic.")
    if not columns and len(rows) == 1 and not table.is_grid and not any(map(_is_number, rows[0].cells)):
        rows = [Row(rows[0].line, [cell]) for cell in rows[0].cells]
    columns = columns or _infer_columns(table, rows)
    width = max(columns.values()) + 1
    terms = [row.cell(columns["term"]) for row in rows if not _heading(row)]
    dashes_are_bullets = all(term.startswith("- ") for term in terms)
    entries, heading = [], ""
    for row in rows:
        if (found := _heading(row)) is not None:
            heading = found
            continue
        label = row.cell(columns["term"])
        label = label[2:].strip() if dashes_are_bullets else _BULLET.sub("", label)
        _check_row(table, row, label, columns, width)
        weight = _weight(table, row, row.cell(columns.get("weight")))
        group = row.cell(columns.get("group")) or heading
        entries.append(signed(Entry(label, weight, group, f"{path}, line {row.line}")))
    if not entries:
        raise FocusError(f"The dictionary {path} has no terms. Write one keyword or phrase a line.")
    *above, last = entries
    is_total = last.label.casefold().rstrip(":") in ("total", "sum", "grand total") and len(above) > 1
    return (
        above if is_total and math.isclose(last.weight, sum(each.weight for each in above), abs_tol=0.01) else entries
    )


def _heading(row: Row) -> str | None:
    found = _HEADING.fullmatch(", ".join(row.cells)) if len(row.cells) == 1 or row.cells[0][:1] == "[" else None
    return found and (found[1] or found[2] or "").strip()


def signed(entry: Entry) -> Entry:
    if entry.label[:1].translate(_MINUS_SIGNS) == "-":
        return entry._replace(label=entry.label[1:].strip(), weight=-abs(entry.weight))
    return entry


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.translate(_MINUS_SIGNS)) is not None


def _check_row(table: Table, row: Row, label: str, columns: dict[str, int], width: int) -> None:
    if not label:
        raise table.error(row, "the term is missing. Add it, or delete the line.")
    if "\ufffd" in label:
        raise table.error(row, f"{label!r} holds a damaged character. Save the file as UTF-8.")
    if not label.endswith("/") and _GLUED_WEIGHT.search(label):
        raise table.error(row, f"{label!r} seems to end in a weight. Put a comma or a tab before the weight.")
    weight_is_last = columns.get("weight") == width - 1
    if weight_is_last and row.cell(width - 1).lstrip("-").isdigit() and row.cell(width).isdigit():
        raise table.error(row, "the decimal comma splits the weight in two. Write it with a point.")


def _weight(table: Table, row: Row, cell: str) -> float:
    if not cell:
        return 1.0
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
        raise table.error(row, f"the weight {cell} could be a thousand or a decimal. Write it with a point.")
    if _is_number(cell):
        weight = float(cell.translate(_MINUS_SIGNS).replace(",", ".").rstrip("%"))
        if math.isfinite(weight):
            return weight / 100 if cell.endswith("%") else weight
    raise table.error(row, f"the weight {cell!r} is not a number. Write one such as 1 or 0.5.")


def _infer_columns(table: Table, rows: list[Row]) -> dict[str, int]:
    """Without a header: numbers are weights, and of two columns of text the one that repeats is the group."""
    rows = [row for row in rows if _heading(row) is None]
    if not rows:
        return {"term": 0}
    widest = max(rows, key=lambda row: len(row.cells))
    filled = [[cell for row in rows if (cell := row.cell(column))] for column in range(len(widest.cells))]
    numbers = [i for i, cells in enumerate(filled) if cells and 2 * sum(map(_is_number, cells)) >= len(cells)]
    texts = [i for i, cells in enumerate(filled) if cells and i not in numbers]
    if len(filled) == 1:
        return {"term": 0}
    if table.is_grid and len(rows[0].cells) == 1 and len(rows) > 3 and all(len(row.cells) > 1 for row in rows[2:]):
        remedy = "Delete it, fill in its other columns, or add a header row under it."
        raise table.error(rows[0], f"{rows[0].cells[0]!r} could be a title or a term. {remedy}")
    if len(numbers) > 1 and widest.cell(numbers[-2]).lstrip("-").isdigit() and numbers[-1] == numbers[-2] + 1:
        raise table.error(widest, "a decimal comma seems to split the weight in two. Write it with a point.")
    if len(numbers) > 1 or not 1 <= len(texts) <= 2:
        remedy = "Write one term a line, or add a header row that names the columns term, group and weight."
        raise table.error(widest, f"cannot tell which column holds the term. {remedy}")
    columns = {"weight": numbers[0]} if numbers else {}
    if numbers and filled[numbers[0]] == [str(n) for n in range(1, len(rows) + 1)] and numbers[0] == 0:
        columns = {}  # Row numbers.
    if len(texts) == 1:
        return columns | {"term": texts[0]}
    term, group = sorted(texts, key=lambda column: -len(set(filled[column])))
    if not table.is_grid and not numbers and len(set(filled[group])) == len(filled[group]):
        remedy = "Write one term a line, quote a term that holds a comma, or add the header 'term, group'."
        raise table.error(widest, f"{widest.cell(texts[1])!r} could be a term or a group. {remedy}")
    return columns | {"term": term, "group": group}
