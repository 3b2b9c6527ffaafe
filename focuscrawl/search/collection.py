"""Changing what a folder's search covers: its added documents, its language and its user-defined fields."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from focuscrawl.errors import FocusError, choices
from focuscrawl.exports.rows import CHANGE
from focuscrawl.pages.languages import stemmer_language
from focuscrawl.parsing.field_values import check_pattern
from focuscrawl.parsing.fields import Field, FieldKind, Source
from focuscrawl.search import schema
from focuscrawl.search.indexing import update_index
from focuscrawl.search.state import OnProgress, current_index, invalidate_restricted_indexes
from focuscrawl.store.added import Additions, add_documents, remove_documents
from focuscrawl.store.checkpoints import record_checkpoint
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import CrawledPage
from focuscrawl.store.searchable import save_setup, version_of
from focuscrawl.values import one_or_more

MAX_FIELDS = 50

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


def index(
    folder: str | Path,
    paths: Sequence[str | Path] | str | Path = (),
    *,
    remove: Sequence[str] | str = (),
    language: str | None = None,
    rebuild: bool = False,
    on_progress: OnProgress = lambda done, total: None,
) -> Additions:
    """Add local documents, all or none, and bring the index up to date. With paths, the folder may be new."""
    path, done = Path(folder).expanduser(), Additions()
    sources = [Path(each).expanduser() for each in one_or_more(paths)]
    language = language and stemmer_language(language)
    if missing := next((source for source in sources if not source.exists()), None):
        raise FocusError(f"There is no file {missing}. Check the path.")
    if sources or remove or language or rebuild:
        with Folder(path, Access.WRITE, create=bool(sources)) as opened, opened.guard():
            if language:
                save_setup(opened, structs.replace(version_of(opened).setup, language=language))
            removed = remove_documents(opened, one_or_more(remove)).removed
            if sources:
                done = add_documents(opened, sources, lambda read: on_progress(read, 0))
            done = replace(done, removed=done.removed + removed)
            opened.db.commit()
            record_checkpoint(opened)
        if rebuild:
            invalidate_restricted_indexes(path)
        update_index(path, on_progress, rebuild=rebuild)
    current_index(path, on_progress)
    return done


def fields(folder: str | Path) -> list[Field]:
    """The user-defined fields of a folder."""
    with Folder(folder) as opened:
        return list(version_of(opened).setup.fields)


def add_field(
    folder: str | Path,
    name: str,
    *,
    css: str | None = None,
    meta: str | None = None,
    regex: str | None = None,
    type: str = "text",
    attribute: str = "",
    many: bool = False,
    on_progress: OnProgress = lambda done, total: None,
) -> Field:
    """Declare a field, or declare it anew, and fill it from the stored pages. A running crawl fills it from then on."""
    given = {source: pattern for source, pattern in zip(Source, (css, meta, regex), strict=True) if pattern is not None}
    if len(given) != 1 or not all(given.values()):
        raise FocusError("A field needs one source. Give one of --css SELECTOR, --meta NAME and --regex PATTERN.")
    [(source, pattern)] = given.items()
    if not _NAME.fullmatch(name := name.lower()):
        raise FocusError(f"A field cannot be named {name!r}. Use a letter, then up to 39 letters, digits or _.")
    if name in (*schema.BUILT_IN, *CrawledPage.__slots__, CHANGE.name):
        raise FocusError(f"{name} is a built-in field. Choose another name, such as my_{name}.")
    if type.lower() not in FieldKind:
        raise FocusError(f"Unknown type {type!r}. {choices(type, FieldKind)}")
    if attribute and source is not Source.CSS:
        raise FocusError("Only the elements that --css selects have attributes. Leave out --attribute.")
    field = Field(name, FieldKind(type.lower()), source, pattern, attribute, many)
    check_pattern(field)
    _declare(Path(folder).expanduser(), name, field, on_progress)
    return field


def remove_field(folder: str | Path, name: str, *, on_progress: OnProgress = lambda done, total: None) -> None:
    _declare(Path(folder).expanduser(), name.lower(), None, on_progress)


def _declare(path: Path, name: str, field: Field | None, on_progress: OnProgress) -> None:
    with Folder(path, Access.AMEND) as folder, folder.guard():
        setup = version_of(folder).setup
        declared: dict[str, Field | None] = {each.name: each for each in setup.fields}
        if field is None and name not in declared:
            raise FocusError(f"{path} has no field {name!r}. See 'focuscrawl field list {path}'.")
        kept = tuple(filter(None, (declared | {name: field}).values()))
        if len(kept) > MAX_FIELDS:
            raise FocusError(f"A folder has at most {MAX_FIELDS} fields. Remove one first.")
        save_setup(folder, structs.replace(setup, fields=kept))
        folder.db.commit()
    current_index(path, on_progress)
