"""Reading a crawl's own responses. After damage, the intact records are found again by their date and URL."""

import socket
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.pages.response import Response
from focuscrawl.store.layout import WARC_FOLDER, get_warc_path
from focuscrawl.store.records import timestamp
from focuscrawl.store.schema import listings, pages, urls, warc_files
from focuscrawl.store.warc_payloads import parse_response, read_response
from focuscrawl.store.warc_records import scan_records

# DOWNLOAD_MAXSIZE can admit bodies over the default limit.
_MAX_STORED_BODY_BYTES = 2**29
_STATUS_LINE_BYTES = 16


class WarcUnavailableError(FocusError):
    """The record of a stored response is damaged or missing."""


class RemoteWarcError(WarcUnavailableError):
    """The response is in a WARC file of another worker's directory."""


class FileSurvey(NamedTuple):
    """`offsets` maps the stored offset of each intact response to its actual offset. `lost_urls` is by URL ID."""

    offsets: dict[int, int]
    lost_urls: dict[int, str]
    is_damaged: bool


def get_worker_location(crawl_directory: Path) -> str:
    return f"{socket.gethostname()}:{crawl_directory.resolve()}"


def get_file_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


class StoredResponses:
    """Never changes a file or an offset, so restoring a damaged file from a backup recovers its records."""

    def __init__(self, crawl_directory: Path, db: Connection) -> None:
        self._directory, self._db = crawl_directory, db
        self._complete_files: set[int] = set()
        self._surveys: dict[int, FileSurvey] = {}

    def load_response(self, file_id: int, offset: int) -> Response:
        """Raise WarcUnavailableError if the record is lost. The first such error for a file follows a warning."""
        path = get_warc_path(self._directory, file_id)
        if self._has_committed_size(file_id, path):  # In a shorter file, another record may be at `offset`.
            with suppress(OSError):
                return read_response(path, offset, _MAX_STORED_BODY_BYTES)
        location = self._db.scalar(select(warc_files.c.place).where(warc_files.c.id == file_id))
        is_remote = bool(location) and location != get_worker_location(self._directory)
        if path.exists() or not is_remote:
            with suppress(KeyError, OSError):
                actual_offset = self.survey_file(file_id, should_warn=not is_remote).offsets[offset]
                return read_response(path, actual_offset, _MAX_STORED_BODY_BYTES)
        if is_remote:
            raise RemoteWarcError(f"{path} is not all here. Copy it from {location}/{WARC_FOLDER}.")
        raise WarcUnavailableError(f"{path} is missing or damaged. Run 'focuscrawl refresh {self._directory}'.")

    def is_lost(self, file_id: int, offset: int) -> bool:
        try:
            self.load_response(file_id, offset)
        except WarcUnavailableError as error:
            return not isinstance(error, RemoteWarcError)
        return False

    def survey_file(self, file_id: int, *, should_warn: bool = True) -> FileSurvey:
        """Scan the file once, and warn if it is damaged."""
        if file_id not in self._surveys:
            path = get_warc_path(self._directory, file_id)
            survey = self._surveys[file_id] = self._match_records(file_id, path)
            if survey.is_damaged and should_warn:
                message = f"{path} is {'damaged' if path.exists() else 'missing'}: "
                if survey.lost_urls:
                    message += (
                        f"{len(survey.lost_urls):,} response(s) are lost, such as {min(survey.lost_urls.values())}. "
                        f"Their stored text is kept. Run 'focuscrawl refresh {self._directory}' to fetch them again."
                    )
                else:
                    message += "no stored page is affected."
                warnings.warn(message, FocusWarning, stacklevel=2)
        return self._surveys[file_id]

    def get_lost_url_ids(self) -> set[int]:
        """Return those of the files that have been surveyed."""
        return {url_id for survey in self._surveys.values() for url_id in survey.lost_urls}

    def _has_committed_size(self, file_id: int, path: Path) -> bool:
        if file_id not in self._complete_files:
            committed_size = self._db.scalar(select(warc_files.c.size).where(warc_files.c.id == file_id))
            if get_file_size(path) < (committed_size or 0):
                return False
            self._complete_files.add(file_id)
        return True

    def _match_records(self, file_id: int, path: Path) -> FileSurvey:
        offsets_by_date: dict[str, dict[int, str]] = defaultdict(dict)
        committed_size = self._db.scalar(select(warc_files.c.size).where(warc_files.c.id == file_id)) or 0
        is_damaged = get_file_size(path) < committed_size
        with suppress(FileNotFoundError):
            for item in scan_records(path, _STATUS_LINE_BYTES):
                if isinstance(item, range):
                    is_damaged |= item.start < committed_size
                elif item.fields["warc-type"] == "response" and parse_response(item).is_success:
                    offsets_by_date[item.fields.get("warc-date", "")][item.offset] = item.url
        offsets_by_identity: dict[tuple[str, str], list[int]] = defaultdict(list)
        for date, urls_by_offset in offsets_by_date.items():
            for offset, url in urls_by_offset.items():
                offsets_by_identity[date, url].append(offset)
        offsets, unmatched_rows = {}, []
        for table in (pages, listings):
            query = select(*table.c["url_id", "warc_offset", "fetched_at"], urls.c.url)
            query = query.join_from(table, urls, urls.c.id == table.c.url_id).where(table.c.warc_file == file_id)
            for row in self._db.execute(query).all():
                candidates = offsets_by_identity[timestamp(row.fetched_at), row.url]
                if earlier := [offset for offset in candidates if offset <= row.warc_offset] or candidates:
                    offsets[row.warc_offset] = earlier[-1]
                else:
                    unmatched_rows.append(row)
        # A page stored under its canonical or former URL has a record with another URL, shifted like its neighbours.
        shifts = {0, committed_size - get_file_size(path), *(stored - actual for stored, actual in offsets.items())}
        claimed_offsets, lost_urls = set(offsets.values()), {}
        for row in unmatched_rows:
            same_date = offsets_by_date[timestamp(row.fetched_at)]
            shifted = (row.warc_offset - shift for shift in shifts)
            match [offset for offset in shifted if offset in same_date and offset not in claimed_offsets]:
                case [offset]:
                    offsets[row.warc_offset] = offset
                case _:
                    lost_urls[row.url_id] = row.url
        return FileSurvey(offsets, lost_urls, is_damaged or bool(lost_urls))
