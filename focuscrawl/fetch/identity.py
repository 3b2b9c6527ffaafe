"""What requests say about the crawler: its robots.txt product token and its preferred languages."""

import re
from collections.abc import Sequence

from focuscrawl.options import CrawlOptions
from focuscrawl.pages.languages import page_language
from focuscrawl.parsing.metadata import PRODUCT
from focuscrawl.topics.topic import NoTopic, Topic

_CONTACT = re.compile(r"\+?(?:\w+://|www\.)[^\s;)]*|[^\s;(]+@[^\s;)]+")
_COMPATIBLE_PRODUCT = re.compile(r"\bcompatible\s*[;,]\s*([a-z][\w-]*)", re.I)
_COMMENT = re.compile(r"\([^()]*\)")
_PRODUCT = re.compile(r"(?<![^\s;,])([a-z][\w-]*)", re.I)
_BROWSER_PRODUCT = re.compile(
    r"mozilla|applewebkit|gecko|like|firefox|fxios|(?:headless)?chrome|chromium|crios|safari|version|mobile|ubuntu"
    r"|edg(?:e|a|ios)?|opr|opera|presto|msie|konqueror|khtml|samsungbrowser|vivaldi|yabrowser",
    re.I,
)


def get_product_token(user_agent: str) -> str:
    """Return the one name in `user_agent` by which robots.txt addresses the crawler (RFC 9309, section 2.2.1).

    >>> [get_product_token(value) for value in ("Mozilla/5.0 (compatible; MyBot/1.0)", "Mozilla/5.0 Firefox/140.0")]
    ['MyBot', 'focuscrawl']
    """
    text = _CONTACT.sub("", user_agent)
    products = _PRODUCT.findall(_COMMENT.sub(" ", text))
    names = products[:1] + _COMPATIBLE_PRODUCT.findall(text) + products[1:]
    return next((name for name in names if not _BROWSER_PRODUCT.fullmatch(name)), PRODUCT)


def get_accept_language(options: CrawlOptions, topics: Sequence[Topic]) -> str:
    """Return the `Accept-Language` value, or "" for a crawl with neither a topic nor a language.

    The wildcard keeps a server that lacks the topic's language from answering 406.
    """
    if options.only_language:
        return ", ".join(
            dict.fromkeys(page_language(code) for item in options.only_language for code in item.split(","))
        )
    languages = [topic.language for topic in topics]
    if isinstance(topics[0], NoTopic) and languages == ["en"] and not options.language:
        return ""
    return ", ".join([*dict.fromkeys(languages), "*;q=0.1"])
