"""Parse calendar dates in text. Each result is the ISO 8601 day as stated, with no time zone conversion."""

import re
from datetime import date
from email.utils import parsedate
from typing import NamedTuple

from turbohtml.extract import DateExtraction, dates

_MONTH_ABBREVIATIONS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = r"(?P<year>\d{4})"
_DAY = r"(?P<day>\d\d?)"
_MONTH = r"(?P<month>\d\d?)"
_ORDINAL_DAY = rf"{_DAY}(?:st|nd|rd|th|er|\.)?"
_ENGLISH_MONTH = rf"(?P<month>{'|'.join(_MONTH_ABBREVIATIONS)})[a-z]*\.?"
_UNAMBIGUOUS_FORMATS = [
    re.compile(rf"{pattern}(?!\d)", re.I)
    for pattern in (
        rf"\b{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
        rf"(?<!\d){_YEAR} ?[年년] ?{_MONTH} ?[月월] ?{_DAY} ?[日일]",
        rf"\b{_ORDINAL_DAY}[ -](?:of )?{_ENGLISH_MONTH},?[ -]{_YEAR}",
        rf"\b{_ENGLISH_MONTH} {_ORDINAL_DAY},? {_YEAR}",
        rf"^{_YEAR} {_ENGLISH_MONTH} {_DAY}",
        rf"\b{_ORDINAL_DAY} (?:de )?(?P<month>[^\W\d]{{3,10}}) (?:de )?{_YEAR}",
        rf"\b{_DAY}\. ?{_MONTH}\. ?{_YEAR}",
        rf"\b(?P<day>1[3-9]|[23]\d)[-/]{_MONTH}[-/]{_YEAR}",
        rf"\b{_MONTH}[-/](?P<day>1[3-9]|[23]\d)[-/]{_YEAR}",
        rf"\b0?(?P<day>\d\d?)[-/]0?(?P<month>(?P=day))[-/]{_YEAR}",
    )
]
_DAY_FIRST_FORMAT = re.compile(rf"\b{_DAY}[-/]{_MONTH}[-/]{_YEAR}(?!\d)")
# "en-US" is no evidence for the opposite order: it is the default of many site templates.
_DAY_FIRST_LOCALE = re.compile(
    r"en-(?:gb|au|nz|ie|in)|(?:ca|da|de|el|es|fr|id|it|nl|pl|pt|ro|ru|tr|vi)(?!-us|-ca)\b", re.I
)
_YEAR_DIGITS = re.compile(r"\d{4}")
_TIMESTAMP = re.compile(r"\s*(\d{4})(?:[-/](\d\d?)[-/](\d\d?)|(\d\d)(\d\d))(?!\d)")
_MIN_YEAR = 1001
# The default `max_date` is today, which would make the result depend on the clock.
_ANY_DATE = DateExtraction(min_date=date(_MIN_YEAR, 1, 1), max_date=date.max)


class DateMatch(NamedTuple):
    """`day` is the date that `text[start:end]` states."""

    start: int
    end: int
    day: str


def parse_date(text: str) -> str | None:
    """Return the day of an ISO 8601 or RFC 5322 timestamp, or None if `text` is neither.

    >>> [parse_date(text) for text in ("2020-03-04T23:30-08:00", "Wed, 4 Mar 2020 10:00:00 GMT", "2020-13-01")]
    ['2020-03-04', '2020-03-04', None]
    """
    if match := _TIMESTAMP.match(text):
        return _format_day(*map(int, filter(None, match.groups())))
    fields = parsedate(text)
    return _format_day(*fields[:3]) if fields else None


def search_date(text: str, locale: str = "") -> DateMatch | None:
    """Return the first date in `text`. A form such as 03/04/2020 counts only if `locale` writes the day first.

    >>> search_date("Publié le 9 août 2024"), search_date("03/04/2020"), search_date("03/04/2020", "en-GB")
    (DateMatch(start=10, end=21, day='2024-08-09'), None, DateMatch(start=0, end=10, day='2020-04-03'))
    """
    if not _YEAR_DIGITS.search(text):
        return None
    formats = [*_UNAMBIGUOUS_FORMATS, _DAY_FIRST_FORMAT] if _DAY_FIRST_LOCALE.match(locale) else _UNAMBIGUOUS_FORMATS
    matches = sorted(filter(None, (pattern.search(text) for pattern in formats)), key=re.Match.start)
    return next((DateMatch(*match.span(), day) for match in matches if (day := _convert_match(match))), None)


def parse_date_value(text: str, locale: str = "") -> str | None:
    """Return the first date in `text`, or the day of the timestamp that `text` is.

    >>> {parse_date_value(text) for text in ("Posted 24th March 2020", "24.3.2020", "3/24/2020", "20200324")}
    {'2020-03-24'}
    """
    match = search_date(text, locale)
    return match.day if match else parse_date(text)


def _convert_match(match: re.Match[str]) -> str | None:
    year, month, day = int(match["year"]), match["month"].lower(), int(match["day"])
    if month.isdecimal():
        return _format_day(year, int(month), day)
    if month in _MONTH_ABBREVIATIONS:
        return _format_day(year, _MONTH_ABBREVIATIONS.index(month) + 1, day)
    # turbohtml knows the month names of other languages.
    result = dates(f"<time>{day} {month} {year}</time>", _ANY_DATE)
    return result.date if result else None


def _format_day(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat() if year >= _MIN_YEAR else None
    except ValueError, OverflowError:
        return None
