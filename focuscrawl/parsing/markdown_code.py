"""The text and the language of code blocks."""

import re
from itertools import islice

from turbohtml import Element, Node, Text

from focuscrawl.parsing.markdown_inline import remove_unprintable
from focuscrawl.parsing.tags import BLOCK_TAGS

_LANGUAGE_CLASS = re.compile(
    r"(?<!\S)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([A-Za-z][\w+#.-]{0,29})(?![^\s;])",
    re.ASCII,
)
_NO_LANGUAGE = ("default", "none", "plain", "plaintext")
_MAX_WRAPPER_COUNT = 3


def get_preformatted_text(element: Element) -> str:
    """Return the text of `element` with its whitespace, and a line break for each `br` and around each block."""
    if element.select_one("br, div, p, li, tr, pre") is None:
        return element.text
    parts = ["\n"]
    pending: list[Node | None] = [element]  # None is the boundary of a block.
    while pending:
        node = pending.pop()
        if node is None:
            if not parts[-1].endswith("\n"):
                parts.append("\n")
        elif isinstance(node, Text):
            parts.append(node.data)
        elif isinstance(node, Element):
            if node.tag == "br":
                parts.append("\n")
            elif node.tag in ("td", "th") and not parts[-1].endswith("\n"):
                parts.append("\t")
            boundary = [None] if node.tag in BLOCK_TAGS and node.tag not in ("td", "th") else []
            pending += [*boundary, *reversed(list(node)), *boundary]
    return "".join(parts)


def get_code_language(element: Element) -> str:
    """Return the language that a syntax highlighter declares on `element`, its `code` or its wrappers, or ""."""
    for candidate in (element.select_one("code"), element, *islice(element.ancestors, _MAX_WRAPPER_COUNT)):
        if isinstance(candidate, Element):
            declared = candidate.attr("data-language") or candidate.attr("data-lang")
            if match := _LANGUAGE_CLASS.search(f"language-{declared}" if declared else candidate.attr("class") or ""):
                return "" if match[1] in _NO_LANGUAGE else match[1]
    return ""


def create_code_block(code: str, language: str = "") -> Element | None:
    """Return a `pre` element with `code`, less its leading and trailing blank lines, or None if it is blank."""
    lines = remove_unprintable(code).replace("\xa0", " ").splitlines()
    code = "\n".join(line.rstrip() for line in lines).strip("\n")
    return Element("pre", {"class": f"language-{language}"} if language else None, [Text(code)]) if code else None
