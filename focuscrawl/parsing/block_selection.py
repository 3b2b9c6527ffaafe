"""Decide which blocks are main content. A block stays unless the classifier and other evidence reject it."""

import numpy as np

from focuscrawl.parsing.block_features import BlockFeatures, Floats
from focuscrawl.parsing.boilerplate_evidence import BoilerplateEvidence, Mask, collect_boilerplate_evidence

_MIN_LINK_SHARE, _MIN_CLOUD_LINKS, _MAX_TAG_CHARS = 0.6, 6, 20
_LANDMARK_ODDS = 0.2
_MAX_THRESHOLD = 0.3
_THRESHOLD_PER_F1 = 0.35
# By the count of kinds of evidence. The product with `_THRESHOLD_PER_F1` stays below 1.
_THRESHOLD_FACTORS = np.array([0, 0.5, 1.3, 2.3])


def select_blocks(features: BlockFeatures, probabilities: Floats) -> tuple[Mask, BoilerplateEvidence]:
    """Return for each block whether it is main content, and the evidence against it.

    More kinds of evidence raise its threshold. A block with none is always kept, and so is prose with only one kind.
    """
    block_count = len(probabilities)
    # The page's own landmarks outweigh a weak verdict.
    odds_factors = np.where(features.mark_blocks(features.has_flag("navigation", "footer")), _LANDMARK_ODDS, 1)
    probabilities = (probabilities * odds_factors / (1 + probabilities * (odds_factors - 1))).astype(np.float32)

    threshold = _compute_threshold(probabilities, features.sizes[:block_count])
    is_accepted = probabilities >= threshold
    evidence = collect_boilerplate_evidence(features, is_accepted)
    kind_counts = np.sum(evidence, axis=0)
    kind_counts[evidence.repetition & (kind_counts == 1)] = 0  # Reference pages repeat their labels.
    is_kept: Mask = probabilities >= threshold * _THRESHOLD_FACTORS.take(kind_counts, mode="clip")
    is_kept |= features.is_prose & (kind_counts == 1)
    is_kept = _complete_lists(features, evidence, is_kept)
    is_kept = _apply_page_rules(features, is_kept)
    return _apply_heading_rules(features, evidence, is_kept, is_accepted), evidence


def _complete_lists(features: BlockFeatures, evidence: BoilerplateEvidence, is_kept: Mask) -> Mask:
    """Keep the remaining items of a list, and rows of a table, that is mostly kept, unless they are marked apart.

    Remove the remaining links of a named list that is mostly removed.
    """
    block_count = len(is_kept)
    is_mostly_kept = features.sum_blocks(is_kept * features.sizes[:block_count]) >= features.sizes / 2
    is_item = features.mark_blocks(is_mostly_kept & features.has_flag("list", "definition"))
    is_item |= is_mostly_kept[features.parents[:block_count]] & features.has_flag("row")[:block_count]
    is_kept = is_kept | is_item & ~(evidence.landmark | evidence.name | evidence.hidden | evidence.embeds)
    is_link = (features.link_sizes >= _MIN_LINK_SHARE * features.sizes)[:block_count]
    is_remnant = features.mark_blocks(features.has_flag("list") & ~is_mostly_kept) & is_link & evidence.name
    return is_kept & ~is_remnant


def _apply_heading_rules(
    features: BlockFeatures, evidence: BoilerplateEvidence, is_kept: Mask, is_accepted: Mask
) -> Mask:
    block_count = len(is_kept)
    # Documentation generators link each heading to the table of contents, so a link alone makes no teaser.
    is_teaser = evidence.links & (evidence.landmark | evidence.name | evidence.position)
    is_heading = features.has_flag("h1", "h2", "minor_heading")[:block_count] & ~(is_teaser | evidence.hidden)
    # Many templates put the headline in their banner, so that is no evidence against it.
    is_headline = is_heading & features.has_flag("h1")[:block_count]
    is_kept = is_kept | is_headline & (is_accepted | ~(evidence.landmark | evidence.name | evidence.position))
    # A heading stays with the block that follows it, and the heading of a named widget goes with that widget.
    is_kept[:-1] |= is_heading[:-1] & is_kept[1:]
    is_alone = features.sum_blocks(is_kept)[features.parents[:block_count]] == 1
    return is_kept & ~(is_heading & ~is_headline & is_alone & evidence.name) if is_kept.sum() > 1 else is_kept


def _apply_page_rules(features: BlockFeatures, is_kept: Mask) -> Mask:
    """Correct the selection of a page on which little but links is kept."""
    block_count = len(is_kept)
    sizes, link_sizes = features.sizes[:block_count], features.link_sizes[:block_count]
    is_all_links = link_sizes >= _MIN_LINK_SHARE * sizes
    if not is_all_links[is_kept].all():
        return is_kept
    if sizes[features.is_prose].sum() > sizes[is_kept].sum():
        return is_kept | features.is_prose
    # One line of many short links is a tag cloud. As a page's whole text, it would make the page relevant.
    link_counts = features.link_counts
    is_tag_cloud = (link_counts >= _MIN_CLOUD_LINKS) & (link_sizes <= _MAX_TAG_CHARS * link_counts)
    is_tag_cloud &= ~features.has_flag("row", "code", "navigation")[:block_count]
    return is_kept & ~is_tag_cloud if is_kept.sum() == 1 else is_kept


def _compute_threshold(probabilities: Floats, sizes: Floats) -> float:
    """Return a threshold in proportion to the best expected F1, so that a page in doubt keeps more.

    It is below the highest of `probabilities`, so some block is always accepted.
    """
    order = probabilities.argsort()[::-1]
    expected_sizes = (probabilities * sizes)[order].cumsum()
    expected_f1 = (2 * expected_sizes / (sizes[order].cumsum() + expected_sizes[-1])).max()
    return min(_MAX_THRESHOLD, _THRESHOLD_PER_F1 * float(expected_f1))
