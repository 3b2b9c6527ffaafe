"""WARC files: appending responses, and reading them back by URL."""

import base64
import hashlib
import os
import time
import uuid
import warnings
from collections.abc import Iterable
from dataclasses import replace
from http.client import responses as reason_phrases
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from isal import isal_zlib

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import url_key
from focuscrawl.store.layout import get_warc_path, peek_warc_sizes
from focuscrawl.store.records import timestamp
from focuscrawl.store.warc_captures import OnProblem, select_captures
from focuscrawl.store.warc_payloads import read_response
from focuscrawl.store.warc_records import GZIP_WBITS

# The body is stored decoded, so the first three would misdescribe it. A cookie may be a key to the user's account.
_DROPPED_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "set-cookie")


class WarcWriter:
    """Appends one gzip member a record to an open file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, os.SEEK_END)

    def write(self, response: Response, now: float) -> int:
        """Returns the record's offset."""
        if not self.size:
            about = f"software: focuscrawl/{version('focuscrawl')}\r\nformat: WARC File Format 1.1\r\n"
            self._append("warcinfo", now, "Content-Type: application/warc-fields", about.encode())
        offset = self.size
        lines = [f"HTTP/1.1 {response.status} {reason_phrases.get(response.status, '')}"]
        lines += [f"{name}: {value}" for name, value in response.headers if name.lower() not in _DROPPED_HEADERS]
        lines += [f"Content-Length: {len(response.body)}", "", ""]
        head = "\r\n".join(line.replace("\r", " ").replace("\n", " ") for line in lines).encode("latin-1", "replace")
        digest = base64.b32encode(hashlib.sha1(response.body, usedforsecurity=False).digest()).decode()
        fields = (
            f"WARC-Target-URI: {response.url}\r\nWARC-Payload-Digest: sha1:{digest}\r\n"
            "Content-Type: application/http; msgtype=response"
        )
        if response.is_truncated:
            fields += "\r\nWARC-Truncated: unspecified"
        self._append("response", now, fields, head + response.body)
        return offset

    def _append(self, kind: str, now: float, fields: str, block: bytes) -> None:
        head = (
            f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <{uuid.uuid4().urn}>\r\n"
            f"WARC-Date: {timestamp(now)}\r\n{fields}\r\nContent-Length: {len(block)}\r\n\r\n"
        )
        self.size += self._file.write(isal_zlib.compress(head.encode() + block + b"\r\n\r\n", 1, GZIP_WBITS))


def _warn_of_problem(_path: Path, message: str) -> None:
    warnings.warn(message, FocusWarning, stacklevel=3)


class Archive:
    """WARC files as a web. `places` maps each normalized URL to its capture.

    `on_problem` receives each file that is damaged or unreadable, with a message. It is an error if no page is left.
    """

    def __init__(self, sources: Iterable[str | Path], on_problem: OnProblem = _warn_of_problem) -> None:
        source_paths = [Path(source).expanduser() for source in sources]
        self.paths = [path for source in source_paths for path in _warc_files(source)]
        problems: dict[Path, list[str]] = {}
        self.places = select_captures(self.paths, lambda path, message: problems.setdefault(path, []).append(message))
        for source in source_paths:
            for file_id, size in peek_warc_sizes(source).items():
                path = get_warc_path(source, file_id)
                if size > (path.stat().st_size if path.exists() else 0):
                    problems.setdefault(path, [f"{path} is missing or damaged: some of its records are lost."])
        if not self.places:
            cause = next(iter(problems.values()), ["Give a WARC file with http or https responses."])[0]
            raise FocusError(f"{', '.join(map(str, self.paths))} holds no web pages. {cause}")
        for path, messages in problems.items():
            on_problem(path, " ".join(messages))

    def get(self, url: str) -> Response | None:
        capture = self.places.get(url_key(url))
        if capture is None:
            return None
        response = read_response(capture.path, capture.offset)
        if capture.original:
            original = read_response(capture.original.path, capture.original.offset)
            if response.status in (0, 304):
                response = original
            else:
                response = replace(response, body=original.body, is_truncated=original.is_truncated)
        # Generated files are dated at the epoch.
        return replace(response, url=url, captured_at=capture.date if 0 < capture.date < time.time() else None)


def _warc_files(path: Path) -> list[Path]:
    if not path.exists():
        raise FocusError(f"Cannot read {path}: there is no such file. Check the path.")
    if not path.is_dir():
        return [path]
    found = sorted(file for pattern in ("*.warc", "*.warc.gz", "warc/*.warc.gz") for file in path.glob(pattern))
    if not found:
        raise FocusError(f"{path} holds no WARC files. Give a WARC file, a folder of them or a crawl folder.")
    return found
