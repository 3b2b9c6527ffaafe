"""Why a fetched page cannot be relevant."""

from typing import NamedTuple

from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.store.records import DUPLICATE, FOREIGN

NOINDEX = "its robots tag says noindex"
UNREADABLE = "unreadable"

_REDUNDANT_NOTES = DUPLICATE, PageKind.ERROR, PageKind.CHALLENGE


class PageExclusion(NamedTuple):
    """A page with a `note` is not relevant. `duplicate_of` is the URL ID of its original.

    `is_redundant` means that the fetch added no content: the page is a duplicate, a soft error or a challenge, or it
    has replaced an earlier copy as the original.
    """

    note: str = ""
    duplicate_of: int | None = None
    is_redundant: bool = False

    @classmethod
    def from_note(cls, note: str, duplicate_of: int | None = None) -> PageExclusion:
        """The note `FOREIGN` is dropped, because it depends on the options of the run."""
        return cls("" if note == FOREIGN else note, duplicate_of, note in _REDUNDANT_NOTES)
