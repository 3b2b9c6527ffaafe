"""The block classifier's training examples: labelled pages, variants of them, and generated pages."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from block_labels import label_blocks
from extraction_data import CONTENT_TYPE, LabelledPage, select_text, split_words
from generated_pages import BOILERPLATE_ATTRIBUTE, PageGenerator
from turbohtml import Document

from focuscrawl.parsing.block_classifier import create_inputs
from focuscrawl.parsing.block_features import extract_block_features
from focuscrawl.parsing.content_tree import build_content_tree
from focuscrawl.parsing.html import get_title, parse_html
from focuscrawl.parsing.markup_normalization import normalize_markup
from focuscrawl.parsing.pruning import remove_blocks

LANDMARKS = "main, article, nav, aside, header, footer, section"


class Example(NamedTuple):
    inputs: dict[str, Any]
    labels: Any
    word_counts: Any


def parse_labelled_page(page: LabelledPage) -> Document:
    document = parse_html(page.body, CONTENT_TYPE)
    normalize_markup(document)
    return document


def create_example(document: Document, expected_text: str) -> Example | None:
    tree = build_content_tree(document)
    if not tree.texts:
        return None
    features = extract_block_features(document, tree, get_title(document))
    word_counts = np.array([len(split_words(text)) + 0.5 for text in tree.texts], np.float32)
    return Example(create_inputs(features), label_blocks(tree.texts, expected_text), word_counts)


def create_variant(page: LabelledPage, labels: Any, rng: Random) -> Example | None:
    """Return the page with less content, less boilerplate or less markup, as on smaller and plainer sites."""
    document = parse_labelled_page(page)
    tree = build_content_tree(document)
    is_content = labels > 0.5
    is_kept = np.ones(len(labels), bool)
    if rng.random() < 0.6:
        is_kept &= ~is_content | (is_content.cumsum() <= max(3, is_content.sum() * rng.random() ** 3))
    removal_rate = rng.choice([0.1, 0.3, 0.6, 1.0])
    for node, children in enumerate(tree.container_children):
        if is_content[tree.container_starts[node] : tree.container_ends[node]].any() or rng.random() < 0.3:
            for child in children:
                blocks = (
                    slice(child, child + 1)
                    if child >= 0
                    else slice(tree.container_starts[~child], tree.container_ends[~child])
                )
                if not is_content[blocks].any() and rng.random() < removal_rate:
                    is_kept[blocks] = False
    remove_blocks(tree, is_kept.tolist())
    if rng.random() < 0.4:
        for element in document.select("[class], [id]"):
            element.attrs.pop("class", None)
            element.attrs.pop("id", None)
    if rng.random() < 0.3:
        for element in document.select(f"{LANDMARKS}, [role]"):
            element.attrs.pop("role", None)
            if element.matches(LANDMARKS):
                element.tag = "div"
    return create_example(document, "\n".join(np.array(tree.texts, object)[is_kept & is_content]))


def create_examples(page: LabelledPage, variant_count: int, rng: Random) -> list[Example]:
    """Return the page and then its variants, or nothing if its markup lacks most of its labelled text."""
    original = create_example(parse_labelled_page(page), page.expected_text)
    if original is None or original.labels @ original.word_counts <= len(split_words(page.expected_text)) / 2:
        return []
    return [original, *filter(None, (create_variant(page, original.labels, rng) for _ in range(variant_count)))]


def create_generated_examples(pages: Sequence[LabelledPage], page_count: int, rng: Random) -> list[Example]:
    """Return `page_count` generated pages, whose content is sampled from the labelled text of `pages`."""
    generator = PageGenerator([line.strip() for page in pages for line in page.expected_text.splitlines()], rng)
    examples = []
    for _ in range(page_count):
        body = generator.generate_page().encode()
        page = LabelledPage("generated", "", "", body, select_text(body, "body", f"[{BOILERPLATE_ATTRIBUTE}]"))
        examples += create_examples(page, 0, rng)
    return examples
