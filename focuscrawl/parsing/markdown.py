"""HTML and plain text as GitHub Flavored Markdown, with no raw HTML and no images. Crawled text stays text."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from statistics import median

from turbohtml import Element, Markdown, Text

from focuscrawl.parsing.markdown_code import create_code_block
from focuscrawl.parsing.markdown_inline import Span, append_spans, remove_unprintable, restore_literals
from focuscrawl.parsing.markdown_tree import create_markdown_tree
from focuscrawl.parsing.whitespace import collapse_whitespace

_OPTIONS = Markdown(links=Markdown.Links(autolink=False), tables=Markdown.Tables(cell_blocks="text"))
# Indentation after the first line of a paragraph, or a gap between columns.
_ALIGNED_TEXT = re.compile(r"\n[ \t]|\S(?: {3}|\t)")
_PARAGRAPH_BREAK = re.compile(r"\n{2,}")
_MAX_PARAGRAPH_LINES = 25
_SHORT_LINE_RATIO = 0.8
_CLOSING_LINE = re.compile(r"[)\]};,]+|end|fi|done")


def convert_html_to_markdown(root: Element, base_url: str) -> str:
    """Return `root` as Markdown, with links resolved against `base_url`. Modifies `root`."""
    return _render_tree(create_markdown_tree(root, base_url))


def convert_text_to_markdown(text: str) -> str:
    """Return `text` as Markdown, with its paragraphs and line breaks. Indented or aligned text becomes code blocks."""
    text = "\n".join(line.rstrip() for line in remove_unprintable(text).splitlines()).strip("\n")
    root = Element("div")
    blocks = chain.from_iterable(map(_split_long_paragraph, _PARAGRAPH_BREAK.split(text)))
    for is_preformatted, paragraphs in groupby(blocks, _is_preformatted):
        if is_preformatted:
            root.extend(filter(None, [create_code_block("\n\n".join(paragraphs))]))
            continue
        for paragraph in paragraphs:
            root.append(block := Element("p"))
            append_spans(block, [Span("\n".join(map(collapse_whitespace, paragraph.split("\n"))))])
    return _render_tree(root)


def format_title_heading(title: str) -> str:
    """Return `title` as a level-1 heading."""
    return convert_html_to_markdown(Element("h1", None, [Text(title)]), "")


def _split_long_paragraph(paragraph: str) -> Iterator[str]:
    """Split text that has no blank lines, as in a PDF file, around indented code and after short final lines."""
    lines = paragraph.split("\n")
    if len(lines) <= _MAX_PARAGRAPH_LINES:
        yield paragraph
        return
    short_length = _SHORT_LINE_RATIO * median(map(len, lines))
    start, was_code = 0, False
    for index, (line, next_line) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        is_code = line[:1].isspace() or next_line[:1].isspace() or (was_code and bool(_CLOSING_LINE.fullmatch(line)))
        previous_line = lines[index - 1]
        is_after_paragraph = len(previous_line) < short_length and previous_line.endswith(tuple(".!?:。"))
        if index and (is_code != was_code or (is_after_paragraph and not is_code)):
            yield "\n".join(lines[start:index])
            start = index
        was_code = is_code
    yield "\n".join(lines[start:])


def _is_preformatted(paragraph: str) -> bool:
    return bool(_ALIGNED_TEXT.search(paragraph)) or ("\n" not in paragraph and paragraph.startswith((" ", "\t")))


def _render_tree(root: Element) -> str:
    return restore_literals(root.to_markdown(_OPTIONS))
