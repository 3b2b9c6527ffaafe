"""The independent kinds of evidence that a block is boilerplate. The classifier's verdict alone removes nothing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from focuscrawl.parsing.block_features import BlockFeatures

type Mask = NDArray[np.bool_]

_MIN_LINK_DENSITY = 0.3
_CONTENT_CONTAINER_SHARE = 0.8
_MIN_ARTICLE_CHARS, _MAX_WIDGET_CHARS = 1_200, 300


class BoilerplateEvidence(NamedTuple):
    """One mask over the blocks for each kind."""

    landmark: Mask
    """Inside a navigation, aside, footer, banner, dialog, form or caption element, or outside `main` or `article`."""
    name: Mask
    """Inside an element whose class or id has a word that boilerplate often has."""
    links: Mask
    """Part of a run of rejected blocks that is largely links and controls."""
    position: Mask
    """Outside the smallest container that holds most of the accepted text, or marked as a frame around it."""
    hidden: Mask
    repetition: Mask
    """The same text stands three or more times on the page."""
    embeds: Mask
    """Part of a short run of rejected blocks that has a script, a frame or a form field."""


def collect_boilerplate_evidence(features: BlockFeatures, is_accepted: Mask) -> BoilerplateEvidence:
    """`is_accepted` marks the blocks that the classifier takes for content.

    An element that holds most of those is no evidence against its other blocks, whatever its tag or name.
    """
    block_count, mark_blocks = len(is_accepted), features.mark_blocks
    sizes = features.sizes[:block_count]
    accepted_sizes = features.sum_blocks(sizes * is_accepted)
    total_size = accepted_sizes[-1]
    is_minor, is_rejected = accepted_sizes <= total_size / 2, accepted_sizes == 0

    in_article = mark_blocks(features.has_flag("main", "article") & ~is_minor)
    landmark = mark_blocks(features.has_flag("navigation", "aside", "footer", "dialog", "form", "caption") & is_minor)
    landmark |= mark_blocks(features.has_flag("header") & is_minor) | in_article.any() & ~in_article
    hidden = mark_blocks(features.has_flag("hidden", "noscript") & is_minor)

    name = mark_blocks(features.has_name_hint & is_minor)

    links = mark_blocks(is_rejected & (features.link_sizes >= _MIN_LINK_DENSITY * features.sizes))

    # The nodes that hold most of the accepted text form a path from the root; the first in post-order is the smallest.
    container = block_count + np.argmax(accepted_sizes[block_count:] >= _CONTENT_CONTAINER_SHARE * total_size)
    position = np.ones(block_count, bool)
    position[features.starts[container] : features.ends[container]] = False
    # Beside little accepted text, a larger run of prose is not peripheral: it may be the replies to a question.
    is_large_prose = np.zeros(block_count, bool)
    if total_size < _MIN_ARTICLE_CHARS:
        prose_sizes = features.sum_blocks(sizes * (features.is_prose & ~(landmark | links | hidden)))
        is_large_prose = mark_blocks(is_rejected & (prose_sizes > total_size / 2))
    accepted_counts = is_accepted.cumsum()
    is_at_edge = (accepted_counts == 0) | (accepted_counts == accepted_counts[-1])
    is_frame = mark_blocks(features.has_flag("navigation", "footer", "header") & is_rejected) | name & ~in_article
    position = (position | is_at_edge & is_frame) & ~is_large_prose
    embeds = mark_blocks(is_rejected & features.has_embed & (features.sizes <= _MAX_WIDGET_CHARS))
    return BoilerplateEvidence(landmark, name, links, position, hidden, features.repetition_counts > 2, embeds)
