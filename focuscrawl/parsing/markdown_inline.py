"""Reduce the inline content of one block to the links, code spans and emphasis that Markdown can express.

turbohtml writes raw HTML for anything else, such as adjacent code spans, and for some valid emphasis.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from turbohtml import Element, Node, Text

# turbohtml escapes each of these characters wherever it occurs. Where one cannot be markup, or is an emphasis
# delimiter, a Unicode noncharacter replaces it during rendering.
_LITERALS, _PLACEHOLDERS = "_*[]~", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_TO_PLACEHOLDERS = str.maketrans(_LITERALS, _PLACEHOLDERS)
_DELIMITERS = {
    tag: delimiter.translate(_TO_PLACEHOLDERS)
    for tag, delimiter in {"": "", "em": "*", "strong": "**", "del": "~~"}.items()
}
_INERT_PUNCTUATION = re.compile(
    r"_(?<=[^\W_]_)_*+(?=[^\W_])"  # snake_case
    r"|\*(?<=\w \*)(?= \w)"  # 2 * 3
    r"|~(?<= ~)(?=[\w/])"  # ~/bin, which cannot close a strikethrough
    r"|\[(?![xX ]\])(?:[^\W_]|[ .,-])*+\](?![(\[:])"  # items[0], but no link, definition or task marker
)
_UNPRINTABLE = re.compile(rf"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f{_PLACEHOLDERS}]")
_SPACES = re.compile(r" {2,}")
_LINE_BREAKS = re.compile(r" ?\n[ \n]*")


@dataclass(slots=True, eq=False)
class Hyperlink:
    """The target of an `a` element. If the element spans several blocks, only the first is written as a link."""

    url: str
    is_written: bool = False


class Span(NamedTuple):
    """Text in one style. `text` has no whitespace but spaces and hard line breaks. `tag` is "" for plain text."""

    text: str
    tag: str = ""
    link: Hyperlink | None = None


def remove_unprintable(text: str) -> str:
    """Remove control characters other than whitespace. Removing them after escaping could create markup."""
    return _UNPRINTABLE.sub("", text)


def restore_literals(markdown: str) -> str:
    """Replace the placeholders that `append_spans` put into text nodes."""
    for placeholder, literal in zip(_PLACEHOLDERS, _LITERALS, strict=True):
        markdown = markdown.replace(placeholder, literal)
    return markdown


def append_spans(parent: Element, spans: Sequence[Span]) -> None:
    """Append `spans` to `parent` as text, `a`, `br` and `code` nodes."""
    if not any(span.tag or span.link for span in spans):
        parent.extend(_create_nodes(_join_equal_styles(spans)))
        return
    for link, group in groupby(_merge_spans(_trim_links(spans)), attrgetter("link")):
        valid_spans = _remove_invalid_emphasis(_remove_invalid_code(list(group), parent.tag))
        nodes = _create_nodes(_join_equal_styles(valid_spans))
        if link:
            parent.append(Element("a", {"href": link.url}, nodes))
        else:
            parent.extend(nodes)


def _trim_links(spans: Sequence[Span]) -> list[Span]:
    """Return `spans` with each link kept on its first run of text only, without the whitespace around that text."""
    resolved: list[Span] = []
    for link, group in groupby(spans, attrgetter("link")):
        members = _merge_spans(list(group))
        indexes = [index for index, span in enumerate(members) if not span.text.isspace()]
        linked_range = range(0)
        if link and indexes and not link.is_written:
            link.is_written, linked_range = True, range(indexes[0], indexes[-1] + 1)
        for index, span in enumerate(members):
            if index not in linked_range:
                resolved.append(Span(span.text, span.tag))
                continue
            start = len(span.text) - len(span.text.lstrip()) if index == indexes[0] else 0
            end = len(span.text.rstrip()) if index == indexes[-1] else len(span.text)
            resolved += [Span(span.text[:start]), Span(span.text[start:end], span.tag, link), Span(span.text[end:])]
    return resolved


def _merge_spans(spans: Sequence[Span]) -> list[Span]:
    """Join adjacent spans of one style, and move the whitespace at the ends of a styled span out of it."""
    merged: list[Span] = []
    for span in _join_equal_styles(spans):
        if span.tag and (content := span.text.strip()) != span.text:
            before, _, after = span.text.partition(content) if content else (span.text, "", "")
            merged += [Span(before, "", span.link), Span(content, span.tag, span.link), Span(after, "", span.link)]
        else:
            merged.append(span)
    return _join_equal_styles(merged)


def _join_equal_styles(spans: Sequence[Span]) -> list[Span]:
    groups = groupby((span for span in spans if span.text), attrgetter("tag", "link"))
    return [Span("".join([span.text for span in group]), *style) for style, group in groups]


def _remove_invalid_code(spans: list[Span], parent_tag: str) -> list[Span]:
    """Make plain text of each code span that Markdown parsers disagree about."""
    for index, span in enumerate(spans):
        if span.tag == "code" and (
            (index and spans[index - 1].text.endswith("`"))
            or (span.link and "]:" in span.text)  # Resembles a link reference definition.
            or (parent_tag == "td" and "\\|" in span.text)
        ):
            spans[index] = span._replace(tag="")
    return spans


def _remove_invalid_emphasis(spans: list[Span]) -> list[Span]:
    """Make plain text of emphasis whose delimiters would not be left-flanking and right-flanking in CommonMark."""
    for index, span in enumerate(spans):
        if span.tag in ("", "code"):
            continue
        before = spans[index - 1] if index else Span(" ")
        after = spans[index + 1] if index + 1 < len(spans) else Span(" ")
        if not (
            before.tag in ("", "code")
            and _is_flanking(span.text[0], "`" if before.tag else before.text[-1])
            and _is_flanking(span.text[-1], "`" if after.tag == "code" else after.text[0])
        ):
            spans[index] = span._replace(tag="")
    return spans


def _is_flanking(inner: str, outer: str) -> bool:
    return inner.isalnum() or outer.isspace() or (outer.isascii() and unicodedata.category(outer)[0] in "PS")


def _create_nodes(spans: Sequence[Span]) -> list[Node]:
    nodes: list[Node] = []
    for text, tag, _ in spans:
        text = _SPACES.sub(" ", text)
        if tag != "code":
            text = _INERT_PUNCTUATION.sub(lambda match: match[0].translate(_TO_PLACEHOLDERS), text)
        for index, line in enumerate(_LINE_BREAKS.split(text)):
            if index:
                nodes.append(Element("br"))
            if tag == "code":
                nodes.append(Element("code", None, [Text(line)]))
            elif line:
                nodes.append(Text(f"{_DELIMITERS[tag]}{line}{_DELIMITERS[tag]}"))
    return nodes
