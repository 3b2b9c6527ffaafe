"""Filling user-defined fields from a stored page."""

import copy
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import re2
import turbohtml
from turbohtml import Document, Element, Text

from focuscrawl.errors import FocusError
from focuscrawl.pages.patterns import re2_options
from focuscrawl.pages.response import RECORD_TYPE, Response
from focuscrawl.parsing.dates import parse_date_value
from focuscrawl.parsing.fields import Field, FieldKind, Source, Value, Values
from focuscrawl.parsing.html import is_html, parse_html
from focuscrawl.parsing.quantities import first_number
from focuscrawl.parsing.tags import BLOCK_TAGS
from focuscrawl.parsing.whitespace import collapse_whitespace

type Markup = Document | dict[str, Any] | None

MAX_VALUES = 100
MAX_KEYWORD_CHARS, MAX_TEXT_CHARS = 200, 100_000

# What machines should read in place of an element's text.
_STATED = ("content", "datetime")


def check_pattern(field: Field) -> None:
    try:
        if field.source is Source.REGEX:
            _compiled(field.pattern)
        elif field.source is Source.CSS:
            turbohtml.parse("").select_one(field.pattern)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise FocusError(f"The regular expression is not valid ({cause}). Write it in RE2 syntax.") from None
    except ValueError, RecursionError:
        raise FocusError(f"{field.pattern!r} is not a CSS selector. Write one like 'span.price'.") from None


def field_values(fields: Sequence[Field], text: str, language: str, original: Callable[[], Response]) -> Values:
    """Regular expressions search `text`. The `original` is read only if a field needs it."""
    needs_markup = any(field.source is not Source.REGEX for field in fields)
    return extract_field_values(fields, text, language, parse_markup(original()) if needs_markup else None)


def parse_markup(response: Response) -> Markup:
    """Return the HTML document or the JSONL record in `response`, or None for any other content."""
    content_type = response.header("content-type")
    if content_type == RECORD_TYPE:
        return dict(json.loads(response.body))
    return parse_html(response.body, content_type) if is_html(response.body, content_type) else None


def extract_field_values(fields: Sequence[Field], text: str, language: str, markup: Markup) -> Values:
    """Return the values of `fields`. Regular expressions search `text`, and the other sources `markup`."""
    values: Values = {}
    for field in fields:
        typed = (_typed(raw, field.kind, language) for raw in islice(_found(field, text, markup), MAX_VALUES))
        if kept := list(islice((value for value in typed if value not in (None, "")), None if field.many else 1)):
            values[field.name] = list(dict.fromkeys(kept))
    return values


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(f"(?m){pattern}", re2_options())


def _found(field: Field, text: str, markup: Markup) -> Iterable[object]:
    if field.source is Source.REGEX:
        return (next(filter(None, found.groups()), found[0]) for found in _compiled(field.pattern).finditer(text))
    if isinstance(markup, dict):
        value = markup.get(field.pattern.lower()) if field.source is Source.META else None
        return value if isinstance(value, list) else _listed(field, value) if isinstance(value, str) else [value]
    if markup is None:
        return ()
    return _meta_contents(field, markup) if field.source is Source.META else _selected(field, markup)


def _meta_contents(field: Field, root: Document) -> Iterator[str]:
    for element in _select_elements(root, "meta[content]"):
        names = (element.attr(name) or "" for name in ("name", "property", "itemprop", "http-equiv"))
        if field.pattern.lower() in (name.strip().lower() for name in names):
            yield from _listed(field, element.attr("content") or "")


def _listed(field: Field, content: str) -> list[str]:
    return content.split(",") if field.many and field.kind is FieldKind.KEYWORD else [content]


def _selected(field: Field, root: Document) -> Iterator[str | None]:
    for element in _select_elements(root, field.pattern):
        if field.attribute:
            yield element.attr(field.attribute)
        elif field.kind in (FieldKind.NUMBER, FieldKind.DATE) or element.tag == "meta":
            yield next(filter(None, map(element.attr, _STATED)), None) or _get_inner_text(element)
        else:
            yield _get_inner_text(element)


def _select_elements(document: Document, selector: str) -> Iterator[Element]:
    """Yield the matches of `selector`, except in the inert content of a `template`, which turbohtml also searches."""
    return (element for element in document.select(selector) if not (element.parent or element).closest("template"))


def _get_inner_text(element: Element) -> str:
    """Return the text in `element` without that of scripts, with one space between blocks."""
    if element.select_one("*") is not None:
        element = copy.deepcopy(element).remove("script, style, noscript, template")
        for block in list(element.iter_elements(BLOCK_TAGS | {"br"})):
            block.insert_before(Text(" "))
            block.insert_after(Text(" "))
    return collapse_whitespace(element.text)


def _typed(raw: object, kind: FieldKind, language: str) -> Value | None:
    if raw is None or isinstance(raw, dict | list):
        return None
    text = collapse_whitespace(str(raw).lower() if isinstance(raw, bool) else str(raw)[:MAX_TEXT_CHARS])
    match kind:
        case FieldKind.NUMBER:
            return first_number(text[:MAX_KEYWORD_CHARS], language if isinstance(raw, str) else "en")
        case FieldKind.DATE:
            return parse_date_value(text)
        case FieldKind.KEYWORD:
            return text[:MAX_KEYWORD_CHARS]
    return text
