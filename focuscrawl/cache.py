"""Tables that every process would otherwise spend a third of a second on. The folder may be deleted at any time."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

from focuscrawl.errors import FocusError
from focuscrawl.files import replacing


def cached(name: str, sources: Iterable[str | Path], make: Callable[[], bytes]) -> bytes:
    """What `make` gives. `sources` are the files of data and of code that it depends on."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    if not home.is_absolute():  # This user has no home.
        return make()
    stamps = [(str(source), (found := Path(source).stat()).st_size, found.st_mtime_ns) for source in sources]
    # One file for each set of sources, so that a new version takes the place of the old.
    path = home / "focuscrawl" / f"{name}-{_digest([source for source, _, _ in stamps]).hex()}"
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:8] == _digest((stamps, crc32(data := stored[8:]))):
            return data
    data = make()
    with suppress(FocusError), replacing(path) as file:
        file.write(_digest((stamps, crc32(data))) + data)
    return data


def _digest(value: object) -> bytes:
    return blake2b(repr(value).encode(), digest_size=8).digest()
