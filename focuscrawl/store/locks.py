"""The locks that let one process at a time crawl a folder, or write its index."""

import fcntl
from pathlib import Path

from filelock import BaseFileLock, FileLock


def lock(path: Path) -> BaseFileLock:
    return FileLock(path, thread_local=False)


def is_held(path: Path) -> bool:
    """Probe with a shared lock, which needs no write access and does not conflict with other probes."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
