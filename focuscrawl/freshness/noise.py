"""Recognise edits that only move a clock or a view counter, or rotate a labelled advertisement.

A rule masks only the timestamp or count that it matches. Letter case and every other number stay significant.
"""

import re
from collections.abc import Container, Sequence
from datetime import UTC, datetime

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_ZONE = r"(?: ?[ap]\.?m\b\.?)?(?: ?(?:z|utc|gmt|(?-i:[A-Z]{1,3}[SDE]T))\b)?(?: ?[+-]\d\d:?\d\d)?"
_TIME = rf"t?\d\d?:\d\d(?::\d\d(?:\.\d{{1,9}})?)?{_ZONE}"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}})?"
)
_TIMESTAMP_PART = rf"(?:{_TIME}(?: \d{{4}}$)?|{_DATE}|(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{{0,3}}day)?\b)(?!\d)"
_TIMESTAMP = rf"{_TIMESTAMP_PART}(?:,? ?(?:at |on )?{_TIMESTAMP_PART}){{0,3}}"
_UNIX_TIME = r"1\d{9}(?:\d{3}|\.\d{1,9})?\b"
_RENDER_DURATION = r" in \d{1,6}(?:\.\d{1,9})? ?(?:m?s|secs?|(?:milli)?seconds?)\b"
_CLOCK_LABEL = (
    r"page (?:was )?(?:generated|rendered|served|loaded)|(?:generated|rendered)(?= at| on|:)"
    r"|last (?:updated?|modified|refreshed)|(?:current|server) (?:time|date)|today is|it is now|time is now"
)
_COUNT = r"\d[\d,.]{0,12}k?"

_CLOCK = re.compile(
    rf"\b(?:{_CLOCK_LABEL})(?::? (?:is |at |on )?(?:{_TIMESTAMP}|{_UNIX_TIME})(?:{_RENDER_DURATION})?"
    rf"|{_RENDER_DURATION})"
    r"|\b(?:(?:about )?(?:\d{1,3}|an?|one) ?(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|[smhd])s? ago|just now)\b",
    re.I,
)
# These match a whole segment. Inside a sentence, "500 views" is a quantity and "3 May" a deadline.
_COUNTER = re.compile(
    rf"{_COUNT} (?:(?:page )?views?|(?:users?|visitors?|readers?) online)"
    rf"|(?:(?:you are )?visitor (?:number |no\. |count:? |#)|(?:page )?views: )#?{_COUNT}",
    re.I,
)
_UNLABELLED_CLOCK = re.compile(rf"(?:(?:updated|time|date|now|today|as of):? (?:at |on )?)?{_TIMESTAMP}", re.I)
_ADVERTISEMENT = re.compile(r"(?:advertisement|ad|sponsored) ?: \D{1,160}", re.I)
_SEGMENT_SEPARATOR = re.compile(r"( [|·•] |\. (?=[A-Z\d])|\.$)")

_MASK = "\0"
_DAY_SECONDS = 86_400
_ZONE_STEP_SECONDS = 900
_CLOCK_TOLERANCE_SECONDS = 30


def differs_beyond_noise(
    old_lines: Sequence[str], old_fetched_at: float, new_lines: Sequence[str], new_fetched_at: float
) -> bool:
    """Return whether two versions of a text differ once their noise is masked.

    >>> differs_beyond_noise(["It is now 10:15 on 3 May 2027"], 0, ["It is now 11:40 on 4 May 2027"], 0)
    False
    >>> differs_beyond_noise(["Bids close on 3 May 2027"], 0, ["Bids close on 4 May 2027"], 0)
    True
    """
    common_lines = set(old_lines).intersection(new_lines)
    return _mask_lines(old_lines, common_lines, old_fetched_at) != _mask_lines(new_lines, common_lines, new_fetched_at)


def _mask_lines(lines: Sequence[str], common_lines: Container[str], fetched_at: float) -> list[str]:
    return [line if line in common_lines else _mask_line(line, fetched_at) for line in lines]


def _mask_line(line: str, fetched_at: float) -> str:
    line = " ".join(line.split())
    if _ADVERTISEMENT.fullmatch(line):
        return _MASK
    segments = _SEGMENT_SEPARATOR.split(_CLOCK.sub(_MASK, line))
    return "".join(_MASK if _is_noise_segment(segment, fetched_at) else segment for segment in segments)


def _is_noise_segment(segment: str, fetched_at: float) -> bool:
    if _UNLABELLED_CLOCK.fullmatch(segment):  # It may be a deadline or a duration, with its label on another line.
        return _is_current_time(segment, fetched_at)
    return bool(_COUNTER.fullmatch(segment))


def _is_current_time(timestamp: str, now: float) -> bool:
    """Return whether `timestamp` shows the date of `now` in some time zone, or with no date its time to the second."""
    if date := re.search(_DATE, timestamp, re.I):
        numbers = set(map(int, re.findall(r"\d+", date[0])))
        days = (datetime.fromtimestamp(now + shift * _DAY_SECONDS / 2, UTC) for shift in (-1, 0, 1))
        return any(
            day.day in numbers and (day.month in numbers or day.strftime("%b").lower() in date[0].lower())
            for day in days
        )
    if time := re.search(r":(\d\d):(\d\d)", timestamp):
        offset = (60 * int(time[1]) + int(time[2]) - now) % _ZONE_STEP_SECONDS
        return min(offset, _ZONE_STEP_SECONDS - offset) <= _CLOCK_TOLERANCE_SECONDS
    return False
