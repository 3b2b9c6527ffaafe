"""The WARC files that one process appends to. SQL knows how much of each has been committed."""

import fcntl
import os
from contextlib import suppress
from typing import BinaryIO

from sqlalchemy import func, select, update

from focuscrawl.pages.response import Response
from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import settings, warc_files
from focuscrawl.store.stored_responses import get_file_size, get_worker_location
from focuscrawl.store.warc import WarcWriter

FILE_BYTES = 2**30

# Settings: the active file's mtime at the last commit, and the IDs of damaged files with whether any page is affected.
_MTIME_SETTING, _DAMAGE_SETTING = "warc_mtime_ns", "damaged_warc_files"


def place_of(folder: Folder) -> str:
    """A folder with its own database may be moved, and has no place."""
    return get_worker_location(folder.path) if folder.is_shared else ""


def check_warc_files(store: Folder, *, include_modified: bool = False) -> dict[str, bool]:
    """Survey the local files that may be damaged, which warns of each. Return the new value of `_DAMAGE_SETTING`.

    Those are the files that are too short or have lost a page, and optionally those modified after the last commit.
    """
    stored = store.settings(_MTIME_SETTING, _DAMAGE_SETTING)
    damaged_files: dict[str, bool] = dict(stored.get(_DAMAGE_SETTING, {}))
    rows = store.db.execute(
        select(warc_files).where(warc_files.c.place == place_of(store)).order_by(warc_files.c.id)
    ).all()
    for row in rows:
        path, key = store.warc_path(row.id), str(row.id)
        size = get_file_size(path)
        is_suspect = damaged_files.get(key, size < row.size)
        if include_modified and not store.is_shared and 0 < size <= row.size:
            committed_mtime = stored.get(_MTIME_SETTING)  # Format 1 has none.
            is_suspect |= path.stat().st_mtime_ns > committed_mtime if committed_mtime else row is rows[-1]
        if is_suspect:
            damaged_files.pop(key, None)
            if (survey := store.responses.survey_file(row.id)).is_damaged:
                damaged_files[key] = bool(survey.lost_urls)
    return damaged_files


class WarcFiles:
    """A writer holds a lock on its file, so workers may share a folder, and a file with no lock has no live writer.

    `dead_workers` are those that it has found to be so. `written` counts the bytes of this run.
    """

    _file: BinaryIO

    def __init__(self, folder: Folder) -> None:
        self._folder, self._place = folder, place_of(folder)
        self.written = 0
        self.worker_id: int | None = None
        damaged_files = check_warc_files(folder, include_modified=True)
        folder.begin_writing()
        if not folder.is_shared:
            folder.put(settings, [{"name": _DAMAGE_SETTING, "value": damaged_files}])
        unfinished, self.dead_workers = self.tidy()
        self._open(*unfinished[-1] if unfinished else self._next())

    def tidy(self) -> tuple[list[tuple[int, int]], list[int]]:
        """Cut what a kill has left uncommitted. Returns the free files that have room, and who was writing them."""
        unfinished, writers = [], []
        here = select(warc_files).where(warc_files.c.place == self._place, warc_files.c.size < FILE_BYTES)
        for row in self._folder.db.execute(here.order_by(warc_files.c.id)).all():
            path = self._folder.warc_path(row.id)
            # A short file is damaged, and is never appended to. A worker's file may be on a machine of the same name.
            if get_file_size(path) < row.size or (self._folder.is_shared and not path.exists()):
                continue
            with suppress(BlockingIOError), self._locked(row.id, row.size):
                unfinished.append((row.id, row.size))
                writers += [row.worker_id] * (row.worker_id is not None)
        return unfinished, writers

    def write(self, response: Response, now: float) -> tuple[int, int]:
        """Returns the file's number and the record's offset."""
        before, offset = self._writer.size, self._writer.write(response, now)
        self.written += self._writer.size - before
        return self._number, offset

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def save(self) -> None:
        """After `sync`, in the transaction that refers to the records."""
        state = {"size": self._writer.size, "worker_id": self.worker_id}
        self._folder.db.execute(update(warc_files).where(warc_files.c.id == self._number).values(state))
        if not self._folder.is_shared:
            self._folder.put(settings, [{"name": _MTIME_SETTING, "value": os.fstat(self._file.fileno()).st_mtime_ns}])
        if self._writer.size >= FILE_BYTES:
            self.close()
            self._open(*self._next())

    def close(self) -> None:
        with suppress(OSError):  # Only uncommitted records are lost.
            self._file.close()

    def _next(self) -> tuple[int, int]:
        number = self._folder.db.scalar(select(func.coalesce(func.max(warc_files.c.id) + 1, 0))) or 0
        while (path := self._folder.warc_path(number)).exists() and path.stat().st_size:  # Never ours to replace.
            number += 1
        self._folder.put(warc_files, [{"id": number, "size": 0, "place": self._place, "worker_id": self.worker_id}])
        return number, 0

    def _open(self, number: int, size: int) -> None:
        self._file = self._locked(number, size)
        self._number, self._writer = number, WarcWriter(self._file)

    def _locked(self, number: int, size: int) -> BinaryIO:
        path = self._folder.warc_path(number)
        path.parent.mkdir(exist_ok=True)
        file = path.open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.truncate(size)
        except OSError:
            file.close()
            raise
        return file
