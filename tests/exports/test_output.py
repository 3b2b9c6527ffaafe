"""Output paths, CSV for spreadsheets, Parquet types, and interrupted Markdown exports."""

import csv
import signal
import sys
from codecs import BOM_UTF8
from datetime import date, datetime
from pathlib import Path

import pytest
from arro3.io import read_parquet
from support import run

from focuscrawl import FocusError, add_field, export
from focuscrawl.exports.output_directory import write_files

DOCUMENTS = {name: f"Document {name}." for name in "abcd"}
INTERRUPT_AT_THIRD_FILE = """
import os, sys, focuscrawl
def interrupt(event, arguments):
    if event == "os.rename" and "000003" in str(arguments[1]):
        os.kill(os.getpid(), int(sys.argv[1]))
sys.addaudithook(interrupt)
focuscrawl.export("out", "pages", format="markdown")
"""


def interrupt_export(signal_number):
    assert run([sys.executable, "-c", INTERRUPT_AT_THIRD_FILE, str(int(signal_number))]).returncode == -signal_number


def read_files(directory):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize(
    "name", ["x.xlsx", "x.ODS", "x.json", "x.tsv", "x.xml", "x.html", "x.csv.gz", "x.db", "x.gexf"]
)
def test_export_rejects_suffix_of_unsupported_format(searcher, name):
    searcher(DOCUMENTS)
    with pytest.raises(FocusError, match=rf"does not write \.{name.rpartition('.')[2].lower()} files"):
        export("out", name)
    assert not Path(name).exists()


def test_export_rejects_spreadsheet_suffix_despite_format():
    with pytest.raises(FocusError, match=r"export to a \.csv file"):
        export("out", "x.xlsx", format="csv")


@pytest.mark.parametrize("name", ["x", "x.ndjson", "x.jl", "x.txt", "x.out", "x.tmp", "x.2027-01-31"])
def test_export_writes_jsonl_for_suffix_of_no_other_format(searcher, name):
    searcher(DOCUMENTS)
    export("out", name)
    assert Path(name).read_text().startswith('{"url"')


def test_csv_has_bom_only_in_csv_file_with_non_ascii_text(searcher, cli):
    searcher(DOCUMENTS)
    export("out", "ascii.csv")
    assert Path("ascii.csv").read_bytes().startswith(b"url,")
    searcher(DOCUMENTS | {"e": "Café 東京", "f": "The last."})
    export("out", "pages.csv")
    piped = cli("export", "out", "--format", "csv").out
    assert Path("pages.csv").read_bytes() == BOM_UTF8 + piped.encode()
    assert [row["text"] for row in csv.DictReader(piped.splitlines())][3:] == ["Document d.", "Café 東京", "The last."]


def test_csv_reports_what_exceeds_spreadsheet_limits(searcher, cli, monkeypatch):
    monkeypatch.setattr("focuscrawl.exports.spreadsheets.MAX_ROWS", 3)
    texts = {"fits": "a" * 32_767, "long": "b" * 32_768, "astral": "\U00020000" * 20_000}
    searcher(texts)
    result = cli("export", "out", "--format", "csv")
    assert "2 cell(s) exceed the 32,767 characters" in result.err
    assert "the text of long" in result.err
    assert "4 rows exceed" in result.err
    assert [row["text"] for row in csv.DictReader(result.out.splitlines())] == list(texts.values())


def test_parquet_has_date_and_timestamp_types(searcher):
    searcher({"a": {"text": "From 2020-03-24 to 2021-01-02.", "date": "1999-12-31"}, "b": "Undated."})
    add_field("out", "start", regex=r"\d{4}-\d\d-\d\d", type="date")
    add_field("out", "days", regex=r"\d{4}-\d\d-\d\d", type="date", many=True)
    export("out", "pages.parquet")
    rows = read_parquet("pages.parquet").read_all().to_struct_array().to_pylist()
    assert [(row["published"], row["start"], row["days"]) for row in rows] == [
        (date(1999, 12, 31), date(2020, 3, 24), [date(2020, 3, 24), date(2021, 1, 2)]),
        (None, None, []),
    ]
    assert isinstance(rows[0]["fetched_at"], datetime)
    assert rows[0]["fetched_at"].tzname() == "UTC"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_markdown_export_can_be_repeated_after_interruption(searcher, signal_number):
    searcher(DOCUMENTS)
    interrupt_export(signal_number)
    for name in ("pages", "expected"):
        export("out", name, format="markdown")
    assert read_files("pages") == read_files("expected")
    assert len(read_files("pages")) == 4


@pytest.mark.parametrize("name", ["notes.md", "000001-page.md"])
def test_markdown_export_keeps_files_that_user_added_or_edited(searcher, name):
    searcher(DOCUMENTS)
    interrupt_export(signal.SIGKILL)
    Path("pages", name).write_text("Mine.")
    expected_files = read_files("pages")
    with pytest.raises(FocusError, match=f"it holds {name}"):
        export("out", "pages", format="markdown")
    assert read_files("pages") == expected_files


def test_write_files_rejects_concurrent_call():
    def generate_files():
        yield "a.md", b"a"
        with pytest.raises(FocusError, match="Another export"):
            write_files(Path("pages"), [])

    write_files(Path("pages"), generate_files())
    assert read_files("pages") == {"a.md": b"a"}
