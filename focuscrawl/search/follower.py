"""Keeping the index up with a running crawl."""

import time
import warnings
from contextlib import closing
from math import inf
from pathlib import Path
from threading import Event, Thread

from filelock import Timeout

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.search.indexing import Indexer
from focuscrawl.store.folder import Folder
from focuscrawl.store.layout import INDEX_LOCK
from focuscrawl.store.locks import lock

_PAUSE_SECONDS = 0.4
# Each commit makes a segment, which has to be merged later. A crawl that is short of time makes fewer.
_COMMIT_SECONDS, _BUSY_COMMIT_SECONDS, _BUSY_ENTRIES = 1.0, 4.0, 50
_LAST_SECONDS = 1.5


class Follower:
    """A thread that reads the crawl's commits. tantivy works outside the GIL, and the crawl never waits for it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._closing = Event()
        self._deadline = inf
        self._thread = Thread(target=self._run, name="focuscrawl index", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """After the last commit. What it cannot index in a moment is left to the next search or crawl."""
        self._deadline = time.monotonic() + _LAST_SECONDS
        self._closing.set()
        self._thread.join(2 * _LAST_SECONDS)

    def _run(self) -> None:
        try:
            with Folder(self._path) as folder, folder.guard():
                folder.db.rollback()
                while not self._follow(folder) and not self._closing.is_set():
                    pass
        except FocusError as error:
            warnings.warn(f"The crawl goes on without its search index. {error}", FocusWarning, stacklevel=1)

    def _follow(self, folder: Folder) -> bool:
        """False while a search is updating the index."""
        try:
            with lock(self._path / INDEX_LOCK).acquire(timeout=0.2), closing(Indexer(folder)) as indexer:
                committed_at = -inf
                while True:
                    is_last = self._closing.is_set()
                    indexer.catch_up(must_stop=lambda: time.monotonic() > self._deadline)
                    patience = _BUSY_COMMIT_SECONDS if indexer.uncommitted >= _BUSY_ENTRIES else _COMMIT_SECONDS
                    if is_last or time.monotonic() - committed_at >= patience:
                        indexer.commit()
                        committed_at = time.monotonic()
                    if is_last:
                        return True
                    self._closing.wait(_PAUSE_SECONDS)
        except Timeout:
            return False
