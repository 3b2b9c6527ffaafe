"""Model-written groups of the words that the class names and ids of boilerplate often have. They are only hints."""

import numpy as np
from numpy.typing import NDArray

from focuscrawl.parsing.token_hashing import Tokens, hash_tokens, join_strings

_GROUPS = (
    "nav navbar navigation navheader navfooter docnav menu toolbar breadcrumb crumb pagination pager skip prev next",
    "header footer copyright legal disclaimer disclosure",
    "sidebar side aside widget toc filter filters facet",
    "ad ads advert adsbygoogle promo sponsor sponsored banner cta",
    "cookie cookies consent gdpr modal popup overlay drawer dialog tooltip hidden",
    "related recommended more teaser trending popular carousel slider swiper",
    "share sharing social newsletter subscribe subscription signup login search form cart",
    "comment comments reply respond review reviews testimonial",
    "author bio byline meta tags caption credit signature catlinks docinfo lastmod modified updated tagline",
    "noprint print printfooter printonly nocontent nosearch",
)
_HINTS = hash_tokens(join_strings(_GROUPS))
_ORDER = _HINTS.hashes.argsort()
_HASHES = _HINTS.hashes[_ORDER]
_HASH_GROUPS = np.repeat(np.arange(len(_GROUPS)), np.diff(_HINTS.offsets))[_ORDER]


def find_name_hints(names: Tokens) -> NDArray[np.float32]:
    """Return a row for each string of `names`, with 1 in the column of each group that has one of its words."""
    indexes = _HASHES.searchsorted(names.hashes).clip(max=len(_HASHES) - 1)
    matches = np.flatnonzero(_HASHES[indexes] == names.hashes)
    hints = np.zeros((len(names.offsets) - 1, len(_GROUPS)), np.float32)
    hints[names.offsets.searchsorted(matches, "right") - 1, _HASH_GROUPS[indexes[matches]]] = 1
    return hints
