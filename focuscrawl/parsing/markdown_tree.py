"""Copy HTML content into a tree that has only the structures of GitHub Flavored Markdown."""

import re
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from turbohtml import Element, Node, Text
from upa_url import URL

from focuscrawl.pages.urls import MAX_URL_LENGTH
from focuscrawl.parsing import markdown_math, markdown_tables
from focuscrawl.parsing.markdown_code import create_code_block, get_code_language, get_preformatted_text
from focuscrawl.parsing.markdown_inline import Hyperlink, Span, append_spans, remove_unprintable
from focuscrawl.parsing.markdown_tables import get_child_elements, get_integer_attribute
from focuscrawl.parsing.tags import BLOCK_TAGS

# CommonMark parsers limit nesting, and drop what is deeper. Each level also indents every line within it.
MAX_CONTAINER_DEPTH = 8

_UNRENDERED = "head, script, style, template, svg, iframe, noembed, rp, .katex:has(math) > .katex-html"
_INLINE_STYLES = {
    **dict.fromkeys(("code", "tt", "kbd", "samp"), "code"),
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em"), "em"),
    **dict.fromkeys(("s", "del", "strike"), "del"),
}
_STYLE_PRECEDENCE = ("", "em", "strong", "code", "del")
_SPACED_TAGS = frozenset(("button", "option", "select", "textarea"))
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_DOCUMENT_BLOCKS = f"{_HEADINGS}, p, pre, ul, ol, dl, table, blockquote"
_TEXT_IMAGE_CLASS = re.compile(r"(?<![\w-])(?:math|latex|tex|emoji)(?![\w-])")
_WHITESPACE = re.compile(r"\s+")
_MAX_SCRIPT_CHARS = 100


class _Context(NamedTuple):
    """`container` receives the blocks. If `is_single_line`, it is a heading or a cell, and blocks are joined."""

    container: Element
    depth: int = 0
    is_single_line: bool = False
    style: str = ""
    link: Hyperlink | None = None


type _Visit = tuple[Iterable[Node], _Context]
type _Visits = Iterator[_Visit]
"""The nodes that a visitor needs copied before it continues. The tree may be deeper than Python's recursion limit."""


def create_markdown_tree(root: Element, base_url: str) -> Element:
    """Return a normalized copy of `root`, with links resolved against `base_url`. Modifies `root`."""
    root.remove(_UNRENDERED)
    output = Element("div")
    builder = _TreeBuilder(base_url)
    stack = [builder.visit_block([root], _Context(output))]
    while stack:
        if visit := next(stack[-1], None):
            stack.append(builder.visit_nodes(*visit))
        else:
            stack.pop()
    for element in output.select("ul, ol"):
        if next(iter(element), None) is None:
            element.decompose()
    # turbohtml alternates the bullets of adjacent lists, and writes no blank line between block quotes in a list item.
    for element in output.select("ul + ul, li > blockquote + blockquote"):
        previous = element.previous_sibling
        assert isinstance(previous, Element)
        previous.extend(list(element))
        element.decompose()
    return output


def resolve_link_target(reference: str, base_url: str) -> str | None:
    """Return the absolute http, https or mailto URL of `reference`, with its fragment and without credentials.

    >>> [resolve_link_target(href, "http://me:pw@a.test/") for href in ("b (1)#c", "javascript:go()")]
    ['http://a.test/b%20%281%29#c', None]
    """
    url = URL.parse(reference, base_url or None)
    if url is None or url.protocol not in ("http:", "https:", "mailto:"):
        return None
    url.username = url.password = ""
    return quote(url.href, safe="%/:?#=&@+,;~!$*'[]") if len(url.href) <= MAX_URL_LENGTH else None


class _TreeBuilder:
    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._spans: list[Span] = []
        self._last_text_link: Hyperlink | None = None

    def visit_nodes(self, nodes: Iterable[Node], context: _Context) -> _Visits:
        for node in nodes:
            if isinstance(node, Text):
                self._add_text(node.data, context)
            elif isinstance(node, Element):
                yield from (self._visit_block_element if node.tag in BLOCK_TAGS else self._visit_inline)(node, context)

    def visit_block(self, nodes: Iterable[Node], context: _Context) -> _Visits:
        self._end_block(context)
        yield nodes, context
        self._end_block(context)

    def _visit_block_element(self, element: Element, context: _Context) -> _Visits:
        match element.tag:
            case "pre" | "xmp" | "listing" | "plaintext":
                self._add_code_block(get_preformatted_text(element), get_code_language(element), context)
            case "li" if context.is_single_line:
                self._spans.append(Span(" • "))
                yield from self.visit_block(element, context)
            case _ if context.is_single_line:
                yield from self.visit_block(element, context)
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                yield from self._visit_heading(element, context)
            case "table":
                yield from self._visit_table(element, context)
            case "hr":
                self._end_block(context)
                if not context.depth:
                    context.container.append(Element("hr"))
            case "blockquote" if context.depth < MAX_CONTAINER_DEPTH:
                self._end_block(context)
                yield from self._visit_container("blockquote", element, context.container, context)
            case "ul" if _is_section_list(element):
                yield from self.visit_block(element, context)
            case "ul" | "ol" | "menu" | "dir" | "dl" if context.depth < MAX_CONTAINER_DEPTH:
                yield from self._visit_list(element, context)
            case _:
                yield from self.visit_block(element, context)

    def _visit_inline(self, element: Element, context: _Context) -> _Visits:
        match tag := element.tag:
            case "br":
                self._add_line_break(context)
            case "a" if (href := element.attr("href")) is not None:
                yield element, context._replace(link=self._get_link(href))
            case "img":
                is_text = _TEXT_IMAGE_CLASS.search(element.attr("class") or "")
                self._add_text((is_text and element.attr("alt")) or "", context)
            case "math":
                self._add_formula(element, context)
            case "sup" | "sub" | "rt":
                yield from self._visit_script(element, context)
            case "q":
                yield from self._visit_delimited(element, context, "“", "”")
            case "code" if element.select_one("br, div") and not element.select_one(_DOCUMENT_BLOCKS):
                self._add_code_block(get_preformatted_text(element), get_code_language(element), context)
            case _ if style := _INLINE_STYLES.get(tag):
                yield element, context._replace(style=max(style, context.style, key=_STYLE_PRECEDENCE.index))
            case _ if tag in _SPACED_TAGS:
                yield from self._visit_delimited(element, context, " ", " ")
            case _:
                yield element, context

    def _visit_delimited(self, element: Element, context: _Context, opening: str, closing: str) -> _Visits:
        self._add_text(opening, context)
        yield element, context
        self._add_text(closing, context)

    def _visit_script(self, element: Element, context: _Context) -> _Visits:
        text = element.text
        if element.tag == "rt":
            yield from self._visit_delimited(element, context, "(", ")")
        elif len(text) > _MAX_SCRIPT_CHARS:  # Small print, or an unclosed tag.
            yield from self._visit_delimited(element, context, " ", " ")
        elif not element.select_one("a[href], br") and (
            digits := markdown_math.convert_script_digits(element.tag, text)
        ):
            self._add_text(digits, context)
        else:
            yield from self._visit_delimited(element, context, *markdown_math.get_script_delimiters(element.tag, text))

    def _visit_heading(self, heading: Element, context: _Context) -> _Visits:
        # An unclosed heading contains the blocks that follow its text.
        children = list(heading)
        end, has_text = len(children), False
        for index, child in enumerate(children):
            if has_text and isinstance(child, Element) and child.matches(_DOCUMENT_BLOCKS):
                end = index
                break
            has_text = has_text or (isinstance(child, Text | Element) and bool(child.text.strip()))
        self._end_block(context)
        yield children[:end], context._replace(is_single_line=True)
        self._spans = [span._replace(tag="") if span.tag == "strong" else span for span in self._spans]
        self._write_spans(heading.tag, context.container)
        yield from self.visit_block(children[end:], context)

    def _visit_container(
        self, tag: str, nodes: Iterable[Node], parent: Element, context: _Context
    ) -> Generator[_Visit, None, bool]:
        """Copy `nodes` into a new `tag` element in `parent`. If it stays empty, remove it and return False."""
        parent.append(container := Element(tag))
        inner_context = context._replace(container=container, depth=context.depth + 1)
        yield nodes, inner_context
        self._end_block(inner_context)
        if not (has_text := any(container.stripped_strings)):
            container.decompose()
        return has_text

    def _visit_list(self, element: Element, context: _Context) -> _Visits:
        self._end_block(context)
        leading_nodes, *items = _split_list_items(element)
        yield from self.visit_block(leading_nodes, context)
        is_ordered, step = element.tag == "ol", 1 if element.attr("reversed") is None else -1
        number = get_integer_attribute(element, "start", 1 if step == 1 else len(items))
        output, next_output_number = None, None
        for item, *trailing_nodes in items:
            assert isinstance(item, Element)
            number = get_integer_attribute(item, "value", number)
            # Markdown numbers the items consecutively, so a gap starts a new list.
            if output is None or (is_ordered and number != next_output_number):
                output = Element("ol", {"start": str(number)}) if is_ordered else Element("ul")
                context.container.append(output)
                next_output_number = number
            self._last_text_link = None
            if (yield from self._visit_container("li", [item, *trailing_nodes], output, context)):
                next_output_number = number + 1
            number += step

    def _visit_table(self, table: Element, context: _Context) -> _Visits:
        rows = markdown_tables.get_rows(table)
        code_cells = markdown_tables.get_listing_cells(rows)
        if not code_cells and markdown_tables.is_layout_table(table, rows):
            yield from self.visit_block(table, context)
            return
        yield from self.visit_block(get_child_elements(table, "caption"), context)
        if code_cells:
            code = "\n".join(get_preformatted_text(cell).strip("\n") for cell in code_cells)
            self._add_code_block(code, get_code_language(code_cells[0].select_one("pre") or table), context)
            return
        grid = markdown_tables.create_grid(rows)
        if not markdown_tables.is_header_row(next(filter(None, rows))):
            grid.insert(0, [None] * max(map(len, grid)))
        context.container.append(output := Element("table"))
        for cells in grid:
            output.append(row := Element("tr"))
            for cell in cells:
                self._last_text_link = None
                if cell is not None:
                    yield cell, context._replace(is_single_line=True)
                    if not any(span.text.strip() for span in self._spans):  # For example a check mark icon.
                        self._add_text(" ".join(image.attr("alt") or "" for image in cell.select("img")), context)
                if not self._write_spans("td", row):
                    row.append(Element("td"))
        if not any(output.stripped_strings):
            output.decompose()

    def _get_link(self, href: str) -> Hyperlink | None:
        url = resolve_link_target(href, self._base_url)
        # The HTML parser reopens an unclosed `a` in each following block.
        if self._last_text_link and self._last_text_link.url == url:
            return self._last_text_link
        return Hyperlink(url) if url else None

    def _add_text(self, text: str, context: _Context) -> None:
        if text := _WHITESPACE.sub(" ", remove_unprintable(text)):
            self._spans.append(Span(text, context.style, context.link))
            if text != " ":
                self._last_text_link = context.link

    def _add_line_break(self, context: _Context) -> None:
        if context.is_single_line:
            self._add_text(" ", context)
            return
        while self._spans and self._spans[-1].text == " ":
            self._spans.pop()
        if self._spans and self._spans[-1].text == "\n":
            self._end_block(context)
        else:
            self._spans.append(Span("\n"))

    def _add_formula(self, math: Element, context: _Context) -> None:
        tex = markdown_math.get_tex_source(math)
        if not tex:
            self._add_text(markdown_math.linearize_mathml(math), context)
        elif math.attr("display") == "block" and not context.is_single_line:
            self._add_code_block(tex, "math", context)
        else:
            for text, style in (("$", ""), (tex, "code"), ("$", "")):
                self._add_text(text, context._replace(style=style))

    def _add_code_block(self, code: str, language: str, context: _Context) -> None:
        self._end_block(context)
        if context.is_single_line:
            for line in code.splitlines():
                self._add_text(line, context._replace(style="code"))
                self._end_block(context)
        elif block := create_code_block(code, language):
            context.container.append(block)

    def _end_block(self, context: _Context) -> None:
        if context.is_single_line:
            self._spans.append(Span(" ", "", context.link))
        elif self._spans:
            self._write_spans("p", context.container)

    def _write_spans(self, tag: str, parent: Element) -> bool:
        """Move the pending spans into a new `tag` element in `parent`. Return False if they have no text."""
        spans, self._spans = self._spans, []
        indexes = [index for index, span in enumerate(spans) if not span.text.isspace()]
        if indexes:
            parent.append(block := Element(tag))
            append_spans(block, spans[indexes[0] : indexes[-1] + 1])
        return bool(indexes)


def _is_section_list(element: Element) -> bool:
    """Return whether each item of a list has a heading, as the sections of an API reference and product cards do."""
    items = get_child_elements(element, "li")
    return bool(items) and all(item.select_one(_HEADINGS) for item in items)


def _split_list_items(element: Element) -> list[list[Node]]:
    """Return the nodes before the first item of a list, then each item with the nodes that follow it.

    An item of a definition list is a term with its synonyms and definitions.
    """
    item_tag = "dt" if element.tag == "dl" else "li"
    groups: list[list[Node]] = [[]]
    previous_tag = ""
    for child in element:
        is_wrapper = (
            isinstance(child, Element)
            and (child.tag == "div" or child.tag not in BLOCK_TAGS)
            and get_child_elements(child, item_tag)
        )
        for node in child if is_wrapper else (child,):
            if isinstance(node, Element):
                if node.tag == item_tag and not node.tag == previous_tag == "dt":
                    groups.append([])
                previous_tag = node.tag
            groups[-1].append(node)
    return groups
