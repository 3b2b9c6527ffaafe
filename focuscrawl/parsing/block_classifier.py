"""A small graph neural network that gives each block of a content tree its probability of being main content.

`experiments/fit_block_classifier.py` fits the weights.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from focuscrawl.parsing.block_features import BlockFeatures, Floats

WEIGHTS_PATH = Path(__file__).with_name("block_classifier.safetensors")
ROUND_COUNT = 2
_WINDOW_BLOCKS = 6


def predict_content_probabilities(features: BlockFeatures, weights: Mapping[str, Floats] | None = None) -> Floats:
    """`weights` defaults to those that ship with the package."""
    logits: Floats = compute_logits(np, weights or _load_weights(), create_inputs(features))
    return 0.5 + 0.5 * np.tanh(logits / 2)


def create_inputs(features: BlockFeatures) -> dict[str, Any]:
    """Return the arrays that `compute_logits` takes. Those named `*_index` select rows of prefix sums."""
    block_count = len(features.words.offsets) - 1
    blocks = np.arange(block_count)
    starts, ends = features.starts[block_count:], features.ends[block_count:]
    by_start = starts.argsort(kind="stable")
    block_weights = np.sqrt(features.sizes[:block_count])
    # The previous and the next block, a window on each side, and all that lies on each side.
    offsets = np.array([-block_count, -_WINDOW_BLOCKS, -1, 0, 1, 2, _WINDOW_BLOCKS + 1, block_count])
    window_index = (blocks[:, None] + offsets).clip(0, block_count)
    weight_sums = np.cumulative_sum(block_weights, dtype=np.float64, include_initial=True)
    return {
        "values": np.concatenate([features.values, features.flags], axis=1),
        "names": features.names.hashes,
        "name_index": features.names.offsets,
        "name_scale": _get_bag_scale(features.names.offsets),
        "words": features.words.hashes,
        "word_index": features.words.offsets,
        "word_scale": _get_bag_scale(features.words.offsets),
        "block_parents": features.parents[:block_count] - block_count,
        "container_parents": features.parents[block_count:] - block_count,
        "block_weights": block_weights[:, None],
        "start_index": starts,
        "end_index": ends,
        "container_scale": (1 / (weight_sums[ends] - weight_sums[starts])).astype(np.float32)[:, None],
        "by_start": by_start,
        "opened_index": starts[by_start].searchsorted(blocks, "right"),
        "closed_index": ends.searchsorted(blocks, "right"),
        "window_index": window_index,
        "window_scale": (1 / (np.diff(weight_sums[window_index]) + 1)).astype(np.float32)[:, :, None],
    }


def compute_logits(xp: Any, weights: Mapping[str, Any], inputs: Mapping[str, Any]) -> Any:
    """Return one logit for each block. `xp` is NumPy, or PyTorch for training."""

    zero = xp.zeros(1, dtype=xp.float32)

    def accumulate(rows: Any) -> Any:
        return xp.concatenate([xp.zeros((1, rows.shape[1]), dtype=rows.dtype), rows.cumsum(0)])

    def embed_bags(name: str) -> Any:
        table = weights[f"{name}_embeddings"]  # Its length is a power of 2.
        sums = accumulate(table[inputs[f"{name}s"] & len(table) - 1])[inputs[f"{name}_index"]]
        return (sums[1:] - sums[:-1]) * inputs[f"{name}_scale"]

    def apply_layer(name: str, *parts: Any) -> Any:
        return xp.maximum(xp.concatenate(parts, axis=1) @ weights[f"{name}_matrix"] + weights[f"{name}_bias"], zero)

    block_count, values, names = len(inputs["block_parents"]), inputs["values"], embed_bags("name")
    blocks = apply_layer("block_input", values[:block_count], names[:block_count], embed_bags("word"))
    containers = apply_layer("container_input", values[block_count:], names[block_count:])
    for index in range(ROUND_COUNT):
        # Upward: each container sees the mean of its blocks, and that of its parent's and of the page's.
        messages = accumulate(blocks @ weights[f"message{index}_matrix"] * inputs["block_weights"])
        means = (messages[inputs["end_index"]] - messages[inputs["start_index"]]) * inputs["container_scale"]
        parent_means = means[inputs["container_parents"]]
        containers = containers + apply_layer(f"container{index}", containers, means, parent_means, means - means[-1])
        # Downward: each block sees its parent, the sum of all its ancestors, and its neighbours.
        votes = containers @ weights[f"vote{index}_matrix"]
        opened, closed = accumulate(votes[inputs["by_start"]]), accumulate(votes)
        ancestors = opened[inputs["opened_index"]] - closed[inputs["closed_index"]]
        bounds = messages[:, : messages.shape[1] // 2][inputs["window_index"]]
        neighbours = ((bounds[:, 1:] - bounds[:, :-1]) * inputs["window_scale"]).reshape(block_count, -1)
        parents = containers[inputs["block_parents"]]
        blocks = blocks + apply_layer(f"block{index}", blocks, parents, ancestors / 2, neighbours)
    return (blocks @ weights["output_matrix"] + weights["output_bias"])[:, 0]


def _get_bag_scale(offsets: Any) -> Any:
    return (1 / np.sqrt(np.diff(offsets) + 1, dtype=np.float32))[:, None]


@cache
def _load_weights() -> dict[str, Floats]:
    return {name: array.astype(np.float32) for name, array in load_file(WEIGHTS_PATH).items()}
