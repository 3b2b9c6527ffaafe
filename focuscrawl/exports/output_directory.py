"""Write many files to a directory, such that an interrupted run can be repeated and deletes only its own files."""

import shutil
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from filelock import Timeout

from focuscrawl.errors import FocusError
from focuscrawl.store.locks import lock

# Exists until the export is complete. It is inside the output directory, which may be a mount point.
_WORK_DIRECTORY = ".focuscrawl-partial"
_JOURNAL = "journal"


def write_files(output_directory: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Write each (name, content) to `output_directory`, which must be new, empty or left by an interrupted call."""
    work_directory = output_directory / _WORK_DIRECTORY
    try:
        if output_directory.exists() and not work_directory.exists():
            _check_empty(output_directory, set())
        work_directory.mkdir(parents=True, exist_ok=True)
        with lock(work_directory / "lock").acquire(timeout=0):
            own_paths = _find_own_files(output_directory)
            _check_empty(output_directory, {work_directory, *own_paths})
            _delete_files(own_paths)
            try:
                _write_journaled(output_directory, files)
            except BaseException:
                _delete_files(_find_own_files(output_directory))
                shutil.rmtree(work_directory)
                raise
            shutil.rmtree(work_directory)
    except Timeout:
        raise FocusError(f"Another export is writing to {output_directory}. Wait, or choose another path.") from None
    except OSError as error:
        raise FocusError(f"Cannot write {output_directory}: {error.strerror}. Choose another path.") from None


def _write_journaled(output_directory: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """A file appears whole, and only after its journal entry."""
    temporary_path = output_directory / _WORK_DIRECTORY / "file"
    with (output_directory / _WORK_DIRECTORY / _JOURNAL).open("wb", buffering=0) as journal:
        for name, content in files:
            journal.write(_create_journal_entry(name, content) + b"\n")
            temporary_path.write_bytes(content)
            temporary_path.replace(output_directory / name)


def _create_journal_entry(name: str, content: bytes) -> bytes:
    return sha256(name.encode(errors="surrogateescape") + b"\0" + content).hexdigest().encode()


def _find_own_files(output_directory: Path) -> set[Path]:
    """Return the files whose name and content are in the journal. An edited file is the user's."""
    journal_path = output_directory / _WORK_DIRECTORY / _JOURNAL
    entries = set(journal_path.read_bytes().split()) if journal_path.exists() else set()
    paths = (path for path in output_directory.glob("*.md") if path.is_file())
    return {path for path in paths if _create_journal_entry(path.name, path.read_bytes()) in entries}


def _check_empty(output_directory: Path, ignored_paths: set[Path]) -> None:
    problem = f"{output_directory} is not an empty directory"
    if not output_directory.is_dir():
        raise FocusError(f"{problem}. Markdown is a file for each page.")
    if path := next((path for path in output_directory.iterdir() if path not in ignored_paths), None):
        raise FocusError(f"{problem}: it holds {path.name}. Markdown is a file for each page; give a new directory.")


def _delete_files(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink()
