"""The exact comparison of two pages: whether one has nothing of its own, and which URL is the original."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from focuscrawl.pages.url_variants import UrlVariant, parse_url_variant
from focuscrawl.pages.urls import url_key
from focuscrawl.parsing.normalization import normalize_title, split_comparable_lines

# Below this many shingles, unrelated pages are equal by chance.
MIN_SHINGLE_COUNT = 10

_MIN_SAME_RESOURCE_OVERLAP = 0.8
_MIN_ALTERNATE_OVERLAP = 0.5
_MIN_REORDERED_LINE_COUNT = 5
_MAX_LABEL_COUNT, _MAX_LABEL_BYTES = 4, 40
_LABEL = re.compile(r"\D*[^\d.!?\u3002\uff01\uff1f\u0964\u061f]")
_PRINT_FOOTER = re.compile(r"(?:printed|retrieved) from \S+|<clock>\W*", re.I)


class PageSignature(Struct, frozen=True, omit_defaults=True):
    """What `pages.sketches` stores for an original. `is_redundant` is its `PageExclusion.is_redundant`."""

    digest: str
    is_tiny: bool = False
    noindex: bool = False
    canonical_url: str | None = None
    placeholder_digest: str = ""
    is_redundant: bool = False


@dataclass(frozen=True)
class ComparablePage:
    url_id: int
    url: str
    title: str
    signature: PageSignature
    load_text: Callable[[], str]

    @cached_property
    def variant(self) -> UrlVariant:
        return parse_url_variant(self.url)

    @cached_property
    def title_segments(self) -> list[str]:
        return normalize_title(self.url, self.title)

    @cached_property
    def lines(self) -> list[str]:
        return split_comparable_lines(self.url, self.load_text())

    @cached_property
    def document_keys(self) -> set[str]:
        """The document keys of its URL and of its canonical URL."""
        return {parse_url_variant(url).document_key for url in (self.url, self.signature.canonical_url) if url}


def select_original(stored: ComparablePage, fetched: ComparablePage) -> ComparablePage | None:
    """Return the original if the two pages are duplicates. Between equally clean URLs it is `stored`."""
    if _rank_url(fetched, stored) < _rank_url(stored, fetched):
        return fetched if _is_duplicate(stored, fetched) else None
    return stored if _is_duplicate(fetched, stored) else None


def _rank_url(page: ComparablePage, other: ComparablePage) -> tuple[int, ...]:
    """A canonical URL with tracking parameters is an echo of the request, and has no weight."""
    has_tracking, *complexity = page.variant.complexity
    declared_urls = filter(None, (page.signature.canonical_url, other.signature.canonical_url))
    is_canonical = not has_tracking and url_key(page.url) in map(url_key, declared_urls)
    return not is_canonical, has_tracking, *complexity


def _is_duplicate(copy: ComparablePage, original: ComparablePage) -> bool:
    # A noindex page is not exported, so it cannot replace one that is; and its text is not stored.
    if copy.signature.noindex != original.signature.noindex:
        return False
    is_same_document = not copy.document_keys.isdisjoint(original.document_keys)
    if not _have_same_title(copy, original, is_same_document=is_same_document):
        return False
    if copy.signature.digest == original.signature.digest:
        return is_same_document or not copy.signature.is_tiny
    is_same_path = copy.variant.path_key == original.variant.path_key
    if copy.signature.noindex or not (is_same_document or is_same_path):
        return False

    copy_lines, original_lines = Counter(copy.lines), Counter(original.lines)
    shared_lines, extra_lines = copy_lines & original_lines, copy_lines - original_lines
    overlap = _count_chars(shared_lines) / max(1, _count_chars(copy_lines), _count_chars(original_lines))
    if copy.variant.resource_key == original.variant.resource_key and copy.variant.complexity[0]:
        # One resource at two times: only tracking or session parameters differ.
        return overlap >= _MIN_SAME_RESOURCE_OVERLAP
    if overlap < _MIN_ALTERNATE_OVERLAP or (copy_lines == original_lines and not is_same_document):
        return False
    if is_same_document and not copy.variant.is_alternate_view and not extra_lines:
        return True
    has_only_labels = extra_lines.total() <= _MAX_LABEL_COUNT and all(map(_is_label, extra_lines))
    is_view = is_same_document and copy.variant.is_alternate_view
    return has_only_labels and (is_view or (is_same_path and _is_reordered(copy, original, shared_lines)))


def _have_same_title(copy: ComparablePage, original: ComparablePage, *, is_same_document: bool) -> bool:
    if is_same_document:
        return set(copy.title_segments) <= set(original.title_segments)
    return not copy.title_segments or copy.title_segments == original.title_segments


def _is_label(line: str) -> bool:
    """Whether `line` can be a control such as "Back to article": it is short, and is no sentence and no figure."""
    is_short = len(line.encode(errors="replace")) <= _MAX_LABEL_BYTES
    return bool((is_short and _LABEL.fullmatch(line)) or _PRINT_FOOTER.fullmatch(line))


def _is_reordered(copy: ComparablePage, original: ComparablePage, shared_lines: Counter[str]) -> bool:
    copy_order, original_order = ([line for line in page.lines if line in shared_lines] for page in (copy, original))
    return len(shared_lines) >= _MIN_REORDERED_LINE_COUNT and copy_order != original_order


def _count_chars(lines: Counter[str]) -> int:
    return sum(len(line) * count for line, count in lines.items())
