"""What focuscrawl raises and warns when the user can put it right."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

_PASSWORD = re.compile(r"(postgres[\w+]*:/+[^:/\s]*:)\S*(?=@)|(password=)\S*", re.I)


def without_passwords(message: str) -> str:
    """A database's URL may be typed where anything else belongs.

    >>> without_passwords("postgresql://ada:p@ss@db/crawl is not a folder")
    'postgresql://ada:***@db/crawl is not a folder'
    """
    return _PASSWORD.sub(r"\1\2***", message)


class FocusError(Exception):
    """A mistake in the input. The message is one line: the cause, then the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(without_passwords(message))


class LostContactError(FocusError):
    """The shared database is out of reach, or a worker's lease is over. Joining again may succeed."""


class NoCrawlError(FocusError):
    """The folder is missing, or no crawl has begun in it."""


class FocusWarning(UserWarning):
    """A part of the input was left out, and the rest was used."""


class FocusNote(FocusWarning):
    """Nothing is wrong, but the user should know why there is a wait."""


@contextmanager
def forwarded_warnings(show: Callable[[str, bool], None]) -> Iterator[None]:
    """Pass each FocusWarning to `show` once, which spares users a source line and a path. Its flag marks a note."""
    with warnings.catch_warnings(action="always", category=FocusWarning):
        ordinary, shown = warnings.showwarning, set()

        def route(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            if not issubclass(category, FocusWarning):
                ordinary(message, category, *place, **more)
            elif str(message) not in shown:
                shown.add(str(message))
                show(str(message), issubclass(category, FocusNote))

        warnings.showwarning = route
        yield


def choices(typed: str, valid: Iterable[str]) -> str:
    """The remedy for a mistyped name.

    >>> choices("sprots", ["politics", "sports"])
    "Did you mean 'sports'?"
    >>> choices("x", ["politics", "sports"])
    'Choose from: politics, sports.'
    """
    names = list(map(str, valid))
    close = get_close_matches(typed.lower(), names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
