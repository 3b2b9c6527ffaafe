"""A page as it is exported: its built-in fields, then the user-defined ones, then those of `--with`."""

import warnings
from collections.abc import Sequence
from typing import Any

from focuscrawl.errors import FocusWarning
from focuscrawl.pages.response import Response
from focuscrawl.parser_pool.pool import ParseFailure, ParserPool
from focuscrawl.parsing.fields import Field, FieldKind, Source, Values, shaped
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.store.records import FOREIGN
from focuscrawl.store.searchable import Collected

type Row = dict[str, Any]

EXTRA_FIELDS = ("markdown", "html")

CHANGE = Field("change", FieldKind.KEYWORD, Source.META, "")
"""The last column, with --since."""


def create_row(collected: Collected, user_fields: Sequence[Field], extra_fields: Sequence[str]) -> Row:
    """Return the values of one page by column name."""
    values, extra_values = load_field_values(collected, user_fields, extra_fields)
    row = (
        collected.page.as_dict() | shaped(user_fields, values) | {name: extra_values.get(name) for name in extra_fields}
    )
    return row | {CHANGE.name: collected.change} if collected.change else row


def load_field_values(
    collected: Collected, user_fields: Sequence[Field], extra_fields: Sequence[str]
) -> tuple[Values, dict[str, str]]:
    """Return the values of `user_fields` and of `extra_fields`. The stored response is read only if one needs it."""
    _, page, read_response, change = collected
    is_searchable = page.note in ("", FOREIGN)
    user_fields = user_fields if is_searchable else ()
    # An unreadable or noindex page has no stored text.
    is_readable = page.text or is_searchable or page.note in PageKind
    if change == "gone" or not is_readable or not (user_fields or extra_fields):
        return {}, {}
    from focuscrawl.exports.page_fields import run_extraction_task

    if not extra_fields and all(field.source is Source.REGEX for field in user_fields):
        return run_extraction_task((page, None), user_fields, extra_fields)  # Nothing is parsed.
    with ParserPool(run_extraction_task, tuple(user_fields), tuple(extra_fields)) as pool:
        result = pool.call((page, read_response()))
        if isinstance(result, ParseFailure):
            warnings.warn(f"Exporting only the stored text of {page.url}: {result.reason}.", FocusWarning, stacklevel=2)
            result = pool.call((page, Response(page.url, 200, (("Content-Type", "text/plain"),))))
    return ({}, {}) if isinstance(result, ParseFailure) else result
