"""Bringing the index up to its folder."""

import os
import shutil
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from filelock import Timeout
from msgspec import structs
from tantivy import Index, IndexWriter

from focuscrawl.errors import FocusError, FocusNote
from focuscrawl.pages.privacy import Restriction
from focuscrawl.search import schema
from focuscrawl.search.integrity import delete_meta_checksum, is_index_intact, save_meta_checksum
from focuscrawl.search.state import IndexState, OnProgress, generation_folder, get_index_root, read_state, write_state
from focuscrawl.store.folder import Folder
from focuscrawl.store.layout import INDEX_FOLDER, INDEX_LOCK, Setup, Version
from focuscrawl.store.locks import lock
from focuscrawl.store.searchable import changes, count_changes, version_of

_HEAP_BYTES = 96 * 2**20
# tantivy queues 10,000 documents whatever their size, so only a commit bounds the memory that they hold.
_CHARS_A_COMMIT, _ENTRIES_A_COMMIT = 100_000_000, 100_000


class Indexer:
    """The caller holds the index's lock until it has closed this. `uncommitted` counts what searches cannot see yet."""

    def __init__(self, folder: Folder, threads: int = 1, excluded: Collection[Restriction] = ()) -> None:
        self._excluded, self._root = excluded, get_index_root(folder.path, excluded)
        self._folder, self._threads = folder, threads
        self._writer: IndexWriter | None = None
        self._state: IndexState | None = None
        self._is_building = False
        self.uncommitted = self._uncommitted_chars = 0

    def catch_up(
        self,
        on_progress: OnProgress = lambda done, total: None,
        *,
        rebuild: bool = False,
        must_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Hand tantivy what has changed. If the index cannot follow, a new one is begun."""
        folder = self._folder
        try:
            with folder.guard(), self._guard():
                goal = version_of(folder)
                state = None if rebuild else self._state or read_state(self._root)
                if not (state and _can_reach(state.version, goal)):
                    state = self._begin(goal.setup)
                elif not self._open(state):
                    warnings.warn(f"The index of {folder.path} is damaged. Rebuilding it.", FocusNote, stacklevel=2)
                    state = self._begin(goal.setup)
                elif not (self._is_building or read_state(self._root)):  # The next commit rewrites the state file.
                    self.uncommitted = max(1, self.uncommitted)
                if state.version != goal and not self._add_changes(state, on_progress, must_stop):
                    return
                self._state = structs.replace(state, version=goal)
                if self._is_building:
                    self._is_building = False
                    self._publish()
        finally:
            folder.db.rollback()  # The next call sees later commits.

    def commit(self) -> None:
        if self.uncommitted:
            with self._guard():
                self._publish()

    def close(self) -> None:
        """What is not committed is dropped."""
        writer, state, self._writer, self._state = self._writer, self._state, None, None
        if writer and state:
            with self._guard():
                writer.wait_merging_threads()
            save_meta_checksum(generation_folder(self._root, state.generation))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:  # That is how tantivy reports a failed write.
            path = self._folder.path
            remedy = f"Check the disk, then run 'focuscrawl index {path} --rebuild'."
            raise FocusError(f"Cannot update the index of {path}: {error}. {remedy}") from error

    def _open(self, state: IndexState) -> bool:
        """Return whether the index is intact, and has a writer."""
        directory = generation_folder(self._root, state.generation)
        if self._writer:
            return is_index_intact(directory)
        if index := state.open(self._root):
            delete_meta_checksum(directory)
            self._writer, self._state = index.writer(_HEAP_BYTES, self._threads), state
        return self._writer is not None

    def _begin(self, setup: Setup) -> IndexState:
        """Searches keep to the old index until the new one is whole."""
        with suppress(FocusError):  # A merge may have failed on a damaged segment.
            self.close()
        path = self._root
        in_use = read_state(path)
        generation = max([0, *_generations(path), in_use.generation if in_use else 0]) + 1
        _remove_generations(path, but=in_use.generation if in_use else None)
        home = generation_folder(path, generation)
        home.mkdir()
        index = schema.register_analyzers(Index(schema.build_schema(setup), str(home)), setup)
        self._writer, self._is_building = index.writer(_HEAP_BYTES, self._threads), True
        self._state = IndexState(schema.FORMAT, generation, Version(0, 0, setup))
        return self._state

    def _add_changes(self, state: IndexState, on_progress: OnProgress, must_stop: Callable[[], bool]) -> bool:
        """Whether it has added them all."""
        writer, total = self._writer, count_changes(self._folder, state.version)
        assert writer
        with closing(changes(self._folder, state.version, self._excluded)) as found:
            for done, (key, entry, reached) in enumerate(found, 1):
                if not self._is_building:
                    writer.delete_documents_by_term(schema.KEY, key)
                if entry:
                    writer.add_document(schema.as_document(key, entry, reached.setup))
                    self._uncommitted_chars += len(entry.text)
                self._state = structs.replace(state, version=reached)
                self.uncommitted += 1
                if self._uncommitted_chars >= _CHARS_A_COMMIT or self.uncommitted >= _ENTRIES_A_COMMIT:
                    self._publish()
                on_progress(done, total)
                if must_stop():
                    return False
        self.uncommitted = max(1, self.uncommitted)  # The version has moved, if only past what is not indexed.
        return True

    def _publish(self) -> None:
        assert self._writer and self._state
        self._writer.commit()
        self.uncommitted = self._uncommitted_chars = 0
        if not self._is_building:
            write_state(self._root, self._state)
            _remove_generations(self._root, but=self._state.generation)


def _generations(path: Path) -> list[int]:
    return [int(each.name) for each in (path / INDEX_FOLDER).iterdir() if each.name.isdecimal()]


def _remove_generations(path: Path, but: int | None) -> None:
    for generation in set(_generations(path)) - {but}:
        shutil.rmtree(generation_folder(path, generation), ignore_errors=True)


def _can_reach(start: Version, goal: Version) -> bool:
    """An index is ahead of its folder after a power cut, or when the database has been restored from a copy."""
    return start.setup == goal.setup and start.pages <= goal.pages and start.documents <= goal.documents


def _acquire_index_lock(path: Path, *, wait: bool) -> AbstractContextManager[object]:
    try:
        return lock(path / INDEX_LOCK).acquire(-1 if wait else 0)
    except Timeout:
        raise
    except OSError as error:
        raise FocusError(f"Cannot update the index of {path}: {error.strerror}. Search a writable copy.") from None


def update_index(
    path: Path,
    on_progress: OnProgress,
    *,
    rebuild: bool = False,
    wait: bool = True,
    excluded: Collection[Restriction] = (),
) -> None:
    """Without `wait`, it leaves the work to any process that is at it already."""
    root = get_index_root(path, excluded)
    with Folder(path) as folder, folder.guard(), suppress(Timeout), _acquire_index_lock(root, wait=wait):
        folder.db.rollback()
        with closing(Indexer(folder, threads=min(2, os.process_cpu_count() or 1), excluded=excluded)) as indexer:
            indexer.catch_up(on_progress, rebuild=rebuild)
            indexer.commit()
