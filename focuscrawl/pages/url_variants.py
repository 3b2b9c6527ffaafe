"""URLs that probably name one resource. These rules find and rank candidates; the content decides."""

import re
from functools import lru_cache
from typing import NamedTuple

from focuscrawl.pages.urls import split, url_key

_TRACKING_PARAMETER = re.compile(
    r"(?:utm|mtm|hsa)_\w+|pk_(?:campaign|kwd|source|medium)|mc_[ce]id|(?:g|d|fb|tt|tw|y)clid|msclkid|[gw]braid"
    r"|gad_source|srsltid|_ga|_gl|_hsenc|_hsmi|igshid|mkt_tok|ref_src|s_cid|wt\.mc_id",
    re.I,
)
_SESSION_PARAMETER = re.compile(r"(?:\w*[_.-])?(?:j|php|asp)?sess(?:ion)?_?(?:id|key|token)|sid|oscsid|zenid", re.I)
# `sid=123` is a story ID on some sites, so a session ID must also look random.
_SESSION_VALUE = re.compile(r"(?=.*\d)(?=.*[a-z])[\w.%-]{10,}", re.I)
_OPAQUE_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-z])(?:[a-z\d]{16,}|[a-f\d-]{36})", re.I)
_PATH_PARAMETER = re.compile(r";([\w.-]+)=([^/;]*)")
_DIRECTORY_INDEX = re.compile(r"/(?:(?:index|default)\.(?:s?html?|php|aspx?|jsp))?$", re.I)
_VIEW_NAME = r"(?:print(?:able|er|er-?friendly|view)?|mobile|amp)"
_VIEW_IN_HOST = re.compile(r"(?:^|(?<=\.))(?:m|mobile|amp)\.(?=[^.]+\.)")
_VIEW_IN_PATH = re.compile(rf"/(?:{_VIEW_NAME}|m)(?=/|$)|[._-]{_VIEW_NAME}(?=(?:\.\w+)?$)", re.I)
_VIEW_PARAMETER = re.compile(rf"{_VIEW_NAME}(?:=.*)?|[^=]+={_VIEW_NAME}|m=[01]", re.I)


class UrlVariant(NamedTuple):
    """The keys and the rank of a URL among its variants.

    `resource_key` omits the scheme, `www.`, a directory index name, and tracking and session parameters.
    `document_key` also omits the markers of a print or mobile view. `path_key` omits the whole query.
    Of several duplicates, the URL with the lowest `complexity` is preferred.
    """

    resource_key: str
    document_key: str
    path_key: str
    complexity: tuple[int, ...]

    @property
    def is_alternate_view(self) -> bool:
        return self.resource_key != self.document_key


@lru_cache(maxsize=1_024)
def parse_url_variant(url: str) -> UrlVariant:
    """
    >>> parse_url_variant("https://www.a.test/news/index.html?utm_source=home&print=1")[:3]
    ('a.test/news?print=1', 'a.test/news', 'a.test/news')
    """
    normalized_url = url_key(url)
    clean_url = remove_tracking_parameters(normalized_url)
    scheme, host, target = split(clean_url)
    full_path, _, query = target.partition("?")
    host, path = host.removeprefix("www."), _DIRECTORY_INDEX.sub("", full_path)
    parameters = query.split("&") if query else []
    resource_key = _join_query(host + path, parameters)
    document_key = _join_query(
        _VIEW_IN_HOST.sub("", host) + _VIEW_IN_PATH.sub("", path),
        [parameter for parameter in parameters if not _VIEW_PARAMETER.fullmatch(parameter)],
    )
    segment_count = full_path.rstrip("/").count("/") + full_path.count(";")
    complexity = (
        clean_url != normalized_url,
        resource_key != document_key,
        len(parameters),
        segment_count,
        scheme != "https",
    )
    return UrlVariant(resource_key, document_key, host + path, complexity)


def remove_tracking_parameters(url: str) -> str:
    """Return `url` without its tracking parameters and session IDs.

    >>> remove_tracking_parameters("http://a.test/s;jsessionid=0A1B2C3D4E5F?sid=7&utm_medium=rss&fbclid=x")
    'http://a.test/s?sid=7'
    """
    path, _, query = url.partition("?")
    path = _PATH_PARAMETER.sub(lambda match: "" if _is_tracking(match[1], match[2]) else match[0], path)
    return _join_query(
        path, [pair for pair in query.split("&") if pair and not _is_tracking(*pair.partition("=")[::2])]
    )


def extract_session_ids(url: str) -> list[str]:
    """Return the parameter values of `url` that are session IDs or opaque tokens.

    >>> extract_session_ids("http://a.test/?sku=MB-105&s=0f3a9c77d2e14b6a&sid=7")
    ['0f3a9c77d2e14b6a']
    """
    path, _, query = url.partition("?")
    parameters = _PATH_PARAMETER.findall(path) + [pair.partition("=")[::2] for pair in query.split("&")]
    return [value for name, value in parameters if _is_session_id(name, value) or _OPAQUE_TOKEN.fullmatch(value)]


def _is_tracking(name: str, value: str) -> bool:
    return bool(_TRACKING_PARAMETER.fullmatch(name)) or _is_session_id(name, value)


def _is_session_id(name: str, value: str) -> bool:
    return bool(_SESSION_PARAMETER.fullmatch(name) and _SESSION_VALUE.fullmatch(value))


def _join_query(prefix: str, parameters: list[str]) -> str:
    return f"{prefix}?{'&'.join(parameters)}" if parameters else prefix
