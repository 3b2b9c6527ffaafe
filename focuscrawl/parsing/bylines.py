"""Dates in the visible byline of a document: a short line near its title that is not part of a sentence."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import filterfalse, islice
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from focuscrawl.pages.urls import resolve
from focuscrawl.parsing.byline_text import DateLabel, classify_date_context
from focuscrawl.parsing.dates import parse_date, search_date
from focuscrawl.parsing.whitespace import collapse_whitespace

MAX_DATE_CHARS = 120

_MAX_ADJACENT_NODES, _MAX_NEAR_NODES, _MAX_DISTANT_NODES = 30, 70, 250
_MAX_LIST_ITEMS = 6
_MAX_CHARS_AFTER_TITLE = 700
_MAX_TITLES, _MAX_MARKED_ELEMENTS = 2, 8
_MAX_LINE_NODES = 12
_MAX_TEASER_DEPTH, _MAX_TEASER_CHARS = 5, 1_000
_MIN_DAY = "1991"  # An earlier date under a title is the subject of the page.

_HEADING_SELECTOR = "h1, h2, h3, h4"
_MARKED_SELECTOR = "time, [class*=date i]"
_POST_CLASS = re.compile(r"post|publi|entry|article|byline|author|creat|revision|datetime", re.I)
_INLINE_TAGS = frozenset(("a", "abbr", "b", "em", "font", "i", "small", "span", "strong", "time"))
_UNRELATED_TAGS = frozenset(("script", "style", "template", "nav", "pre", "code", "blockquote", "figcaption", "select"))
_UNRELATED_NAME = re.compile(
    r"(?<![a-z])(?:comments?|reply|replies|reviews?|testimonials?|sidebar|related|recent|copyright|events?|joined"
    r"|(?:start|end)date|dt-?(?:start|end))(?![a-z])"
)
_PERIPHERAL_SELECTOR = "aside, footer, [role=complementary], [role=contentinfo], .footer, #footer"
_EVENT_SELECTOR = "[itemtype$=Event], .event, .h-event, .vevent"
_YEAR_DIGITS = re.compile(r"(?:19|20)\d\d")
_HOME_PAGE_URL = re.compile(r"/|https?://[^/]+/?")


class _Position(Enum):
    """Where a date is: next to the title, near it or marked as the date of a post, or neither."""

    ADJACENT = auto()
    NEAR = auto()
    ELSEWHERE = auto()


class BylineDate(NamedTuple):
    day: str
    is_modified: bool


def find_byline_dates(
    document: Document, url: str, locale: str, *, requires_label: bool, is_thorough: bool
) -> Iterator[BylineDate]:
    """Yield the dates adjacent to the title and, if `is_thorough`, those further from it or marked as dates.

    With `requires_label`, a date counts only after a label such as "Posted".
    """
    for node, position in _iterate_date_nodes(document, url, is_thorough):
        day, label = _parse_date_node(node, locale)
        if not day or day < _MIN_DAY or label is None or is_in_other_item(node, url):
            continue
        if label is DateLabel.NONE and (
            requires_label or position is _Position.ELSEWHERE or node.closest(_EVENT_SELECTOR) or _is_in_data_cell(node)
        ):
            continue
        if position is not _Position.ADJACENT and _is_in_dated_list(document, node, day, locale):
            return
        yield BylineDate(day, label is DateLabel.MODIFIED)


def is_in_other_item(node: Node, url: str) -> bool:
    """Return whether `node` is in a comment, a sidebar, an event or a teaser of a page other than `url`."""
    if _is_in_teaser(node, url):
        return True
    for ancestor in (node, *node.ancestors):
        if not isinstance(ancestor, Element):
            continue
        if ancestor.tag in ("body", "main"):
            break
        names = f"{ancestor.attr('class') or ''} {ancestor.attr('id') or ''} {ancestor.attr('itemprop') or ''}".lower()
        is_unrelated = (
            ancestor.tag in _UNRELATED_TAGS
            or (ancestor.matches(_PERIPHERAL_SELECTOR) and ancestor.closest("article") is None)
            or _UNRELATED_NAME.search(names)
        )
        if is_unrelated:
            return ancestor.select_one("h1") is None
    return False


def _iterate_date_nodes(document: Document, url: str, is_thorough: bool) -> Iterator[tuple[Node, _Position]]:
    is_thorough = is_thorough and bool(_get_path(url))  # On a home page, a distant date belongs to a news item.
    for title in islice(_iterate_titles(document), _MAX_TITLES if is_thorough else 1):
        following = islice(title.following, _MAX_DISTANT_NODES if is_thorough else _MAX_NEAR_NODES)
        for index, node in _select_date_nodes(following, _MAX_CHARS_AFTER_TITLE):
            if index < _MAX_ADJACENT_NODES:
                yield node, _Position.ADJACENT
            else:
                yield node, _Position.NEAR if title.tag == "h1" else _classify_position(node)
        for _, node in _select_date_nodes(islice(title.preceding, _MAX_ADJACENT_NODES), MAX_DATE_CHARS):
            yield node, _Position.ADJACENT
    for element in document.select(_MARKED_SELECTOR)[:_MAX_MARKED_ELEMENTS] if is_thorough else ():
        for _, node in _select_date_nodes([element, *islice(element.descendants, _MAX_LINE_NODES)], MAX_DATE_CHARS):
            yield node, _classify_position(element)


def _classify_position(node: Node) -> _Position:
    styled_element = node.closest("[class]")
    has_post_class = styled_element is not None and _POST_CLASS.search(styled_element.attr("class") or "")
    return _Position.NEAR if has_post_class or node.closest("time, article") else _Position.ELSEWHERE


def _iterate_titles(document: Document) -> Iterator[Element]:
    """Yield the `h1` elements that are not the name of the site, or if there are none, the `h2` elements."""
    for tag in ("h1", "h2"):
        titles = filterfalse(_is_site_name, islice(document.iter_elements(tag), _MAX_TITLES + 1))
        if first_title := next(titles, None):
            yield first_title
            yield from titles
            return


def _is_site_name(title: Element) -> bool:
    link = title.select_one("a[href]")
    return link is not None and bool(_HOME_PAGE_URL.fullmatch(link.attr("href") or ""))


def _get_path(url: str) -> str:
    return url.partition("//")[2].partition("/")[2].partition("?")[0].rstrip("/")


def _select_date_nodes(nodes: Iterable[Node], max_char_count: int) -> Iterator[tuple[int, Node]]:
    """Yield each `time` element or short text with a year, and its index, within `max_char_count` characters."""
    for index, node in enumerate(nodes):
        if isinstance(node, Text):
            text = node.data.strip()
            if text and isinstance(parent := node.parent, Element) and parent.tag not in ("script", "style"):
                if len(text) <= MAX_DATE_CHARS and _YEAR_DIGITS.search(text):
                    yield index, node
                max_char_count -= len(text)
                if max_char_count < 0:
                    return
        elif isinstance(node, Element) and node.tag == "time" and node.attr("datetime"):
            yield index, node


def _search_node_date(node: Node, locale: str) -> tuple[str | None, str, str]:
    """Return the day that `node` displays, or else its `datetime`, and its text before and after that date."""
    text = collapse_whitespace(node.text)[:MAX_DATE_CHARS]
    if match := search_date(text, locale):
        return match.day, text[: match.start], text[match.end :]
    timestamp = (node.attr("datetime") or "") if isinstance(node, Element) else ""
    return parse_date(timestamp[:MAX_DATE_CHARS]), "", ""


def _parse_date_node(node: Node, locale: str) -> tuple[str | None, DateLabel | None]:
    day, inner_before, inner_after = _search_node_date(node, locale)
    if not day:
        return None, None
    outer_before, outer_after = _get_sentence_context(node)
    text_before = f"{outer_before}{inner_before}".lstrip()[-MAX_DATE_CHARS:]
    text_after = f"{inner_after} {outer_after}"[:MAX_DATE_CHARS].strip()
    is_marked = isinstance(node, Element)
    return day, classify_date_context(_get_previous_text(node), text_before, text_after, is_marked=is_marked)


def _get_sentence_context(node: Node) -> tuple[str, str]:
    """Return the text before and after `node`, if it is within a text run and not just beside other elements."""
    while True:
        before, after = _get_sibling_text(node.previous_siblings), _get_sibling_text(node.next_siblings)
        parent = node.parent
        if before or after or not isinstance(parent, Element) or parent.tag not in _INLINE_TAGS:
            return " ".join([*reversed(before), ""]), " ".join(after)
        node = parent


def _get_sibling_text(siblings: Iterable[Node]) -> list[str]:
    parts: list[str] = []
    for sibling in islice(siblings, _MAX_LINE_NODES):
        if isinstance(sibling, Element) and (not parts or sibling.tag not in _INLINE_TAGS):
            break
        if isinstance(sibling, Text | Element) and (text := collapse_whitespace(sibling.text)):
            parts.append(text)
    return parts


def _get_previous_text(node: Node) -> str:
    texts = (other.data.strip() for other in islice(node.preceding, _MAX_LINE_NODES) if isinstance(other, Text))
    return collapse_whitespace(next(filter(None, texts), "")[-MAX_DATE_CHARS:])


def _is_in_data_cell(node: Node) -> bool:
    """Return whether `node` is all the text of a table cell or a definition."""
    cell = node.closest("td, th, dd, dt")
    return cell is not None and cell.text.strip() == node.text.strip()


def _is_in_teaser(node: Node, url: str) -> bool:
    """Return whether the nearest heading of `node` links to another page, as in a list of posts."""
    for ancestor in islice(node.ancestors, _MAX_TEASER_DEPTH):
        if isinstance(ancestor, Element) and (heading := ancestor.select_one(_HEADING_SELECTOR)):
            if ancestor.select_one("h1") or len(collapse_whitespace(ancestor.text)) > _MAX_TEASER_CHARS:
                return False
            link = heading.select_one("a[href]:not([href*=author], [href*=profile])") or heading.closest("a[href]")
            href = (link.attr("href") or "") if link else ""
            return "#" not in href and _get_path(resolve(href, url) or url) != _get_path(url)
    return False


def _is_in_dated_list(document: Document, node: Node, day: str, locale: str) -> bool:
    """Return whether several elements like that of `node` have earlier dates. The posts of a thread have later ones."""
    element = node.closest("time, [class]")
    if element is None:
        return False
    class_name = element.attr("class")
    peers = (peer for peer in document.iter_elements(element.tag) if peer.attr("class") == class_name)
    earlier_peers = [
        peer
        for peer in islice(peers, _MAX_LIST_ITEMS)
        if (_search_node_date(peer, locale)[0] or day) < day and peer.closest(_PERIPHERAL_SELECTOR) is None
    ]
    return len(earlier_peers) > 1
