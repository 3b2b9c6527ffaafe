"""The block classifier's inputs: numeric features, markup flags and hashed words for each node of a content tree."""

import re
from array import array
from collections import Counter
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document, Element

from focuscrawl.parsing.content_tree import ContentTree, Count
from focuscrawl.parsing.name_hints import find_name_hints
from focuscrawl.parsing.token_hashing import Tokens, count_byte_classes, hash_tokens, join_strings

type Floats = NDArray[np.float32]
type Indexes = NDArray[np.intp]

_FLAG_TAGS = {
    "main": "main",
    "article": "article",
    "navigation": "nav menu search",
    "aside": "aside",
    "footer": "footer",
    "header": "header",
    "dialog": "dialog",
    "form": "form fieldset",
    "h1": "h1",
    "h2": "h2",
    "minor_heading": "h3 h4 h5 h6 summary legend",
    "paragraph": "p",
    "section": "section",
    "list": "ul ol",
    "list_item": "li",
    "definition": "dl dt dd details",
    "table": "table",
    "row": "tr",
    "cell": "td th",
    "code": "pre xmp listing plaintext",
    "quote": "blockquote",
    "figure": "figure",
    "caption": "figcaption",
    "noscript": "noscript",
    "anchor": "a",
    "control": "button label textarea",
    "division": "div",
    "hidden": "",
    "collapsible": "",
}
FLAGS = {name: column for column, name in enumerate(_FLAG_TAGS)}
_TAG_FLAGS = {tag: FLAGS[name] for name, tags in _FLAG_TAGS.items() for tag in tags.split()}
_OTHER_TAG = len(FLAGS)
_ROLE_FLAGS = {
    "main": FLAGS["main"],
    "article": FLAGS["article"],
    "complementary": FLAGS["aside"],
    "contentinfo": FLAGS["footer"],
    "banner": FLAGS["header"],
    "tabpanel": FLAGS["collapsible"],
    **dict.fromkeys(("navigation", "menu", "menubar", "search", "toolbar"), FLAGS["navigation"]),
    **dict.fromkeys(("dialog", "alertdialog", "tooltip"), FLAGS["dialog"]),
}
_ANNOTATED_ELEMENTS = (
    "[aria-controls], [role], [hidden], [aria-hidden=true], [style*=none], [style*=hidden], [itemprop]"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SENTENCE_ENDS = frozenset('.!?"\u201d)\u3002\uff01\uff1f\u0964\u061f')
_SAMPLED_CHARS, _TITLE_BUCKETS = 56, 4096
_SENTENCE_PLAIN_CHARS, _SENTENCE_CHARS, _PROSE_CHARS = 3, 15, 60


class BlockFeatures(NamedTuple):
    """Nodes are numbered with the blocks first and the containers after them. The root is its own parent."""

    values: Floats
    """A row of numeric features for each node."""
    flags: Floats
    """A row for each node: 1 in the `FLAGS` columns that its elements' tags, roles and attributes set."""
    parents: Indexes
    starts: Indexes
    ends: Indexes
    """Each node's range of blocks."""
    names: Tokens
    """The words of each node's class and id attributes."""
    words: Tokens
    """The first words of each block."""
    sizes: Floats
    link_sizes: Floats
    """Each node's count of characters, and of those in links and controls."""
    has_name_hint: NDArray[np.bool_]
    has_embed: NDArray[np.bool_]
    """For each node, whether it has a `name_hints` word, and whether it holds a script, a frame or a form field."""
    is_prose: NDArray[np.bool_]
    """For each block, whether it is a sentence that is not all links, or has a long phrase outside links."""
    repetition_counts: Indexes
    """For each block, how many blocks of the page have its text."""
    link_counts: Floats
    """For each block."""

    def has_flag(self, *names: str) -> NDArray[np.bool_]:
        """Return for each node whether it has any of the named `FLAGS`."""
        return np.asarray(self.flags @ _get_flag_selector(names) > 0)

    def sum_blocks(self, block_values: NDArray[np.generic]) -> NDArray[np.float64]:
        """Return for each node the sum of `block_values` over its blocks."""
        prefix_sums = _accumulate(block_values)
        return prefix_sums[self.ends] - prefix_sums[self.starts]

    def mark_blocks(self, node_mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return for each block whether it lies in a node that `node_mask` selects."""
        size = self.ends[-1] + 1
        changes = np.bincount(self.starts, node_mask, size) - np.bincount(self.ends, node_mask, size)
        return changes[:-1].cumsum() > 0


def extract_block_features(document: Document, tree: ContentTree, title: str) -> BlockFeatures:
    """`tree` must have at least one block."""
    block_count = len(tree.texts)
    node_count = block_count + len(tree.container_starts)
    starts = np.concatenate([np.arange(block_count), tree.container_starts])
    ends = np.concatenate([np.arange(1, block_count + 1), tree.container_ends])
    child_counts = list(map(len, tree.container_children))
    parents = np.full(node_count, node_count - 1)
    children = _to_indexes(list(chain.from_iterable(tree.container_children)), block_count)
    parents[children] = np.repeat(np.arange(block_count, node_count), child_counts)
    flags, names = _read_markup(document, tree, node_count)
    name_hints = find_name_hints(names)

    samples = join_strings([text[:_SAMPLED_CHARS] for text in tree.texts] + [title])
    hashes, offsets = hash_tokens(samples)
    words = Tokens(hashes[: offsets[-2]], offsets[:-1])
    byte_classes = count_byte_classes(samples)[:-1].astype(np.float32)
    byte_classes /= byte_classes.sum(1, keepdims=True)
    counts = np.frombuffer(array("i", tree.counts), np.intc).astype(np.float32).reshape(block_count, -1)
    sizes = counts[:, : Count.LINKS].sum(1)
    link_sizes = counts[:, Count.LINK_CHARS] + counts[:, Count.CONTROL_CHARS]
    # A character of Chinese or Japanese carries about as much as three of English.
    prose_sizes = (sizes - link_sizes) * (1 + byte_classes[:, -1] ** 4)
    ends_sentence = np.array([text[-1] in _SENTENCE_ENDS for text in tree.texts])
    is_sentence = ends_sentence & (prose_sizes >= _SENTENCE_PLAIN_CHARS) & (prose_sizes + link_sizes >= _SENTENCE_CHARS)
    is_prose = is_sentence | (prose_sizes >= _PROSE_CHARS)
    prose_sizes *= prose_sizes >= _PROSE_CHARS
    repetition_counts = np.array(list(map(Counter(tree.texts).__getitem__, tree.texts)))
    is_title_word = np.zeros(_TITLE_BUCKETS, bool)
    is_title_word[hashes[offsets[-2] :] % _TITLE_BUCKETS] = True
    title_counts = _accumulate(is_title_word[words.hashes % _TITLE_BUCKETS])[words.offsets]
    title_share = (title_counts[1:] - title_counts[:-1]) / (words.offsets[1:] - words.offsets[:-1] + 1)

    # Quantities that add up over a container's blocks.
    additive = np.column_stack(
        [
            sizes,
            prose_sizes,
            link_sizes,
            np.ones(block_count),
            counts[:, Count.LINKS :],
            flags[:block_count, FLAGS["h1"]],
            counts[:, Count.CONTROL_CHARS : Count.LINKS],
            ends_sentence,
            repetition_counts > 1,
            title_share,
            byte_classes,
        ]
    )
    prefix_sums = _accumulate(additive)
    before, totals = prefix_sums[starts].astype(np.float32), prefix_sums[-1].astype(np.float32) + 1
    sums = (prefix_sums[ends] - prefix_sums[starts]).astype(np.float32)
    node_sizes, node_blocks = sums[:, :1], sums[:, 3:4]
    shares = sums[:, :4] / totals[:4]
    values = np.concatenate(
        [
            np.log1p(sums[:, :11]) / 3,
            np.log1p(node_sizes / node_blocks) / 3,
            np.sqrt(shares),
            sums[:, :2] / (sums[parents, :2] + 1),
            before[:, :4] / totals[:4],
            np.minimum(before[:, 10:11], 1),
            sums[:, [1, 2, 11, 12]] / node_sizes,
            sums[:, 13:] / node_blocks,
            name_hints,
            np.log1p(np.bincount(parents, minlength=node_count), dtype=np.float32)[:, None] / 2,
        ],
        axis=1,
    )
    return BlockFeatures(
        values,
        flags,
        parents,
        starts,
        ends,
        names,
        words,
        sums[:, 0],
        sums[:, 2],
        name_hints.any(axis=1),
        sums[:, 6] + sums[:, 7] > 0,
        is_prose,
        repetition_counts,
        counts[:, Count.LINKS],
    )


@cache
def _get_flag_selector(names: tuple[str, ...]) -> Floats:
    return np.bincount([FLAGS[name] for name in names], minlength=len(FLAGS)).astype(np.float32)


def _to_indexes(nodes: list[int], block_count: int) -> Indexes:
    indexes = np.array(nodes, np.intp)
    return np.where(indexes < 0, block_count + ~indexes, indexes)


def _accumulate(values: NDArray[Any]) -> NDArray[np.float64]:
    """Return the prefix sums of the rows of `values`, starting with a row of zeros."""
    prefix_sums = np.zeros((len(values) + 1, *values.shape[1:]))
    values.cumsum(axis=0, out=prefix_sums[1:])
    return prefix_sums


def _read_markup(document: Document, tree: ContentTree, node_count: int) -> tuple[Floats, Tokens]:
    """Return the flags and the hashed names of each node."""
    indexes = _to_indexes(list(tree.element_nodes.values()), len(tree.texts))
    nodes = dict(zip(tree.element_nodes, indexes.tolist(), strict=True))
    flags = np.zeros((node_count, len(FLAGS) + 1), np.float32)
    flags[indexes, [_TAG_FLAGS.get(element.tag, _OTHER_TAG) for element in nodes]] = 1
    names = [""] * node_count
    for element, node in nodes.items():
        if name := element.attr("class"):
            names[node] += f" {name[:_SAMPLED_CHARS]}"
        if name := element.attr("id"):
            names[node] += f" {name[:_SAMPLED_CHARS]}"
    controlled_ids: set[str] = set()
    for element in document.select(_ANNOTATED_ELEMENTS):
        if controlled := element.attr("aria-controls"):
            controlled_ids.update(controlled.split())
        if (node := nodes.get(element, -1)) < 0:
            continue
        if name := element.attr("itemprop"):
            names[node] += f" {name[:_SAMPLED_CHARS]}"
        if role := element.attr("role"):
            flags[node, _ROLE_FLAGS.get(role, _OTHER_TAG)] = 1
        if _is_hidden(element):
            is_collapsible = element.attr("id") in controlled_ids or element.attr("hidden") == "until-found"
            flags[node, FLAGS["collapsible" if is_collapsible else "hidden"]] = 1
    return flags[:, :_OTHER_TAG], hash_tokens(join_strings(names))


def _is_hidden(element: Element) -> bool:
    if element.attr("hidden") is not None or element.attr("aria-hidden") == "true":
        return True
    style = element.attr("style")
    return style is not None and _HIDING_STYLE.search(style) is not None
