"""Grouping a host's URLs by their form. A group is only a unit of statistics: its responses decide."""

import re
from collections.abc import Container
from typing import NamedTuple

from focuscrawl.pages.urls import split

_MAX_PARAMETERS = 12
_MAX_PATH_CHARS = 200
_MAX_PATTERN_DIRECTORIES, _MAX_SHALLOW_DIRECTORIES = 2, 3
_SEGMENT_WITH_DIGIT = re.compile(r"[^/]*\d[^/]*")
_PATH_PARAMETER = re.compile(r";([\w.-]+)=([^/;]*)")
# A long run of letters and digits, such as a session ID in the path.
_TOKEN = re.compile(r"(?=[^/]*\d)(?:[A-Za-z\d]{8,}|[\da-fA-F-]{32,})")
_NUMBERED_SEGMENT = re.compile(r"(?:([A-Za-z]+)[_-]?)??(?:-?\d[\d_.,-]*|(?=[a-f]*\d)[\da-f-]{6,})(?:\.?[A-Za-z]{3,5})?")
_YEAR = re.compile(r"(?<!\d)(?:19|2[01])\d\d(?!\d)")


class UrlParts(NamedTuple):
    """The fixed part of a URL, and the named values that may have no effect on its content."""

    base: str
    values: dict[str, str]

    def format_without(self, names: Container[str]) -> str:
        return self.base + "".join(f" {name}={value}" for name, value in self.values.items() if name not in names)


def split_url_values(url: str) -> UrlParts:
    """
    >>> split_url_values("http://a.test/s/0f3a9c77/story;v=2?sort=up")
    UrlParts(base='a.test/s/story', values={'/2': '0f3a9c77', ';v': '2', 'sort': 'up'})
    """
    _, host, target = split(url)
    path, _, query = target.partition("?")
    fixed_segments, values = [], {}
    for index, segment in enumerate(_PATH_PARAMETER.sub("", path).split("/")):
        if _TOKEN.fullmatch(segment):
            values[f"/{index}"] = segment
        else:
            fixed_segments.append(segment)
    values |= {f";{name}": value for name, value in _PATH_PARAMETER.findall(path)}
    for name, _, value in (pair.partition("=") for pair in query.split("&", _MAX_PARAMETERS) if pair):
        values[name] = f"{values[name]}&{value}" if name in values else value
    return UrlParts(host + "/".join(fixed_segments), values)


def get_url_template(url: str) -> str:
    """Return one path with any query, or one directory with any name. All segments with a digit are equal.

    >>> [get_url_template(f"http://a.test{path}") for path in ("/cal?year=2031", "/cal/2031/05/", "/news/a-story")]
    ['/cal?', '/cal/0/0', '/news/*']
    """
    path, separator, _ = split(url)[2].partition("?")
    directory, _, name = _SEGMENT_WITH_DIGIT.sub("0", path[:_MAX_PATH_CHARS]).rstrip("/").rpartition("/")
    return f"{directory}/{name if separator or name == '0' else '*'}{separator}"


def get_url_pattern(url: str) -> str:
    """Return a group that is coarser than the template, so that all levels of a tree share it.

    It ends in `*` for names, `#` for numbers, `?` for queries, and `+` for deep paths.

    >>> paths = "/cal/7", "/cal/7/3/1", "/cal/day/2031-05-04", "/day-7.html", "/cal?d=7", "/wiki/Oak", "/cal/a/b/a/b"
    >>> [get_url_pattern(f"http://a.test{path}") for path in paths]
    ['/cal/#', '/cal/#', '/cal/#', '/day#', '/cal?', '/wiki/*', '/cal/+']
    """
    path, separator, _ = split(url)[2].partition("?")
    *directories, name = _PATH_PARAMETER.sub("", path[:_MAX_PATH_CHARS]).strip("/").split("/")
    words = [segment for segment in directories if not _SEGMENT_WITH_DIGIT.fullmatch(segment)]
    if len(words) > _MAX_SHALLOW_DIRECTORIES:
        return f"/{words[0]}/+"
    words = words[:_MAX_PATTERN_DIRECTORIES]
    if numbered := _NUMBERED_SEGMENT.fullmatch(name):
        # The years, months and days of a calendar link to each other.
        words, name = words[:1] if _YEAR.search(path) else words, f"{numbered[1] or ''}#"
    else:
        name = f"{name}?" if separator else "*"
    return "/".join(["", *words, name])


def is_enumerable(url_pattern: str) -> bool:
    """Whether a program can generate URLs of `url_pattern` without inventing names."""
    return url_pattern.endswith(("#", "?"))
