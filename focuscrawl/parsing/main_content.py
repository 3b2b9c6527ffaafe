"""Select the main content of an HTML document."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from turbohtml import Document, Element

from focuscrawl.parsing.block_classifier import predict_content_probabilities
from focuscrawl.parsing.block_features import BlockFeatures, extract_block_features
from focuscrawl.parsing.block_selection import select_blocks
from focuscrawl.parsing.boilerplate_evidence import BoilerplateEvidence, Mask
from focuscrawl.parsing.content_tree import ContentTree, build_content_tree
from focuscrawl.parsing.html import get_title
from focuscrawl.parsing.markup_normalization import normalize_markup
from focuscrawl.parsing.pruning import remove_blocks
from focuscrawl.parsing.tags import DECORATION_TAG, NON_TEXT_TAGS

_MIN_LINK_SHARE, _MIN_ROW_LINKS = 0.5, 4


class MainContent(NamedTuple):
    """The lists have an item for each block of `tree`. `evidence` is None if it has none."""

    tree: ContentTree
    is_main: list[bool]
    is_link_list: list[bool]
    evidence: BoilerplateEvidence | None = None


@dataclass(frozen=True, slots=True)
class BoilerplateSummary:
    """The blocks and characters that were removed from a page, and the number of those blocks by kind of evidence."""

    blocks: int
    characters: int
    evidence: dict[str, int]


def extract_main_content(document: Document) -> MainContent:
    """Normalize `document` in place, and select its main content."""
    normalize_markup(document)
    tree = build_content_tree(document)
    if not tree.texts:
        return MainContent(tree, [], [])
    features = extract_block_features(document, tree, get_title(document))
    is_main, evidence = select_blocks(features, predict_content_probabilities(features))
    return MainContent(tree, is_main.tolist(), _find_link_lists(features).tolist(), evidence)


def summarize_boilerplate(content: MainContent) -> BoilerplateSummary:
    is_removed = ~np.array(content.is_main, bool)
    masks = content.evidence._asdict() if content.evidence else {}
    counts = {kind: count for kind, mask in masks.items() if (count := int(mask[is_removed].sum()))}
    return BoilerplateSummary(int(is_removed.sum()), sum(map(len, compress(content.tree.texts, is_removed))), counts)


def prune_to_main_content(document: Document) -> Element:
    """Remove all but the main content from `document`, in place, and return the element that contains the rest."""
    content = extract_main_content(document)
    remove_blocks(content.tree, content.is_main)
    document.remove(", ".join((*NON_TEXT_TAGS, DECORATION_TAG)))
    root = document.select_one("body") or document.root
    assert root is not None
    return root


def _find_link_lists(features: BlockFeatures) -> Mask:
    """Mark the blocks of the lists, and the lines of several links, whose text is mostly links."""
    is_mostly_links = features.link_sizes >= _MIN_LINK_SHARE * features.sizes
    is_link_row = is_mostly_links[: len(features.link_counts)] & (features.link_counts >= _MIN_ROW_LINKS)
    return is_link_row | features.mark_blocks(is_mostly_links & features.has_flag("list"))
