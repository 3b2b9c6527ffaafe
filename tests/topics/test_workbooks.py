from pathlib import Path

import pytest
from openpyxl import Workbook

from focuscrawl import FocusError, load_topic
from focuscrawl.crawl.seeds import read_seeds
from focuscrawl.lab.judgements import read_judgements
from focuscrawl.lab.labels import Labels
from focuscrawl.search.runs import read_queries
from focuscrawl.topics.dictionary import read_dictionary

URL = "https://a.example/"
OTHER_ROWS = [["obsolete", "values", "from", "last", "year"]]
# By sheet name: the reader, the sheet's rows and the expected result.
CASES = {
    "Keywords": (lambda path: [entry.label for entry in read_dictionary(path)], [["solar\xa0power"]], ["solar power"]),
    "Seeds": (read_seeds, [["url"], [URL]], [URL]),
    "Labels": (lambda path: list(Labels(path).of.values()), [[URL, 1]], [{"1"}]),
    "Queries": (read_queries, [[1, "solar power"]], {"1": "solar power"}),
    "Qrels": (read_judgements, [[1, 0, 17, 2]], {"1": {"17": 2}}),
}
for_each_reader = pytest.mark.parametrize(("read_file", "rows", "expected"), CASES.values(), ids=CASES)


def write_workbook(sheets, **states):
    workbook = Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = states.get(name, "visible")
        for row in rows:
            sheet.append(row)
    workbook.save("book.xlsx")
    return Path("book.xlsx")


@for_each_reader
def test_reader_skips_hidden_sheets_and_notes(read_file, rows, expected):
    sheets = {"Old": OTHER_ROWS, "Lookup": OTHER_ROWS, "README": OTHER_ROWS, "Data": rows}
    assert read_file(write_workbook(sheets, Old="hidden", Lookup="veryHidden")) == expected


@for_each_reader
def test_reader_says_how_to_choose_among_visible_sheets(read_file, rows, expected):
    with pytest.raises(FocusError, match=r"several filled sheets \(Old, Data\).*'book.xlsx#Old'"):
        read_file(write_workbook({"Old": OTHER_ROWS, "Data": rows}))
    assert read_file(Path("book.xlsx#data")) == expected
    with pytest.raises(FocusError, match="no filled sheet 'Date'"):
        read_file(Path("book.xlsx#Date"))


@for_each_reader
def test_reader_reads_hidden_sheet_only_by_name(read_file, rows, expected):
    with pytest.raises(FocusError, match="only in hidden sheets"):
        read_file(write_workbook({"Notes": OTHER_ROWS, "Data": rows}, Data="hidden"))
    assert read_file(Path("book.xlsx#Data")) == expected


def test_readers_select_the_sheet_named_for_their_content():
    path = write_workbook({name: rows for name, (_, rows, _) in CASES.items()})
    assert [read_file(path) for read_file, _, _ in CASES.values()] == [expected for _, _, expected in CASES.values()]


def test_load_topic_accepts_sheet_name():
    write_workbook({"A": [["garlic"]], "B": [["inverter"]]})
    assert [label for _, label in load_topic("book.xlsx#B").graph.nodes(data="label")] == ["inverter"]
