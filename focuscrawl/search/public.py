"""The searcher of the public page."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from focuscrawl.errors import FocusError, FocusNote, choices
from focuscrawl.pages.privacy import Restriction
from focuscrawl.search.limits import PUBLIC_LIMITS
from focuscrawl.search.searcher import Searcher
from focuscrawl.search.state import invalidate_restricted_indexes
from focuscrawl.store.folder import Folder
from focuscrawl.store.restrictions import verify_format_1_responses
from focuscrawl.store.searchable import count_restricted

_DESCRIPTIONS = {
    Restriction.AUTHENTICATED: "page(s) that may have been fetched with your cookie or header",
    Restriction.PRIVATE: "page(s) marked private by Cache-Control",
    Restriction.ADDED: "added document(s)",
}


class PublicSearcher(Searcher):
    """Leaves out whatever has a restriction that `included` does not name, and notes how much that is.

    Each search waits for the index, so a page that has become restricted is not shown from a stale one.
    """

    limits = PUBLIC_LIMITS

    def __init__(self, path: Path, included: Iterable[str] = ()) -> None:
        self.excluded = _select_excluded(included)
        if self.excluded:
            with Folder(path) as store:
                if not store.is_migrated:
                    raise FocusError(
                        f"{path} has format 1 and is read-only or in use, so its private pages cannot be left out. "
                        "Serve a writable copy, or add --include all."
                    )
            if verify_format_1_responses(path):
                invalidate_restricted_indexes(path)
            self._note_excluded(path)
        super().__init__(path)

    def _note_excluded(self, path: Path) -> None:
        with Folder(path) as store:
            for restriction in self.excluded:
                if count := count_restricted(store, restriction):
                    message = f"Left out: {count:,} {_DESCRIPTIONS[restriction]}."
                    warnings.warn(f"{message} To publish them, add --include {restriction}.", FocusNote, stacklevel=2)


def _select_excluded(included: Iterable[str]) -> list[Restriction]:
    names = {name.strip().lower() for value in included for name in value.split(",")}
    valid_names = [*Restriction, "all"]
    for name in names.difference(valid_names):
        raise FocusError(f"Unknown kind {name!r} for --include. {choices(name, valid_names)}")
    return [restriction for restriction in Restriction if names.isdisjoint({restriction, "all"})]
