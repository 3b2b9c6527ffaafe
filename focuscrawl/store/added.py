"""The documents that `index` adds to a folder. They are searched and exported, and are no part of its crawl."""

import os
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import batched, count
from pathlib import Path
from typing import Any

from isal import isal_zlib
from sqlalchemy import ColumnElement, bindparam, func, or_, select, update

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.pages.languages import detect_language
from focuscrawl.pages.response import RECORD_TYPE
from focuscrawl.pages.urls import name_key, resolve
from focuscrawl.parsing.html import is_html
from focuscrawl.parsing.isolated import create_page_pool
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.store.documents import LOCAL_BASE_URL, Document, read_documents
from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import documents
from focuscrawl.store.searchable import IS_PRESENT, load_document_response, version_of

MAX_NAME_CHARS = 2_048

_BATCH = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Additions:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0


def add_documents(folder: Folder, paths: Sequence[Path], on_progress: Callable[[int], None]) -> Additions:
    """Add or update the documents under `paths`, and remove those that an earlier run found there and this does not.

    Raise FocusError if a document would replace a different one. Only a URL identifies a document across sources.
    """
    db, version = folder.db, version_of(folder)
    revisions = count(version.documents + 1)
    tally: Counter[str] = Counter()
    seen: set[str] = set()
    displaced: list[str] = []
    unread: list[Path] = []
    moved: list[tuple[str, dict[str, Any]]] = []
    source_uris = [_get_uri(path) for path in paths]
    for some in batched(map(_row, _select_indexable(read_documents(paths, unread))), _BATCH, strict=False):
        stored = select(*documents.c["key", "origin", "digest"]).where(documents.c.key.in_(row["key"] for row in some))
        known = {key: (origin, digest) for key, origin, digest in db.execute(stored)}
        fresh = {}
        for row in some:
            origin, digest = known.get(row["key"], ("", ""))
            is_changed = digest != row["digest"]
            if digest and is_changed and (row["key"] in seen or origin != row["origin"]):
                if row["key"] not in seen and resolve(row["name"]):
                    displaced.append(row["name"])
                elif row["key"] not in seen and _is_uri_under(origin, source_uris):
                    moved.append((origin, {"name": row["name"], "origin": row["origin"]}))
                elif not resolve(row["name"]) or row["content_type"] == RECORD_TYPE:
                    raise _create_conflict_error(origin, row)
                else:
                    displaced.append(row["name"])
            if row["key"] not in seen:
                tally["added" if not digest else "changed" if is_changed else "unchanged"] += 1
            if is_changed or origin != row["origin"]:
                fresh[row["key"]] = row | {"revision": next(revisions)}
            seen.add(row["key"])
            known[row["key"]] = row["origin"], row["digest"]
        if fresh:
            present = select(*documents.c["key", "first_at"]).where(documents.c.key.in_(fresh), IS_PRESENT)
            firsts: dict[str, float] = dict(db.execute(present).all())
            language = version.setup.language
            folder.put(documents, [_completed(row, language, firsts.get(key)) for key, row in fresh.items()])
        on_progress(len(seen))
    unread_uris = {_get_uri(file) for file in unread}
    for origin, row in moved:  # Its former file may still hold the id.
        if origin in unread_uris:
            raise _create_conflict_error(origin, row)
    seen.update(key for file in unread for key in _keys(folder, _is_under(file)))  # They have not gone.
    if not seen:
        raise FocusError(f"{', '.join(map(str, paths))} holds no documents. Give HTML, text, PDF, JSONL or WARC files.")
    if displaced:
        message = f"{len(displaced):,} document(s) replaced another with the same URL, such as {displaced[0]!r}."
        warnings.warn(f"{message} To keep both, give them different ids.", FocusWarning, stacklevel=2)
    gone = [key for path in paths for key in _keys(folder, _is_under(path)) if key not in seen]
    return Additions(**tally, removed=_remove(folder, gone))


def _create_conflict_error(stored_origin: str, row: dict[str, Any]) -> FocusError:
    stored_path, new_path = Path.from_uri(stored_origin), Path.from_uri(row["origin"])
    remedy = "Give them different ids" + ("" if stored_path == new_path else ", or drop the first with --remove")
    return FocusError(
        f"The id {row['name']!r} names one document in {stored_path} and another in {new_path}. "
        f"Nothing was added. {remedy}."
    )


def _get_uri(path: Path) -> str:
    return path.resolve().as_uri().removesuffix("/")


def _is_uri_under(uri: str, parent_uris: Iterable[str]) -> bool:
    return any(f"{uri}/".startswith(f"{parent}/") for parent in parent_uris)


def remove_documents(folder: Folder, names: Iterable[str]) -> Additions:
    """Each name is a document's id or URL, or a path that documents came from."""
    gone: list[str] = []
    for name in names:
        keys = _keys(folder, or_(documents.c.key == name_key(name), _is_under(Path(name).expanduser())))
        if not keys:
            raise FocusError(f"No added document has the id or path {name}. Give one as 'search' shows it.")
        gone += keys
    return Additions(removed=_remove(folder, gone))


def reparse_documents(folder: Folder) -> None:
    """Extract the text and date of the stored HTML documents again. One that cannot be parsed stays as it is."""
    version = version_of(folder)
    revisions = count(version.documents + 1)
    has_html = documents.c.content_type.not_in((RECORD_TYPE, "text/plain"))
    with create_page_pool() as pool:
        for keys in batched(_keys(folder, has_html), _BATCH, strict=False):
            stored = folder.db.execute(
                select(documents).where(documents.c.key.in_(keys)).order_by(documents.c.revision)
            )
            responses = [(row, load_document_response(row)) for row in stored]
            for (row, response), page in pool.map(
                responses, lambda item: replace(item[1], url=resolve(item[1].url) or LOCAL_BASE_URL)
            ):
                if isinstance(page, ParsedPage) and (page.text, page.metadata.published) != (row.text, row.published):
                    values = {
                        "text": page.text,
                        "published": page.metadata.published,
                        "language": detect_language(page.text, page.declared_language or version.setup.language),
                        "digest": _compute_digest(row.title, page.text, response.body),
                        "revision": next(revisions),
                        "added_at": time.time(),
                    }
                    folder.db.execute(update(documents).where(documents.c.key == row.key).values(values))


def _compute_digest(title: str, text: str, body: bytes) -> str:
    return blake2b(f"{title}\n{text}\n".encode() + body, digest_size=16).hexdigest()


def _select_indexable(candidates: Iterable[Document]) -> Iterator[Document]:
    for document in candidates:
        if document.page.kind in (PageKind.LISTING, PageKind.OTHER):
            cause = "a sitemap, feed or URL list" if document.page.kind is PageKind.LISTING else "not HTML, text or PDF"
            warnings.warn(f"Left out: {document.source} is {cause}.", FocusWarning, stacklevel=2)
        else:
            yield document


def _row(document: Document) -> dict[str, Any]:
    page, is_file = document.page, document.source == str(document.file)
    name = document.url if is_file else document.source
    if len(name) > MAX_NAME_CHARS or "\0" in name:
        raise FocusError(f"{document.file} has an id over {MAX_NAME_CHARS:,} characters or with a NUL. Give another.")
    title = page.title.replace("\0", "") or (
        os.fsencode(document.file.stem).decode(errors="replace") if is_file else ""
    )
    return {
        "key": name_key(name),
        "origin": document.file.resolve().as_uri(),
        "digest": _compute_digest(title, page.text, document.body),
        "name": name,
        "url": document.url or name,
        "language": page.declared_language,
        "published": page.metadata.published,
        "title": title,
        "content_type": document.content_type,
        "body": document.body,
        "text": page.text,
    }


def _completed(row: dict[str, Any], likely_language: str, first_at: float | None) -> dict[str, Any]:
    """The work that an unchanged document is spared. Only markup is kept, for fields that are declared later."""
    is_markup = row["content_type"] == RECORD_TYPE or is_html(row["body"], row["content_type"])
    return row | {
        "language": detect_language(row["text"], row["language"] or likely_language),
        "added_at": time.time(),
        "first_at": first_at or time.time(),
        "content_type": row["content_type"] if is_markup else "text/plain",
        "body": isal_zlib.compress(row["body"] if is_markup else b"", 1),
    }


def _is_under(path: Path) -> ColumnElement[bool]:
    uri, origin = _get_uri(path), documents.c.origin
    # Not LIKE, which ignores case in SQLite.
    return or_(origin == uri, func.substr(origin, 1, len(uri) + 1) == f"{uri}/")


def _keys(folder: Folder, condition: ColumnElement[bool]) -> Sequence[str]:
    return folder.db.scalars(select(documents.c.key).where(IS_PRESENT, condition)).all()


def _remove(folder: Folder, keys: Iterable[str]) -> int:
    numbered = enumerate(dict.fromkeys(keys), version_of(folder).documents + 1)
    if rows := [{"gone": key, "revision": revision} for revision, key in numbered]:
        emptied = {"digest": "", "title": "", "text": "", "body": b"", "added_at": time.time()}
        folder.db.execute(update(documents).where(documents.c.key == bindparam("gone")).values(emptied), rows)
    return len(rows)
