"""A Markdown file for each page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import json

from focuscrawl.exports.output_directory import write_files
from focuscrawl.exports.rows import CHANGE, load_field_values
from focuscrawl.pages.analyzer import fold
from focuscrawl.parsing.fields import Field, shaped
from focuscrawl.store.searchable import Collected

_FRONT_MATTER = ("url", "title", "topic", "relevance", "published", "fetched_at", "language")
_NOT_A_WORD = re.compile(r"[\W_]+")
# In JSON, and so in YAML, an escape may stand for any character. These would be markup to a viewer that lacks YAML.
_ESCAPED_IN_FRONT_MATTER = re.compile(r"[<>\[\]\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_MAX_SLUG_CHARS = 50


def write_markdown(pages: Iterable[Collected], user_fields: Sequence[Field], output_directory: Path) -> None:
    write_files(output_directory, _render_files(pages, user_fields))


def _render_files(pages: Iterable[Collected], user_fields: Sequence[Field]) -> Iterator[tuple[str, bytes]]:
    for collected in pages:
        values, extra_values = load_field_values(collected, user_fields, ["markdown"])
        properties = {name: getattr(collected.page, name) for name in _FRONT_MATTER} | shaped(user_fields, values)
        if collected.change:
            properties[CHANGE.name] = collected.change
        slug = _NOT_A_WORD.sub("-", fold(collected.page.title).lower())[:_MAX_SLUG_CHARS].strip("-")
        front_matter = "".join(f"{name}: {_format_yaml_value(value)}\n" for name, value in properties.items())
        content = f"---\n{front_matter}---\n\n{extra_values.get('markdown', '')}\n"
        yield f"{collected.number:06d}-{slug or 'page'}.md", content.encode()


def _format_yaml_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_yaml_value, value))}]"
    return _ESCAPED_IN_FRONT_MATTER.sub(lambda match: f"\\u{ord(match[0]):04x}", json.encode(value).decode())
