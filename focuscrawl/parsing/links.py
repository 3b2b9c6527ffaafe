"""The links of an HTML document, each with its anchor text and its context."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from msgspec import Struct
from turbohtml import Document, Element

from focuscrawl.pages.query_encoding import encode_query
from focuscrawl.pages.urls import MAX_URL_LENGTH, resolve_any_length, split
from focuscrawl.parsing.content_tree import CELL_SEPARATOR, ContentTree
from focuscrawl.parsing.html import get_encoding
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.parsing.whitespace import collapse_whitespace

MAX_LINKS = 100_000
MAX_ANCHOR_CHARS = 200
CONTEXT_CHARS = 80

_NOFOLLOW = "[rel~=nofollow i]"
# Anchors can nest through table cells, so only a prefix of each is read.
_MAX_RAW_ANCHOR_CHARS = 10 * MAX_ANCHOR_CHARS


class Link(Struct, frozen=True, array_like=True, gc=False):
    """`context` is the text on both sides of the anchor in its block, and `block` identifies that block in the page.

    `main` is true in main content, except in a list or row of links.
    `is_listing` is true if `url` should be a sitemap or feed.
    `modified` is the date that a sitemap or feed gives for `url`, as written.
    """

    url: str
    anchor: str = ""
    context: str = ""
    block: int | None = None
    main: bool = False
    nofollow: bool = False
    is_listing: bool = False
    modified: str = ""


def extract_links(
    document: Document, tree: ContentTree, is_main: Sequence[bool], url: str, base_url: str
) -> list[Link]:
    """Return one link for each URL other than `url`, in order of first occurrence and with its longest anchor.

    `is_main` gives `Link.main` for each block of `tree`.
    The result stops at `MAX_LINKS + 1` links, for `apply_link_limits`.
    """
    text = "".join(tree.fragments).replace(CELL_SEPARATOR, " ")
    offsets = list(accumulate(map(len, tree.fragments), initial=0))
    encoding = get_encoding(document)
    targets: dict[str, str] = {}
    anchors: dict[str, tuple[str, int, int]] = {}
    followed_urls, nofollow_anchors = set(), set(document.select(f"a{_NOFOLLOW}"))
    for element, reference, start, end in tree.anchors:
        if (target := targets.get(reference)) is None:
            target = targets[reference] = resolve_any_length(encode_query(reference, encoding), base_url) or ""
        if not target or target == url:
            continue
        if element not in nofollow_anchors:
            followed_urls.add(target)
        raw_anchor = text[offsets[start] : min(offsets[end], offsets[start] + _MAX_RAW_ANCHOR_CHARS)]
        anchor = collapse_whitespace(raw_anchor) or _get_image_label(element)
        if target not in anchors or len(anchor) > len(anchors[target][0]):
            anchors[target] = anchor, start, end
            if len(anchors) > MAX_LINKS:
                break
    links = {}
    for target, (anchor, start, end) in anchors.items():
        block: int | None = None
        context, is_in_main = "", False
        index = bisect_right(tree.fragment_ends, start)
        if index < len(is_main) and tree.fragment_starts[index] <= end:
            block, is_in_main = tree.fragment_starts[index], is_main[index]
            if index in tree.menus:
                block = start
            elif len(anchor) != len(tree.texts[index]):
                bounds = tree.fragment_starts[index], start, end, tree.fragment_ends[index]
                context_start, anchor_start, anchor_end, context_end = (offsets[bound] for bound in bounds)
                if index in tree.preformatted_blocks:  # Each of its lines is an entry of its own.
                    block = start
                    context_start, context_end = _find_line(text, anchor_start, anchor_end, context_start, context_end)
                context = _get_context(text, context_start, anchor_start, anchor_end, context_end)
        links[target] = Link(target, anchor[:MAX_ANCHOR_CHARS], context, block, is_in_main, target not in followed_urls)
    for link in _extract_embedded_links(document, url, base_url):
        if len(links) <= MAX_LINKS and link.url != url:
            links.setdefault(link.url, link)
    return list(links.values())


def apply_link_limits(links: Collection[Link]) -> tuple[tuple[Link, ...], tuple[Truncation, ...]]:
    """Return the `links` within `MAX_URL_LENGTH` and `MAX_LINKS`, and a code for each limit that was passed."""
    kept_links = tuple(link for link in links if len(link.url) <= MAX_URL_LENGTH)
    truncations = [Truncation.URL_LENGTH] if len(kept_links) < len(links) else []
    if len(links) > MAX_LINKS:
        truncations.append(Truncation.LINKS)
    return kept_links[:MAX_LINKS], tuple(truncations)


def _find_line(text: str, start: int, end: int, block_start: int, block_end: int) -> tuple[int, int]:
    """Narrow the block's bounds to any line breaks within `CONTEXT_CHARS` before `start` and after `end`."""
    previous_break = text.rfind("\n", max(block_start, start - CONTEXT_CHARS), start)
    next_break = text.find("\n", end, min(block_end, end + CONTEXT_CHARS))
    return max(block_start, previous_break), block_end if next_break < 0 else next_break


def _get_context(text: str, block_start: int, start: int, end: int, block_end: int) -> str:
    """Return the whole words of the block within `CONTEXT_CHARS` before `start` and after `end`."""
    before = text[max(block_start, start - CONTEXT_CHARS) : start].split()
    after = text[end : min(block_end, end + CONTEXT_CHARS)].split()
    if start - CONTEXT_CHARS > block_start:
        del before[:1]
    if end + CONTEXT_CHARS < block_end:
        del after[-1:]
    return " ".join(before + after)


def _get_image_label(anchor: Element) -> str:
    image = anchor.select_one("img[alt]")
    return collapse_whitespace((image and image.attr("alt")) or anchor.attr("aria-label") or "")


def _extract_embedded_links(document: Document, url: str, base_url: str) -> Iterator[Link]:
    """Yield the targets of image maps, frames, same-host inline frames and a meta refresh."""
    for element in (*document.select("area"), *document.select("frame"), *document.select("iframe")):
        reference = element.attr("href" if element.tag == "area" else "src")
        target = reference and resolve_any_length(encode_query(reference, get_encoding(document)), base_url)
        # Inline frames from other hosts are advertisements, players and trackers.
        if target and (element.tag != "iframe" or split(target)[1] == split(url)[1]):
            label = collapse_whitespace(element.attr("alt") or element.attr("title") or "")
            yield Link(target, label[:MAX_ANCHOR_CHARS], nofollow=element.matches(_NOFOLLOW))
    if (refresh := document.meta_refresh()) and refresh[1] and (target := resolve_any_length(refresh[1], base_url)):
        yield Link(target)
