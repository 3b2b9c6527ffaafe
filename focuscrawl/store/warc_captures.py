"""Which of the captures in a set of WARC files stands for each URL."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import FocusError
from focuscrawl.freshness.history import moment
from focuscrawl.pages.urls import resolve, url_key
from focuscrawl.store.warc_payloads import parse_response
from focuscrawl.store.warc_records import Record, scan_records

type OnProblem = Callable[[Path, str], None]

_SCANNED_BLOCK_BYTES = 2**13
_NOT_MODIFIED = 304
# 202, 204, 206 and 304 lack the resource. Other errors describe the server or the client at that time.
_CONCLUSIVE_STATUSES = (200, 203, 301, 302, 303, 307, 308, 404, 410)


class Capture(NamedTuple):
    """`date` is 0 if unknown. For a revisit record, `original` is the capture that holds the payload."""

    path: Path
    offset: int
    date: float
    status: int
    is_conclusive: bool
    original: Capture | None = None


def select_captures(paths: Iterable[Path], on_problem: OnProblem) -> dict[str, Capture]:
    """Return the latest conclusive capture of each normalized URL, or else its latest. Ties go to the later record."""
    index = _CaptureIndex()
    for path in paths:
        damaged_ranges = []
        try:
            for item in scan_records(path, _SCANNED_BLOCK_BYTES):
                if isinstance(item, range):
                    damaged_ranges.append(item)
                else:
                    index.add_record(path, item)
        except OSError as error:
            on_problem(path, f"Cannot read {path}: {error.strerror}.")
        except FocusError as error:
            on_problem(path, str(error))
        if damaged_ranges:
            byte_count, offset = sum(map(len, damaged_ranges)), damaged_ranges[0].start
            on_problem(path, f"{path} is damaged: skipped {byte_count:,} bytes, the first at offset {offset:,}.")
    index.resolve_revisits(on_problem)
    return index.select_latest()


class _CaptureIndex:
    def __init__(self) -> None:
        self._captures: dict[str, list[Capture]] = defaultdict(list)
        self._originals: dict[str, Capture] = {}  # By record ID and by payload digest.
        self._revisits: list[tuple[str, int, dict[str, str]]] = []
        self._non_get_ids: set[str] = set()
        self._non_get_locations: set[tuple[Path, int]] = set()

    def add_record(self, path: Path, record: Record) -> None:
        fields, url = record.fields, resolve(record.url)
        record_type, request_id = fields["warc-type"], fields.get("warc-concurrent-to")
        if record_type == "request" and record.block.startswith((b"POST ", b"HEAD ", b"PUT ", b"OPTIONS ")):
            self._non_get_ids.update(filter(None, (fields.get("warc-record-id"), request_id)))
        if not url or record_type not in ("response", "resource", "revisit"):
            return
        response, key = parse_response(record), url_key(url)
        target = resolve(response.header("location"), url) if response.status // 100 == 3 else None
        is_conclusive = response.status in _CONCLUSIVE_STATUSES and not (target and url_key(target) == key)
        capture = Capture(
            path, record.offset, moment(fields.get("warc-date", "")) or 0.0, response.status, is_conclusive
        )
        if request_id in self._non_get_ids:
            self._non_get_locations.add((path, record.offset))
        if record_type == "revisit":
            self._revisits.append((key, len(self._captures[key]), fields))
        else:
            for name in ("warc-record-id", "warc-payload-digest"):
                if name in fields:
                    self._originals[fields[name]] = capture
        self._captures[key].append(capture)

    def resolve_revisits(self, on_problem: OnProblem) -> None:
        """Link each revisit record to its original, which may be in any file. Drop those that have none."""
        revisits = [(key, index, self._captures[key][index], fields) for key, index, fields in self._revisits]
        dropped = {capture for _, _, capture, _ in revisits}
        resolved = []
        for key, index, revisit, fields in revisits:
            if original := self._find_original(key, revisit, fields, dropped):
                has_own_status = revisit.status not in (0, _NOT_MODIFIED)
                source = revisit if has_own_status else original
                resolved.append((key, index, revisit._replace(is_conclusive=source.is_conclusive, original=original)))
        for key, index, capture in resolved:
            self._captures[key][index] = capture
        unresolved = [capture for key, index, capture, _ in revisits if not self._captures[key][index].original]
        for key in {key for key, *_ in revisits}:
            self._captures[key] = [capture for capture in self._captures[key] if capture not in dropped]
        if unresolved:
            path = unresolved[0].path
            on_problem(path, f"Skipped {len(unresolved):,} revisit record(s) with no original, the first in {path}.")

    def select_latest(self) -> dict[str, Capture]:
        originals = filter(None, map(self._originals.get, self._non_get_ids))
        non_get = self._non_get_locations | {capture[:2] for capture in originals}

        def get_rank(capture: Capture) -> tuple[bool, bool, float]:
            return capture[:2] not in non_get, capture.is_conclusive, capture.date

        return {key: max(reversed(captures), key=get_rank) for key, captures in self._captures.items() if captures}

    def _find_original(
        self, key: str, revisit: Capture, fields: dict[str, str], revisits: set[Capture]
    ) -> Capture | None:
        """Follow the references of WARC 1.1, section 6.7, from the most specific."""
        for name in ("warc-refers-to", "warc-payload-digest"):
            is_usable = name == "warc-refers-to" or "not-modified" not in fields.get("warc-profile", "")
            if is_usable and (original := self._originals.get(fields.get(name, ""))):
                return original
        target = resolve(fields.get("warc-refers-to-target-uri", "").strip("<>"))
        candidates = [
            capture for capture in self._captures.get(url_key(target) if target else key, ()) if capture not in revisits
        ]
        if date := moment(fields.get("warc-refers-to-date", "")):
            return next((capture for capture in candidates if int(capture.date) == int(date)), None)
        earlier = [capture for capture in candidates if capture.status == 200 and capture.date <= revisit.date]
        return max(reversed(earlier), key=lambda capture: capture.date, default=None)
