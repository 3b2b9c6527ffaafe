"""Rewrite the markup whose meaning differs from its tags, so that text and Markdown read it alike."""

import re

from turbohtml import Document, Element, Text

from focuscrawl.parsing.tags import DECORATION_TAG, HEADING_TAGS

_HEADING = f":is({', '.join(HEADING_TAGS)})"
# One query for each: turbohtml finds the candidates of a single selector through its index of tags.
_DECORATION_SELECTORS = (
    f"a[href*='#']:is(dt > *, [class*=link i], [class*=skip i], {_HEADING} > *, {_HEADING} > span > *, {_HEADING} + *)",
    f"span:is({_HEADING} > *, {_HEADING} + *, [class*=material-])",
    "i[class*=material-]",
)
_CONTENT_BUTTON = f":is({_HEADING}, dt, th) *, [aria-controls]:not(:is(nav, header, form) *)"
# A link for keyboard users that jumps past the menus. In a paragraph, list or table it is an ordinary link.
_SKIP_LINK = ":is(body, div) > [href^='#']:is([class*=skip i], [class*=jump-link])"
_MAX_SKIP_LINK_CHARS = 60
_PERMALINK = re.compile(r"[\s#§¶⚓🔗\u200b\ue000-\uf8ff]+")
# These signs are also words, so they are permalinks only as an appendage to a heading or a term.
_AMBIGUOUS_SIGNS = ("#", "§")
_TITLE = f"{_HEADING}, dt, caption, figcaption, .caption"
_BRACKETED = re.compile(r"\s*\[[^\[\]]{1,60}\]\s*")
_ICON_LIGATURE = re.compile(r"\s*[a-z0-9_]+\s*")
_ICON_FONT = re.compile(r"material-(?:icons|symbols)")
_CODE_LISTING = re.compile(r"code|fragment|highlight|syntax")


def normalize_markup(document: Document) -> None:
    """Modify `document` in place. No link is lost."""
    # A declarative shadow root is displayed in place of its template.
    while templates := document.select("template[shadowrootmode]"):
        for template in templates:
            template.unwrap()
    for selector in _DECORATION_SELECTORS:
        for element in filter(_is_decoration, document.select(selector)):
            element.wrap(Element(DECORATION_TAG))
    # A typeset formula is followed by a second copy of itself for display.
    for math in document.select("math"):
        copy = math.parent and math.parent.next_sibling
        if isinstance(copy, Element) and copy.matches("span[aria-hidden=true]"):
            copy.wrap(Element(DECORATION_TAG))
    for line in document.select("div.line + div.line"):
        listing = line.parent
        if isinstance(listing, Element) and listing.tag != "pre" and _CODE_LISTING.search(listing.attr("class") or ""):
            _convert_to_pre(listing)
    # A button that labels a section or reveals one holds content, such as the question of an FAQ.
    for button in document.select("button"):
        if button.matches(_CONTENT_BUTTON):
            button.tag = "span"


def _convert_to_pre(listing: Element) -> None:
    """Convert a code listing that has a `div` for each line, and that a style sheet sets as preformatted."""
    listing.tag = "pre"
    for child in listing.children:
        if isinstance(child, Text) and child.data.isspace():
            child.extract()


def _is_decoration(element: Element) -> bool:
    """Return whether `element` is an icon's ligature, a permalink sign, a skip link or a heading's edit link."""
    text = element.text
    if _ICON_FONT.search(element.attr("class") or ""):
        return bool(_ICON_LIGATURE.fullmatch(text))
    if element.tag == "a":
        is_skip_link = element.matches(_SKIP_LINK) and len(text) <= _MAX_SKIP_LINK_CHARS
        return is_skip_link or _is_permalink(element, text)
    return bool(_BRACKETED.fullmatch(text) and element.select_one("a[href*='?'][href*=edit i]"))


def _is_permalink(anchor: Element, text: str) -> bool:
    if text.strip() not in _AMBIGUOUS_SIGNS:
        return bool(_PERMALINK.fullmatch(text))
    title = anchor.closest(_TITLE)
    return title.text.strip() != text.strip() if title else anchor.matches(f"{_HEADING} + *")
