"""The publication date of an HTML document, from its metadata, its byline or its URL."""

import html
import json
import re
from collections.abc import Iterator
from datetime import date
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import Any

from turbohtml import Document, Element

from focuscrawl.parsing.bylines import MAX_DATE_CHARS, find_byline_dates, is_in_other_item
from focuscrawl.parsing.dates import parse_date, parse_date_value
from focuscrawl.parsing.whitespace import collapse_whitespace


class _Evidence(IntEnum):
    """The sources of a date, from the most reliable to the least."""

    PUBLISHED_METADATA = 0
    GENERIC_METADATA = 1
    MODIFIED_BYLINE = 2
    MODIFIED_METADATA = 3


type _Candidate = tuple[_Evidence, str]

# Matched against the letters of a meta name or of a schema.org property.
_PROPERTY_NAME = re.compile(
    r"(?P<PUBLISHED_METADATA>(?:og|article|ogarticle|parsely|citation|prism|original)?"
    r"(?:published|pub(?:lish|lished|lication)?(?:date|time|at)|date(?:published|posted))|dc(?:terms|date)?issued)"
    r"|(?P<GENERIC_METADATA>(?:dc|dcterms|citation|article|ms|sailthru)?date|datecreated|dc(?:terms|date)created)"
    r"|(?P<MODIFIED_METADATA>(?:og|article|ogarticle)(?:modified|updated)time|datemodified|dctermsmodified)"
)
_NON_LETTERS = re.compile(r"[^a-z]+")
_JSON_LD_PROPERTIES = ("datePublished", "datePosted", "dateCreated", "dateModified")
_JSON_LD_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
# The dates of these schema.org types are not those of the page.
_OTHER_ITEM_TYPE = re.compile(r"(?:Event|Comment|Answer|Person|Organization|WebSite|ImageObject|Book|Movie|Album)\b")
_NESTED_ITEM = re.compile(r'"(?:Review|Comment|Answer|ItemList)"')
_EVENT_TYPE = re.compile(r'"@type"\s*:\s*"\w*Event"')
_URL_DATE = re.compile(r"/((?:19|20)\d\d)([/-])(\d\d)\2(\d\d)[/_+-][^/?]*[^\W\d]")
_EVENT_URL = re.compile(r"/(?:events?|calendar|schedule|agenda|seminars?|webinars?)/", re.I)
_UNIX_EPOCH = ("1969-12-31", "1970-01-01")  # What templates print for a missing date.
_MAX_METADATA_ELEMENTS, _MAX_BODY_ELEMENTS = 500, 10


def extract_published_date(document: Document, url: str) -> str | None:
    """Return the day on which the `document` at `url` was published, or last modified if it states only that."""
    locale = (document.root.attr("lang") or "") if document.root is not None else ""
    days, is_event = _collect_declared_days(document, url, locale)
    declared_day = days.get(_Evidence.PUBLISHED_METADATA) or days.get(_Evidence.GENERIC_METADATA)
    bylines = find_byline_dates(document, url, locale, requires_label=is_event, is_thorough=not declared_day)
    for day, is_modified in bylines:
        if is_modified:
            days.setdefault(_Evidence.MODIFIED_BYLINE, day)
        elif not declared_day or _is_within_one_day(day, declared_day):
            return day
        else:  # The later one is an unlabelled update, or the day on which the site was rebuilt.
            return min(day, declared_day)
    match = None if is_event else _URL_DATE.search(url.partition("?")[0])
    url_day = parse_date("-".join(match.group(1, 3, 4))) if match else None
    if url_day and (not declared_day or _is_within_one_day(url_day, declared_day)):
        return url_day
    return days[min(days)] if days else None


def _is_within_one_day(day: str, other_day: str) -> bool:
    """Metadata is often in UTC, while a byline and a URL have the publisher's local day."""
    return abs(date.fromisoformat(day) - date.fromisoformat(other_day)).days <= 1


def _collect_declared_days(document: Document, url: str, locale: str) -> tuple[dict[_Evidence, str], bool]:
    """Return the first day of each kind of metadata, and whether the page describes an event."""
    days: dict[_Evidence, str] = {}
    scripts: list[str] = []
    for evidence, text in _iterate_declared_dates(document, url, scripts):
        day = parse_date_value(text[:MAX_DATE_CHARS], locale)
        if day and day not in _UNIX_EPOCH:
            days.setdefault(evidence, day)
            if evidence is _Evidence.PUBLISHED_METADATA:
                break
    return days, bool(_EVENT_URL.search(url)) or any(map(_EVENT_TYPE.search, scripts))


def _iterate_declared_dates(document: Document, url: str, scripts: list[str]) -> Iterator[_Candidate]:
    """Yield the dates of meta tags and JSON-LD, then of microformats and microdata. Adds the JSON-LD to `scripts`."""
    microformats = []
    for element in islice(document.iter_elements(("meta", "script", "time", "abbr")), _MAX_METADATA_ELEMENTS):
        if element.tag == "meta":
            name = element.attr("property") or element.attr("name") or ""
            if (evidence := _classify_property(name[:MAX_DATE_CHARS])) is not None:
                yield evidence, element.attr("content") or ""
        elif element.tag == "script":
            if "ld+json" in (element.attr("type") or "").lower():
                scripts.append(element.text)
                yield from _find_json_ld_dates(scripts[-1])
        elif element.attr("pubdate") is not None or element.has_class("published") or element.has_class("dt-published"):
            microformats.append(element)
    for element in microformats[:_MAX_BODY_ELEMENTS]:
        yield _Evidence.PUBLISHED_METADATA, _get_item_value(element, url)
    for element in document.select("[itemprop*=date]")[:_MAX_BODY_ELEMENTS]:
        for name in (element.attr("itemprop") or "")[:MAX_DATE_CHARS].split():
            if (evidence := _classify_property(name)) is not None:
                yield evidence, _get_item_value(element, url)


@lru_cache(maxsize=1024)
def _classify_property(name: str) -> _Evidence | None:
    match = _PROPERTY_NAME.fullmatch(_NON_LETTERS.sub("", name.lower()))
    return _Evidence[match.lastgroup] if match and match.lastgroup else None


def _get_item_value(element: Element, url: str) -> str:
    """Return the value of a microdata or microformat property, or "" if it is not about the page at `url`."""
    scope = element.closest("[itemtype]")
    if (scope and _OTHER_ITEM_TYPE.search(scope.attr("itemtype") or "")) or is_in_other_item(element, url):
        return ""
    return next(filter(None, map(element.attr, ("content", "datetime", "title"))), collapse_whitespace(element.text))


def _find_json_ld_dates(source: str) -> Iterator[_Candidate]:
    """Yield the dates of the top-level nodes and their main entities, not those of reviews, comments or list items."""
    if "date" not in source:
        return
    try:
        nodes: list[Any] = [json.loads(source, strict=False)]
    except ValueError, RecursionError:  # Templates often escape too few or too many quotes.
        source = html.unescape(source)
        if (match := _JSON_LD_DATE.search(source)) and not _NESTED_ITEM.search(source, 0, match.start()):
            yield _Evidence.PUBLISHED_METADATA, match[1]
        return
    for node in nodes:
        if isinstance(node, list):
            nodes += node
        elif isinstance(node, dict):
            nodes += filter(None, (node.get("@graph"), node.get("mainEntity")))
            if _OTHER_ITEM_TYPE.search(str(node.get("@type"))):
                continue
            for name in _JSON_LD_PROPERTIES:
                if isinstance(value := node.get(name), str) and (evidence := _classify_property(name)) is not None:
                    yield evidence, value
