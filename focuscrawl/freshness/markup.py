"""The markup of a page that is compared between its versions."""

import re

from focuscrawl.pages.response import Response
from focuscrawl.parsing.html import parse_html

# Markup that varies between requests or with the rest of the site, while the page itself is not edited.
_VOLATILE_MARKUP = (
    'script:not([type="application/ld+json" i]), style, link:not([rel~="canonical" i]), '
    ':is(meta, input[type="hidden" i]):is([name*="csrf" i], [name*="token" i], [name*="nonce" i], [name^="__"]), '
    ":is(nav, aside, footer, [role=navigation], [role=complementary], [role=contentinfo])"
    ":not(main *, [role=main] *, article *) a"
)
_TAG_OR_TEXT = re.compile(r"<!--.*?(?:-->|\Z)|<[^>]*>?|[^<]+", re.S)


def split_stable_markup(response: Response) -> list[str]:
    """Return the tags and text nodes of an HTML body, without volatile markup."""
    document = parse_html(response.body, response.header("content-type"))
    document.remove(_VOLATILE_MARKUP)
    return [item for item in _TAG_OR_TEXT.findall(document.html) if item.strip() and not item.startswith("<!--")]
