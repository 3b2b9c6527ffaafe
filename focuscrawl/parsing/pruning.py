"""Remove chosen blocks of a content tree from its DOM."""

from collections.abc import Sequence
from itertools import accumulate

from turbohtml import Text

from focuscrawl.parsing.content_tree import ContentTree
from focuscrawl.parsing.tags import BLOCK_TAGS

_REMOVABLE_TAGS = BLOCK_TAGS - {"html", "body"}
_CELL_TAGS = ("td", "th")


def remove_blocks(tree: ContentTree, is_kept: Sequence[bool]) -> None:
    """Delete the text of each block whose `is_kept` is false, and each block element that is left without text."""
    for start, end, keep in zip(tree.fragment_starts, tree.fragment_ends, is_kept, strict=True):
        if not keep:
            for source in filter(None, map(tree.text_nodes.get, range(start, end))):
                if isinstance(source, Text):
                    source.data = ""
                else:
                    source.extract()
    for index, source in tree.text_nodes.items():
        # The traversal puts a space between adjacent elements that would otherwise join two words.
        if isinstance(source, Text) and source.data and tree.fragments[index] == f" {source.data}":
            source.data = tree.fragments[index]
    kept_counts = list(accumulate(is_kept, initial=0))
    for element, node in tree.element_nodes.items():
        start, end = (node, node + 1) if node >= 0 else (tree.container_starts[~node], tree.container_ends[~node])
        if kept_counts[start] == kept_counts[end]:
            if element.tag in _CELL_TAGS:  # The other cells keep their columns.
                element.clear()
            elif element.tag in _REMOVABLE_TAGS:
                element.extract()
