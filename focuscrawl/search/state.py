"""Which index is a folder's, and how far it has followed the folder."""

import os
import time
import warnings
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from msgspec import Struct, json
from tantivy import Index

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.files import replacing
from focuscrawl.pages.privacy import Restriction
from focuscrawl.search import schema
from focuscrawl.search.integrity import is_index_intact
from focuscrawl.store.layout import INDEX_FOLDER, INDEX_LOCK, LOCK, Version, is_shared, peek_version

type OnProgress = Callable[[int, int], None]

_STATE = "state.json"
_RESTRICTED_PREFIX = "without-"
_POLL_SECONDS = 0.1
_MAX_REBUILDS = 5


class IndexState(Struct, frozen=True):
    """Each rebuild is a new `generation`, in a folder of its own, so searches go on meanwhile."""

    format: int
    generation: int
    version: Version

    def open(self, path: Path) -> Index | None:
        """None if it is damaged, or of a format that tantivy no longer reads."""
        directory = generation_folder(path, self.generation)
        if not is_index_intact(directory):
            return None
        try:
            index = _open_index(directory)
        except OSError, ValueError:
            return None
        if index.schema != schema.build_schema(self.version.setup):
            return None
        return schema.register_analyzers(index, self.version.setup)


def _open_index(directory: Path) -> Index:
    with ExitStack() as stack:
        if not os.access(directory, os.W_OK, effective_ids=True):
            # tantivy takes a lock file while it maps the segments, so give it a writable directory of links.
            link_directory = Path(stack.enter_context(TemporaryDirectory(prefix="focuscrawl-index-")))
            for file in directory.resolve().iterdir():
                if file.suffix != ".lock":
                    (link_directory / file.name).symlink_to(file)
            directory = link_directory
        index = Index.open(str(directory))
        index.config_reader("manual")
        return index


def get_index_root(path: Path, excluded: Collection[Restriction]) -> Path:
    """Return the directory whose `index` leaves out what has one of the restrictions `excluded`.

    It is a separate index, since a filter would leak through document frequencies, suggestions and prefix expansion.
    """
    return path / INDEX_FOLDER / (_RESTRICTED_PREFIX + "-".join(sorted(excluded))) if excluded else path


def invalidate_restricted_indexes(path: Path) -> None:
    """Have each be rebuilt by its next search."""
    for root in (path / INDEX_FOLDER).glob(f"{_RESTRICTED_PREFIX}*"):
        (root / INDEX_FOLDER / _STATE).unlink(missing_ok=True)


def generation_folder(path: Path, generation: int) -> Path:
    return path / INDEX_FOLDER / str(generation)


def read_state(path: Path) -> IndexState | None:
    try:
        state = json.decode((path / INDEX_FOLDER / _STATE).read_bytes(), type=IndexState)
    except OSError, ValueError:
        return None
    return state if state.format == schema.FORMAT else None


def write_state(path: Path, state: IndexState) -> None:
    """After tantivy's commit. A kill in between costs nothing, since indexing an entry again replaces it."""
    with replacing(path / INDEX_FOLDER / _STATE) as file:
        file.write(json.encode(state))


def current_index(
    path: Path,
    on_progress: OnProgress,
    known: tuple[IndexState, Index] | None = None,
    *,
    wait: bool = True,
    excluded: Collection[Restriction] = (),
) -> tuple[IndexState, Index]:
    """Brings the index up to date, unless a running crawl is keeping it so. `known` is an earlier result.

    Without `wait`, an index that is merely behind is returned as it is, and catches up in a thread.
    """
    has_updated, rebuild_count, root = False, 0, get_index_root(path, excluded)
    while True:
        state, version = read_state(root), _shared_version(path) if is_shared(path) else peek_version(path)
        if known and known[0] == state and is_index_intact(generation_folder(root, known[0].generation)):
            index: Index | None = known[1]
        else:
            index = state.open(root) if state else None
        if state and index and state.version == version:
            return state, index

        from focuscrawl.store.locks import is_held

        is_busy = is_held(root / INDEX_LOCK)
        if state and index and version and state.version.setup == version.setup:
            if not (wait or is_busy):
                Thread(target=_update_in_background, args=[path, on_progress, excluded], daemon=True).start()
            if not wait or has_updated or (is_busy and is_held(path / LOCK)):
                return state, index
        if is_busy:
            time.sleep(_POLL_SECONDS)
        else:
            if (rebuild_count := 0 if index else rebuild_count + 1) > _MAX_REBUILDS:
                raise FocusError(f"Cannot open the index of {path}, even after rebuilding it. Check the disk.")
            _update(path, on_progress, excluded)
            # No crawl maintains these indexes, and one may be adding pages faster than this loop can follow.
            has_updated = is_shared(path) or bool(excluded)


def _shared_version(path: Path) -> Version:
    from focuscrawl.store.folder import Folder
    from focuscrawl.store.searchable import version_of

    with Folder(path) as folder:
        return version_of(folder)


def _update_in_background(path: Path, on_progress: OnProgress, excluded: Collection[Restriction]) -> None:
    try:
        _update(path, on_progress, excluded)
    except FocusError as error:
        warnings.warn(f"Search results may be outdated. {error}", FocusWarning, stacklevel=1)


def _update(path: Path, on_progress: OnProgress, excluded: Collection[Restriction]) -> None:
    from focuscrawl.search.indexing import update_index

    update_index(path, on_progress, wait=False, excluded=excluded)
