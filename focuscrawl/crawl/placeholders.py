"""Placeholder pages: the empty months of a calendar or pages of a list, which only echo the position in their URL."""

import calendar
import re
from hashlib import blake2b

from focuscrawl.pages.urls import split
from focuscrawl.parsing.minhash import SHORT_TEXT_CHARS
from focuscrawl.parsing.normalization import remove_noise
from focuscrawl.topics.reading import Reading

_MAX_TEXT_CHARS = 20_000
_DATE = r"(?:19|2[01])\d\d(?:[-/]?\d\d?){0,2}"
_DATE_POSITION = re.compile(
    rf"(?<![^/=_-])(?P<date>{_DATE})(?=/?(?:\.\w+)?(?:$|[?&]))"
    r"|(?:cal(?:endar)?|year|month|week|day|date)[=/_-]?(?P<index>-?\d[\d/-]{0,12})(?=(?:\.\w+)?(?:$|[?&]))",
    re.I,
)
_PAGE_POSITION = re.compile(r"(?<![a-z])(?:paged?|offset|start)[=/_-]?(\d{1,9})(?=/?(?:\.\w+)?(?:$|[?&]))", re.I)
_COMPACT_DATE = re.compile(r"(\d{4})(\d\d)(\d\d)?")
# Not a price, a decimal, a time, or a part of a code such as MB-100.
_PLAIN_NUMBER = re.compile(
    r"(?<![a-z\d$\u00a3\u00a5\u20ac])(?<!\d[.,:])(?<![a-z]-)(\d{1,9})(?:st|nd|rd|th)?(?![a-z\d%]|[.,:]\d| ?\u20ac)",
    re.I,
)
_NUMBER_RUN = re.compile(r"(?:\b\d\d?\b ?){28,}")
_DAYS_OF_EVERY_MONTH = frozenset(range(1, 29))
_DATE_NAMES = (*calendar.month_name[1:], *calendar.month_abbr[1:], *calendar.day_name, *calendar.day_abbr)
_DATE_NAME = re.compile(rf"\b(?:{'|'.join(_DATE_NAMES)})\b")


def compute_placeholder_digest(url: str, reading: Reading) -> str:
    """Return a digest of the page without the date or page number in `url`, or "" if `url` has neither."""
    target = split(url)[2]
    dates = [match["date"] or match["index"] for match in _DATE_POSITION.finditer(target)]
    positions = [_COMPACT_DATE.sub(r"\1-\2-\3", date) for date in dates] + _PAGE_POSITION.findall(target)
    if not positions or len(reading.text) > _MAX_TEXT_CHARS:
        return ""
    lines = [reading.title, remove_noise(url, reading.text)]
    if len(reading.text) < SHORT_TEXT_CHARS:
        lines += [link.anchor for link in reading.links]
    text = " ".join(" ".join(lines).split())
    if dates:
        text = _DATE_NAME.sub("#", _NUMBER_RUN.sub(_mask_month_grid, text))
    # The links to the previous and the next position echo the URL too.
    echoes = {int(number) + step for number in re.findall(r"\d+", " ".join(positions)) for step in (-1, 0, 1)}
    text = _PLAIN_NUMBER.sub(lambda match: "#" if int(match[1]) in echoes else match[0], text)
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def _mask_month_grid(match: re.Match[str]) -> str:
    return "# " if _DAYS_OF_EVERY_MONTH.issubset(map(int, match[0].split())) else match[0]
