"""Local documents as pages: HTML, text and PDF files, JSONL records, WARC files, and folders and crawls of these."""

import gzip
import json
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from io import TextIOWrapper
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.pages.response import MAX_BODY_BYTES, RECORD_TYPE, Response
from focuscrawl.parser_pool.pool import ParseFailure
from focuscrawl.parsing.dates import parse_date_value
from focuscrawl.parsing.isolated import create_page_pool
from focuscrawl.parsing.metadata import PageMetadata
from focuscrawl.parsing.page import ParsedPage, create_text_page
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.layout import is_crawl_folder
from focuscrawl.store.warc import Archive

LOCAL_BASE_URL = "http://localhost/"
"""The URL under which a local file is parsed."""

_TEXT = (".txt", ".text", ".md", ".rst")
_RECORDS = (".jsonl", ".ndjson", ".jl")
_IN_FOLDERS = (*_TEXT, *_RECORDS, ".html", ".htm", ".xhtml", ".pdf", ".warc")
_MAX_BODY_MIB = MAX_BODY_BYTES // 2**20


class Document(NamedTuple):
    """`source` is a file's path, a record's id or a page's URL. `file` holds it. `url` may be empty."""

    source: str
    page: ParsedPage
    file: Path
    url: str = ""
    content_type: str = "text/plain"
    body: bytes = b""


class _UnparsedDocument(NamedTuple):
    source: str
    file: Path
    url: str
    response: Response


class _SkippedInput(NamedTuple):
    file: Path
    message: str


type _Input = Document | _UnparsedDocument | _SkippedInput


def read_documents(paths: Iterable[str | Path], left_out: list[Path] | None = None) -> Iterator[Document]:
    """Yield the documents in order. Files and WARC records are parsed in the parser pool.

    One that fails to parse, and an unreadable file in a directory, gets a warning, and its file is added to `left_out`.
    A parse failure is an error if that file is the only path.
    """
    input_paths = [_existing(path) for path in paths]
    warc_inputs = _WarcInputs([file for path in input_paths for file in _list_files(path) if _kind(file) == ".warc"])
    for item in _parse_inputs(chain.from_iterable(_read_path(path, warc_inputs) for path in input_paths)):
        if isinstance(item, Document):
            warn_if_truncated(item.source, item.page.truncations)
            yield item
        elif input_paths == [item.file] and _kind(item.file) != ".warc":
            raise FocusError(item.message)
        else:
            warnings.warn(f"Left out: {item.message}", FocusWarning, stacklevel=2)
            if left_out is not None:
                left_out.append(item.file)


def warn_if_truncated(source: str, truncations: Sequence[Truncation]) -> None:
    if truncations:
        descriptions = "; ".join(truncation.description for truncation in truncations)
        warnings.warn(f"{source} is truncated: {descriptions}.", FocusWarning, stacklevel=2)


def _existing(given: str | Path) -> Path:
    path = Path(given).expanduser()
    if not path.exists():
        raise FocusError(f"There is no file {given}. Check the path.")
    return path


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _parse_inputs(inputs: Iterable[_Input]) -> Iterator[Document | _SkippedInput]:
    for input_type, group in groupby(inputs, type):
        if input_type is not _UnparsedDocument:
            yield from cast(Iterator[Document | _SkippedInput], group)
            continue
        with create_page_pool() as pool:
            unparsed = cast(Iterator[_UnparsedDocument], group)
            for (source, file, url, response), page in pool.map(unparsed, lambda item: item.response):
                if isinstance(page, ParseFailure):
                    yield _SkippedInput(file, f"Cannot read {source}: {str(page).rstrip('.')}. Check the file.")
                elif _kind(file) != ".warc" or page.kind not in (PageKind.LISTING, PageKind.OTHER):
                    yield Document(source, page, file, url, response.header("content-type"), response.body)


def _read_path(path: Path, warc_inputs: _WarcInputs) -> Iterator[_Input]:
    try:
        if is_crawl_folder(path):
            yield from _read_crawl(path)
        elif path.is_dir():
            yield from _read_directory(path, warc_inputs)
        elif _kind(path) == ".warc":
            yield from warc_inputs.read_file(path)
        elif _kind(path) in _RECORDS:
            yield from _records(path)
        else:
            yield _read_file(path)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise FocusError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the file.") from None


def _read_crawl(path: Path) -> Iterator[Document]:
    # Importing SQLAlchemy would slow `score` on plain files.
    from focuscrawl.store.folder import Folder
    from focuscrawl.store.searchable import collected
    from focuscrawl.store.truncations import get_truncation_counts

    with Folder(path) as store:
        warn_if_truncated(f"Some content of {path}", list(map(Truncation, get_truncation_counts(store))))
        for _, stored, original, _ in collected(store):
            page = create_text_page(stored.url, stored.title, stored.text, PageMetadata(published=stored.published))
            response = original()
            yield Document(stored.url, page, path, stored.url, response.header("content-type"), response.body)


def _list_files(path: Path) -> list[Path]:
    """Return `path`, or the document files in that directory. A crawl directory has none."""
    if not path.is_dir():
        return [path]
    if is_crawl_folder(path):
        return []
    visible = (file for file in path.rglob("*") if "/." not in f"/{file.relative_to(path).as_posix()}")
    return sorted(file for file in visible if _kind(file) in _IN_FOLDERS and file.is_file())


def _read_directory(path: Path, warc_inputs: _WarcInputs) -> Iterator[_Input]:
    files = _list_files(path)
    if not files:
        raise FocusError(f"{path} holds no documents. Give HTML, text, PDF, JSONL or WARC files.")
    for file in files:
        try:
            yield from _read_path(file, warc_inputs)
        except FocusError as error:
            yield _SkippedInput(file, str(error))


class _WarcInputs:
    """The WARC files of one run, read as one archive: a URL's captures and revisit records may be in several."""

    def __init__(self, paths: list[Path]) -> None:
        self._problems: dict[Path, str] = {}
        self._urls_by_path: dict[Path, list[str]] = defaultdict(list)
        self._error: FocusError | None = None
        try:
            self._archive = Archive(paths, self._problems.__setitem__)
        except FocusError as error:
            self._error = error
            return
        for url, capture in self._archive.places.items():
            self._urls_by_path[capture.path].append(url)

    def read_file(self, path: Path) -> Iterator[_Input]:
        """Yield the pages whose selected capture is in `path`."""
        if self._error:
            raise self._error
        if path in self._problems:
            yield _SkippedInput(path, self._problems[path])
        for url in self._urls_by_path[path]:
            if (response := self._archive.get(url)) and response.is_readable:
                if len(response.body) > MAX_BODY_BYTES:
                    yield _SkippedInput(path, f"{url} in {path} is over the limit of {_MAX_BODY_MIB} MiB for a page.")
                else:
                    yield _UnparsedDocument(url, path, url, response)


def _read_file(path: Path) -> _UnparsedDocument:
    with _open_binary(path) as file:
        body = file.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise FocusError(f"{path} is over the limit of {_MAX_BODY_MIB} MiB for a page. Split it.")
    if body.startswith((b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff")) or _kind(path) in (".json", ".csv"):
        raise FocusError(f"{path} is not HTML, text, PDF or JSONL. Convert it; a file of records must end in .jsonl.")
    headers = (("Content-Type", "text/plain" if _kind(path) in _TEXT else ""),)
    return _UnparsedDocument(str(path), path, path.resolve().as_uri(), Response(LOCAL_BASE_URL, 200, headers, body))


def _open_binary(path: Path) -> gzip.GzipFile | BinaryIO:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _records(path: Path) -> Iterator[Document]:
    # Latin-1 maps bytes one to one, so lines are split on any newline and then decoded separately.
    with TextIOWrapper(_open_binary(path), "latin-1") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_BODY_BYTES + 1).encode("latin-1"), b""), 1):
            if not line.strip(b" \t\r\n\x1a\xef\xbb\xbf"):
                continue
            place = f"{path}, line {number}"
            if len(line) > MAX_BODY_BYTES:
                raise FocusError(f"{place} is over the limit of {_MAX_BODY_MIB} MiB for a record. Split it.")
            try:
                record = json.loads(line.decode("utf-8-sig"))
            except UnicodeDecodeError:
                raise FocusError(f"{place} is not UTF-8. Save the file as UTF-8.") from None
            except (ValueError, RecursionError) as error:
                cause = f"{error.msg}, column {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
                raise FocusError(f"{place} is not valid JSON ({cause}). Write one whole object a line.") from None
            if isinstance(record, list):
                raise FocusError(f"{place} is a JSON array. Write one object a line, as `jq -c '.[]'` does.")
            fields = {key.lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
            if "text" not in fields or not isinstance(fields["text"] or "", str):
                raise FocusError(f'{place} has no "text" string. Give each record an id, a title and a text.')
            yield _record(fields, path, number)


def _record(fields: dict[str, Any], path: Path, number: int) -> Document:
    def first(*keys: str) -> str:
        value = next((fields[key] for key in keys if fields.get(key) not in (None, "")), "")
        return str(value).encode(errors="replace").decode()  # JSON can escape half a surrogate pair, which is no text.

    source = first("id", "_id", "url") or f"{path.resolve().as_uri()}#{number}"
    declared = PageMetadata(published=parse_date_value(day := first("published", "date")))
    if day and not declared.published:
        message = f"{path} has dates that name no one day, and those count as none. Write them like 2020-03-24."
        warnings.warn(message, FocusWarning, stacklevel=2)
    page = create_text_page(source, first("title"), first("text"), declared)
    others = json.dumps(fields | {"text": None}, ensure_ascii=False).encode(errors="replace")
    return Document(source, page, path, first("url"), RECORD_TYPE, others)
