"""Choose the export format from `--format` and the suffix of the output path."""

from mimetypes import MimeTypes
from pathlib import Path

from focuscrawl.errors import FocusError, choices

TABULAR_FORMATS = ("jsonl", "csv", "parquet")
FORMATS = (*TABULAR_FORMATS, "markdown", "graphml")

_SPREADSHEET_REMEDY = "For a spreadsheet, export to a .csv file."
_COMPRESSION_REMEDY = "Export without that suffix, or to standard output, and compress the result."
# No program could open our output under these suffixes, whatever `--format` says.
_BINARY_SUFFIX_REMEDIES = dict.fromkeys(("xlsx", "xls", "xlsm", "xlsb", "ods", "numbers"), _SPREADSHEET_REMEDY) | (
    dict.fromkeys(("gz", "bz2", "xz", "zst", "lz4", "br", "zip", "7z", "tar", "tgz"), _COMPRESSION_REMEDY)
)
# Data formats that `mimetypes` does not know.
_DATA_SUFFIXES = {
    *("arrow", "avro", "feather", "orc", "pq", "npy", "npz", "pkl", "pickle", "msgpack", "rds", "dta", "sav"),
    *("db", "duckdb", "sql", "sqlite", "sqlite3", "warc", "wacz", "tab", "toml", "gexf", "gml", "gv", "net"),
}
_GENERIC_TYPES = (None, "text/plain", "application/octet-stream")


def select_format(format: str | None, output_path: Path | None) -> str:
    """A suffix that names no format, such as `.txt` or `.2027-01-31`, gives JSONL.

    >>> select_format(None, Path("pages.CSV")), select_format("jsonl", Path("pages.json")), select_format(None, None)
    ('csv', 'jsonl', 'jsonl')
    """
    suffix = output_path.suffix.lower()[1:] if output_path else ""
    if format and format.lower() not in FORMATS:
        raise FocusError(f"Unknown format {format.lower()!r}. {choices(format, FORMATS)}")
    problem = f"Cannot export to {output_path}: focuscrawl does not write .{suffix} files."
    if remedy := _BINARY_SUFFIX_REMEDIES.get(suffix):
        raise FocusError(f"{problem} {remedy}")
    if format or suffix in FORMATS:
        return (format or suffix).lower()
    if suffix == "md":
        raise FocusError(f"Markdown is a file for each page, not one {output_path}. Give --format markdown -o DIR.")
    # A new `MimeTypes` has only the built-in table, which is the same on every machine.
    media_type, _ = MimeTypes().guess_file_type(f"output.{suffix}", strict=False)
    if suffix in _DATA_SUFFIXES or media_type not in _GENERIC_TYPES:
        raise FocusError(f"{problem} Use the suffix .jsonl, .csv, .parquet or .graphml, or name one with --format.")
    return "jsonl"
