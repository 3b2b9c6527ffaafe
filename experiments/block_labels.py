"""Derive a label for each block of a page by aligning its words with the page's labelled main text."""

from collections import Counter

import numpy as np
from extraction_data import count_shingles, split_words
from numpy.typing import NDArray

_SHINGLE_WORDS = 3


def label_blocks(texts: list[str], expected_text: str) -> NDArray[np.float32]:
    """Return the share of each block's words that belong to `expected_text`."""
    blocks = [split_words(text.lower()) for text in texts]
    expected_words = split_words(expected_text.lower())
    expected_shingles = count_shingles(expected_words, _SHINGLE_WORDS)
    expected_lines = {tuple(split_words(line)) for line in expected_text.lower().splitlines()}
    words = [word for block in blocks for word in block]
    is_covered = np.zeros(len(words) + 1)
    for start in range(len(words)):
        if tuple(words[start : start + _SHINGLE_WORDS]) in expected_shingles:
            is_covered[start : start + _SHINGLE_WORDS] = 1
    sizes = np.array([len(block) for block in blocks])
    ends = sizes.cumsum()
    prefix_sums = np.cumulative_sum(is_covered, include_initial=True)
    labels = (prefix_sums[ends] - prefix_sums[ends - sizes]) / np.maximum(sizes, 1)
    labels[[bool(block) and tuple(block) in expected_lines for block in blocks]] = 1
    labels = ((labels - 0.25) / 0.5).clip(0, 1)

    # Of several blocks with the same words, those with the best-matched surroundings take the labelled occurrences.
    support = prefix_sums[np.minimum(ends + 60, len(words))] - prefix_sums[np.maximum(ends - sizes - 60, 0)]
    remaining_words = Counter(expected_words)
    for index in np.lexsort((-support, -labels.round(1), sizes < 6)):
        if labels[index] and (block_words := Counter(blocks[index])):
            available = block_words & remaining_words
            if available.total() < 0.6 * block_words.total():
                labels[index] = 0
            else:
                remaining_words.subtract(available)
    # A block without words, such as a row of dashes, follows its neighbours.
    for empty_index in np.flatnonzero(sizes == 0):
        labels[empty_index] = labels.take([empty_index - 1, empty_index + 1], mode="clip").min()
    return np.asarray(labels, np.float32)
