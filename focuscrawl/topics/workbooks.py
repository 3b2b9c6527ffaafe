"""Choose the sheet of a workbook that holds the data, and read its cells."""

import re
import zipfile
from pathlib import Path

from focuscrawl.errors import FocusError, choices

MAX_UNPACKED_BYTES = 256 * 2**20

_WORKBOOK_NAME = re.compile(r"(?P<file>.*\.(?:xlsx|xlsm|ods))(?:#(?P<sheet>.+))?", re.I)
_NOTES_SHEET = re.compile(r"read ?me|notes?|about|info|instructions|cover", re.I)
# By kind of file: the names of a sheet that holds it.
_DATA_SHEETS = {
    "dictionary": "dictionary|keywords?|terms?",
    "seed file": "seeds?|seed urls?",
    "label file": "labels?",
    "query file": "query|queries",
    "judgement file": "judge?ments?|qrels",
}


def parse_workbook_path(path: Path) -> tuple[Path, str | None] | None:
    """Return the file and any sheet that `path` names, or None if it is not a workbook.

    >>> parse_workbook_path(Path("book.xlsx#Q1 2027"))[1], parse_workbook_path(Path("terms.csv"))
    ('Q1 2027', None)
    """
    match = _WORKBOOK_NAME.fullmatch(path.name)
    return match and (path.with_name(match["file"]), match["sheet"])


def read_sheet(path: Path, sheet_name: str | None, file_kind: str) -> list[tuple[int, list[str]]]:
    """Return the numbered rows of the sheet `sheet_name`, or by default of the one visible sheet that has data."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise FocusError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB. Make it smaller.")
        with CalamineWorkbook.from_path(path) as book:
            worksheets = [metadata for metadata in book.sheets_metadata if metadata.typ == SheetTypeEnum.WorkSheet]
            sheets = {
                metadata.name: sheet
                for metadata in worksheets
                if (sheet := book.get_sheet_by_name(metadata.name, load_merged_cells=False)).height
            }
    except CalamineError, zipfile.BadZipFile:
        raise FocusError(f"{path} is not a readable spreadsheet. Save it again as xlsx or CSV.") from None
    if sheet_name is None:
        if not sheets:
            return []
        visible_names = {metadata.name for metadata in worksheets if metadata.visible == SheetVisibleEnum.Visible}
        sheet_name = _select_sheet(path, list(sheets), visible_names, file_kind)
    sheets_by_folded_name = {name.casefold(): sheet for name, sheet in sheets.items()}
    if sheet_name.casefold() not in sheets_by_folded_name:
        raise FocusError(f"{path} has no filled sheet {sheet_name!r}. {choices(sheet_name, sheets)}")
    sheet = sheets_by_folded_name[sheet_name.casefold()]
    # `to_python` starts at the first filled row.
    rows = enumerate(sheet.to_python(), sheet.start[0] + 1 if sheet.start else 1)
    return [(line, [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row]) for line, row in rows]


def _select_sheet(path: Path, filled_names: list[str], visible_names: set[str], file_kind: str) -> str:
    names = [name for name in filled_names if name in visible_names]
    data_names = [name for name in names if re.fullmatch(_DATA_SHEETS[file_kind], name.strip(), re.I)]
    candidates = data_names or [name for name in names if not _NOTES_SHEET.fullmatch(name.strip())]
    if len(candidates) == 1 or len(names) == len(filled_names) == 1:
        return (candidates or names)[0]
    choosable_names = candidates or filled_names
    problem = "several filled sheets" if candidates else "data only in hidden sheets or notes"
    raise FocusError(
        f"{path} has {problem} ({', '.join(choosable_names)}). "
        f"Name the sheet with the {file_kind.removesuffix(' file')} data, as in '{path}#{choosable_names[0]}'."
    )
