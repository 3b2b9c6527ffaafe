"""Fit the weights of `focuscrawl.parsing.block_classifier`. It needs the extra `fit`.

python experiments/fit_block_classifier.py DATA PACKAGES [--cross-validate]

PACKAGES is a directory into which the Debian packages of `data/documentation-sites.toml` are unpacked.
The pages of `manuals` are never trained on.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import batched, compress
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from extraction_data import FOLD_COUNT, LabelledPage, format_scores, load_documentation_pages, load_labelled_pages
from safetensors.numpy import save_file
from training_examples import Example, create_examples, create_generated_examples, parse_labelled_page

from focuscrawl.parsing.block_classifier import ROUND_COUNT, WEIGHTS_PATH, compute_logits, predict_content_probabilities
from focuscrawl.parsing.block_features import extract_block_features
from focuscrawl.parsing.block_selection import select_blocks
from focuscrawl.parsing.content_tree import build_content_tree
from focuscrawl.parsing.html import get_title

STATE_SIZE, MESSAGE_SIZE, EMBEDDING_SIZE, BUCKET_COUNT, WINDOW_COUNT = 32, 16, 8, 2048, 7
EPOCH_COUNT, BATCH_PAGES, LEARNING_RATE = 32, 8, 4e-3
WEIGHT_DECAY, EMBEDDING_DECAY = 0.05, 2.0
TOKEN_DROPOUT, FEATURE_DROPOUT = 0.3, 0.05
VARIANT_COUNT, ORIGINAL_SHARE = 4, 0.6
GENERATED_PAGE_COUNT, GENERATED_GROUP_SIZE = 2400, 12
# A block is taken for the site's template if it is on half of the site's sampled pages and the classifier has doubts.
TEMPLATE_SHARE, TEMPLATE_MIN_PAGES, TEMPLATE_MAX_PROBABILITY = 0.5, 4, 0.9

type Weights = dict[str, Any]


def create_weights(feature_count: int) -> Weights:
    weights = {f"{name}_embeddings": 0.02 * torch.randn(BUCKET_COUNT, EMBEDDING_SIZE) for name in ("name", "word")}

    def add_layer(name: str, input_size: int, output_size: int, gain: float = 1.0, *, has_bias: bool = True) -> None:
        weights[f"{name}_matrix"] = gain / input_size**0.5 * torch.randn(input_size, output_size)
        if has_bias:
            weights[f"{name}_bias"] = torch.zeros(output_size)

    add_layer("block_input", feature_count + 2 * EMBEDDING_SIZE, STATE_SIZE, 1.4)
    add_layer("container_input", feature_count + EMBEDDING_SIZE, STATE_SIZE, 1.4)
    for index in range(ROUND_COUNT):
        add_layer(f"message{index}", STATE_SIZE, MESSAGE_SIZE, has_bias=False)
        add_layer(f"container{index}", STATE_SIZE + 3 * MESSAGE_SIZE, STATE_SIZE)
        add_layer(f"vote{index}", STATE_SIZE, MESSAGE_SIZE, 0.3, has_bias=False)
        add_layer(f"block{index}", 2 * STATE_SIZE + MESSAGE_SIZE + WINDOW_COUNT * MESSAGE_SIZE // 2, STATE_SIZE)
    add_layer("output", STATE_SIZE, 1, 0.3)
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def compute_loss(weights: Weights, example: Example, rng: Random) -> Any:
    """Return the cross-entropy plus one minus the soft F1 of the page's words, with dropout on the inputs."""
    inputs = {name: torch.from_numpy(array) for name, array in example.inputs.items()}
    for name in ("names", "words"):
        # Another site or language has other words, so some or all of the hashes are replaced.
        hashes = inputs[name]
        rate = 1.0 if rng.random() < TOKEN_DROPOUT else TOKEN_DROPOUT
        is_replaced = (torch.rand(4099) < rate)[hashes % 4099]
        inputs[name] = torch.where(is_replaced, hashes // 7 * rng.randrange(1, 9999, 2) + rng.randrange(9999), hashes)
    inputs["values"] = inputs["values"] * (torch.rand(inputs["values"].shape[1]) > FEATURE_DROPOUT)
    logits = compute_logits(torch, weights, inputs)
    labels, word_counts = torch.from_numpy(example.labels), torch.from_numpy(example.word_counts)
    block_weights = word_counts.sqrt() / word_counts.sqrt().sum()
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, block_weights, reduction="sum")
    kept_counts = torch.sigmoid(logits) * word_counts
    return entropy + 1 - 2 * (kept_counts @ labels) / (kept_counts.sum() + labels @ word_counts + 1)


def fit_weights(pages: Sequence[LabelledPage], rng: Random) -> Weights:
    """Each epoch takes one example from each group: a page with its variants, or several generated pages."""
    pages = [page for page in pages if page.dataset != "manuals"]
    groups = [(examples, ORIGINAL_SHARE) for page in pages if (examples := create_examples(page, VARIANT_COUNT, rng))]
    generated = create_generated_examples(pages, GENERATED_PAGE_COUNT, rng)
    groups += [(list(examples), 0.0) for examples in batched(generated, GENERATED_GROUP_SIZE, strict=False)]
    torch.manual_seed(rng.getrandbits(32))
    weights = create_weights(generated[0].inputs["values"].shape[1])
    parameter_groups = [
        {"params": [tensor], "weight_decay": EMBEDDING_DECAY if name.endswith("embeddings") else WEIGHT_DECAY}
        for name, tensor in weights.items()
    ]
    optimizer = torch.optim.AdamW(parameter_groups, fused=True)
    step_count = EPOCH_COUNT * -(-len(groups) // BATCH_PAGES)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, step_count, pct_start=0.1)
    for _ in range(EPOCH_COUNT):
        rng.shuffle(groups)
        for batch in batched(groups, BATCH_PAGES, strict=False):
            for examples, original_share in batch:
                example = examples[0] if rng.random() < original_share else rng.choice(examples)
                compute_loss(weights, example, rng).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 4.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def extract_blocks(page: LabelledPage, weights: Weights) -> list[tuple[str, float]]:
    """Return the text and the probability of each block that is kept."""
    document = parse_labelled_page(page)
    tree = build_content_tree(document)
    if not tree.texts:
        return []
    features = extract_block_features(document, tree, get_title(document))
    probabilities = predict_content_probabilities(features, weights)
    is_main, _ = select_blocks(features, probabilities)
    return list(compress(zip(tree.texts, probabilities.tolist(), strict=True), is_main))


def cross_validate(pages: Sequence[LabelledPage]) -> None:
    """Print the scores of each page under weights that were fitted without its site."""
    blocks: dict[LabelledPage, list[tuple[str, float]]] = {}
    for fold in range(FOLD_COUNT):
        weights = fit_weights([page for page in pages if page.fold != fold], Random(fold))
        blocks |= {page: extract_blocks(page, weights) for page in pages if page.fold == fold}
    print(format_scores(pages, ["\n".join(text for text, _ in blocks[page]) for page in pages]))

    print("After removing the blocks that repeat across a site, which the product does not do:")
    site_pages = [page for page in pages if page.dataset in ("manuals", "debian")]
    page_counts = Counter(page.site for page in site_pages)
    text_counts = Counter((page.site, text) for page in site_pages for text in dict(blocks[page]))
    texts = []
    for page in site_pages:
        min_count = max(TEMPLATE_MIN_PAGES, TEMPLATE_SHARE * page_counts[page.site])
        lines = [
            text
            for text, probability in blocks[page]
            if probability >= TEMPLATE_MAX_PROBABILITY or text_counts[page.site, text] < min_count
        ]
        texts.append("\n".join(lines))
    print(format_scores(site_pages, texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("packages", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help="Report held-out scores, and save nothing.")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    pages = load_labelled_pages(arguments.data) + load_documentation_pages(arguments.packages)
    if arguments.cross_validate:
        cross_validate(pages)
    else:
        weights = fit_weights(pages, Random(0))
        save_file({name: array.astype(np.float16) for name, array in weights.items()}, WEIGHTS_PATH)


if __name__ == "__main__":
    main()
