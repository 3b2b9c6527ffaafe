"""Reduce a DOM to its blocks of text, the containers that group them, and its anchors, in one traversal."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from turbohtml import Element, Node, Text

from focuscrawl.parsing.menus import read_menu
from focuscrawl.parsing.tags import BLOCK_TAGS, DECORATION_TAG, NON_TEXT_TAGS
from focuscrawl.parsing.whitespace import collapse_whitespace, normalize_lines


class Count(IntEnum):
    """The columns of `ContentTree.counts`. The first four partition a block's characters."""

    PLAIN_CHARS = 0
    LINK_CHARS = 1
    CONTROL_CHARS = 2
    EMPHASIS_CHARS = 3
    LINKS = 4
    IMAGES = 5
    INPUTS = 6
    EMBEDS = 7
    TIMES = 8
    NODES = 9


# Plain integers: the traversal compares them for every node.
_PLAIN, _LINK, _CONTROL, _EMPHASIS, _LINKS, _IMAGES, _INPUTS, _EMBEDS, _TIMES, _NODES = map(int, Count)
_NO_COUNTS = [0] * len(Count)
_TAG_STYLES = dict.fromkeys(("b", "strong", "code"), _EMPHASIS) | dict.fromkeys(("button", "label"), _CONTROL)
_TAG_STYLES |= dict.fromkeys(("time", "sup"), _PLAIN)
_SKIP, _INLINE, _ANCHOR, _STYLED, _OPAQUE, _BLOCK, _LANDMARK, _ROW, _PRE = range(9)
_ACTIONS = (
    dict.fromkeys(BLOCK_TAGS, _BLOCK)
    | dict.fromkeys((*NON_TEXT_TAGS, "img"), _SKIP)
    | dict.fromkeys(("pre", "xmp", "listing", "plaintext", "textarea"), _PRE)
    | dict.fromkeys(_TAG_STYLES, _STYLED)
    | dict.fromkeys(("math", DECORATION_TAG), _OPAQUE)
    | {"a": _ANCHOR, "tr": _ROW, "br": _BLOCK, "nav": _LANDMARK, "header": _LANDMARK, "footer": _LANDMARK}
)
_COUNTED_TAGS = {"img": _IMAGES, "svg": _IMAGES, "input": _INPUTS, "select": _INPUTS, "script": _EMBEDS}
_COUNTED_TAGS |= dict.fromkeys(("iframe", "embed", "audio", "video"), _EMBEDS)
# How block elements are laid out: each on its own line, within one table row, or within preformatted text.
_FLOW_LAYOUT, _ROW_LAYOUT, _PRE_LAYOUT = range(3)
_LAYOUT_ROW_CONTENT = "table, pre, ul, ol, dl, form, hr, h2, h3, h4, p ~ p ~ p, br ~ br ~ br, div ~ div ~ div"
_MAX_FAILED_MENUS = 30  # Each of several nested landmarks reads the whole subtree again.
CELL_SEPARATOR = "\0"  # The HTML parser emits no NUL in text.


@dataclass(slots=True)
class ContentTree:
    """The leaves are blocks: paragraphs, headings, list items, table rows and code listings, in document order.

    A container groups two or more blocks or containers. Containers are in post-order, and the last is the root.
    A node is a block's index, or the bitwise complement of a container's.
    """

    texts: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    """One row of `Count` columns for each block, flattened."""
    container_children: list[list[int]] = field(default_factory=list)
    container_starts: list[int] = field(default_factory=list)
    container_ends: list[int] = field(default_factory=list)
    element_nodes: dict[Element, int] = field(default_factory=dict)
    """The node of each element that holds whole blocks. Nested wrappers with the same content share one node."""
    fragments: list[str] = field(default_factory=list)
    """The document's text before whitespace is collapsed."""
    fragment_starts: list[int] = field(default_factory=list)
    fragment_ends: list[int] = field(default_factory=list)
    """Each block's range of `fragments`."""
    text_nodes: dict[int, Node] = field(default_factory=dict)
    """The DOM node of each fragment that is not whitespace."""
    menus: set[int] = field(default_factory=set)
    """The blocks that are whole menus, whose links share no context."""
    preformatted_blocks: set[int] = field(default_factory=set)
    anchors: list[tuple[Element, str, int, int]] = field(default_factory=list)
    """Each `a` element with its `href` and its range of `fragments`."""


def build_content_tree(root: Node) -> ContentTree:
    """Traverse `root` without modifying it. The parser limits nesting to 512 levels, which bounds the recursion."""
    builder = _TreeBuilder()
    builder.visit_nodes(root.children, _PLAIN, _FLOW_LAYOUT)
    return builder.finish_tree()


class _TreeBuilder:
    """`style` is the `Count` column to which text is added, and `layout` says how block elements are treated."""

    def __init__(self) -> None:
        self._tree = ContentTree()
        self._orphans: list[int] = []  # Nodes whose container is still open.
        self._counts = _NO_COUNTS.copy()
        self._block_start = self._failed_menu_count = 0
        self._has_text = False

    def finish_tree(self) -> ContentTree:
        if self._has_text:
            self._end_block(_FLOW_LAYOUT)
        if len(self._orphans) > 1 or len(self._tree.texts) == 1:
            self._add_container(0)
        return self._tree

    def visit_nodes(self, nodes: Sequence[Node], style: int, layout: int) -> None:
        """The parser's inner loop. It is the only method that recurses, so the stack has one frame for each level."""
        tree, orphans = self._tree, self._orphans
        fragments, inline_end = tree.fragments, -1
        self._counts[_NODES] += len(nodes)
        for node in nodes:
            if type(node) is Text:
                if not (text := node.data).isspace() and text:
                    self._has_text = True
                    self._counts[style] += len(text.strip())
                    tree.text_nodes[len(fragments)] = node
                    fragments.append(text)
                elif layout or self._has_text:
                    fragments.append(text if layout else " ")
                continue
            if type(node) is not Element:
                continue
            action = _ACTIONS.get(tag := node.tag, _INLINE)
            if action >= _BLOCK:
                if layout:
                    start = self._open_nested_block(tag, layout)
                    self.visit_nodes(node.children, style, layout)
                    self._close_nested_block(tag, layout, start)
                    continue
                if self._has_text:
                    self._end_block(_FLOW_LAYOUT)
                if not (children := node.children):
                    continue
                orphan_count, self._block_start = len(orphans), len(fragments)
                inner_layout = _FLOW_LAYOUT if action <= _LANDMARK else _get_layout(node, action)
                if action != _LANDMARK or not self._add_menu(node):
                    self.visit_nodes(children, style, inner_layout)
                if self._has_text:
                    self._end_block(inner_layout)
                else:
                    self._block_start = len(fragments)
            elif action == _SKIP:
                self._counts[_COUNTED_TAGS.get(tag, _NODES)] += 1
                continue
            else:
                orphan_count, start = len(orphans), len(fragments)
                if action == _STYLED:
                    self._counts[_TIMES] += tag == "time"
                    self.visit_nodes(node.children, _TAG_STYLES[tag] if style == _PLAIN else style, layout)
                    if tag == "sup" and start and _is_exponent(*fragments[start - 1 : start + 1]):
                        fragments[start] = f"^{fragments[start]}"
                elif action == _OPAQUE:
                    self._add_opaque_element(node, tag, style)
                elif action == _ANCHOR and (reference := node.attr("href")) is not None:
                    self._counts[_LINKS] += 1
                    self.visit_nodes(node.children, _LINK, layout)
                    tree.anchors.append((node, reference, start, len(fragments)))
                elif children := node.children:
                    self.visit_nodes(children, style, layout)
                if start < len(fragments):
                    if start == inline_end and layout != _PRE_LAYOUT and style != _EMPHASIS:
                        _separate_words(fragments, start, is_control=action == _ANCHOR or tag == "button")
                    inline_end = len(fragments)
            if new_count := len(orphans) - orphan_count:
                if new_count > 1:
                    self._add_container(orphan_count)
                tree.element_nodes[node] = orphans[-1]

    def _add_menu(self, landmark: Element) -> bool:
        """Make one block of `landmark` if it is a menu. Menus would otherwise be a third of a page's blocks."""
        menu = read_menu(landmark) if self._failed_menu_count < _MAX_FAILED_MENUS else None
        if menu is None:
            self._failed_menu_count += 1
            return False
        tree, start = self._tree, len(self._tree.fragments)
        tree.text_nodes[start] = landmark
        tree.menus.add(len(tree.texts))
        tree.fragments += menu.anchor_texts
        for index, anchor in enumerate(menu.anchors, start):
            tree.anchors.append((anchor, anchor.attr("href") or "", index, index + 1))
        self._counts[_LINK] = len(menu.text)
        self._counts[_LINKS] += len(menu.anchors)
        self._add_block(menu.text)
        return True

    def _open_nested_block(self, tag: str, layout: int) -> int:
        """In a table row or preformatted text, a block element starts no block. Return the next fragment's index."""
        fragments = self._tree.fragments
        if layout == _ROW_LAYOUT:
            fragments.append(" ")
        elif tag != "br" and self._has_text and not fragments[-1].endswith("\n"):
            fragments.append("\n")
        return len(fragments)

    def _close_nested_block(self, tag: str, layout: int, start: int) -> None:
        fragments = self._tree.fragments
        if layout == _ROW_LAYOUT:
            fragments.append(CELL_SEPARATOR if tag in ("td", "th") else " ")
        elif start == len(fragments) or not fragments[-1].endswith("\n"):
            fragments.append("\n")

    def _add_opaque_element(self, element: Element, tag: str, style: int) -> None:
        """Add the links of a decoration, or the source of a formula."""
        tree, start = self._tree, len(self._tree.fragments)
        if tag == DECORATION_TAG:
            tree.anchors += [(anchor, anchor.attr("href") or "", start, start) for anchor in element.select("a[href]")]
        elif formula := _get_formula_text(element).strip():
            self._has_text = True
            self._counts[style] += len(formula)
            tree.text_nodes[start] = element
            tree.fragments.append(formula)

    def _end_block(self, layout: int) -> None:
        text = "".join(self._tree.fragments[self._block_start :])
        if layout == _PRE_LAYOUT:
            self._tree.preformatted_blocks.add(len(self._tree.texts))
        self._add_block(_format_text(text, layout) if layout else collapse_whitespace(text))

    def _add_block(self, text: str) -> None:
        tree, fragments = self._tree, self._tree.fragments
        self._orphans.append(len(tree.texts))
        tree.texts.append(text)
        tree.counts += self._counts
        tree.fragment_starts.append(self._block_start)
        tree.fragment_ends.append(len(fragments))
        fragments.append("\n")
        self._block_start, self._has_text, self._counts = len(fragments), False, _NO_COUNTS.copy()

    def _add_container(self, first_orphan: int) -> None:
        tree, first_child = self._tree, self._orphans[first_orphan]
        tree.container_children.append(self._orphans[first_orphan:])
        self._orphans[first_orphan:] = [~len(tree.container_starts)]
        tree.container_starts.append(first_child if first_child >= 0 else tree.container_starts[~first_child])
        tree.container_ends.append(len(tree.texts))


def _get_layout(element: Element, action: int) -> int:
    """Return the layout inside a `tr` or a preformatted element. A row that only positions content is a container."""
    if action == _PRE:
        return _PRE_LAYOUT
    is_data_row = element.select_one(_LAYOUT_ROW_CONTENT) is None and element.select_one(":is(td, th) ~ :is(td, th)")
    return _ROW_LAYOUT if is_data_row else _FLOW_LAYOUT


def _format_text(text: str, layout: int) -> str:
    if layout == _ROW_LAYOUT:
        return "\t".join(
            map(collapse_whitespace, text.rstrip(" \t\n\r\f").removesuffix(CELL_SEPARATOR).split(CELL_SEPARATOR))
        )
    return normalize_lines(text)


def _separate_words(fragments: list[str], index: int, *, is_control: bool) -> None:
    """Put a space between adjacent inline elements that a style sheet must be setting apart, as in "Price$49"."""
    left, right = fragments[index - 1][-1:], fragments[index][:1]
    if (left.islower() or left.isdigit()) and (right.isupper() or right in "$€£" or (is_control and right.isalnum())):
        fragments[index] = f" {fragments[index]}"


def _is_exponent(base: str, superscript: str = "") -> bool:
    return base[-1:].isdigit() and superscript.lstrip("-+\u2212")[:1].isdigit()


def _get_formula_text(math: Element) -> str:
    annotation = math.select_one('annotation[encoding*="tex" i]')
    return math.attr("alttext") or (annotation or math).text
