"""The form in which titles and texts are compared. Case, punctuation and figures are content, and are preserved."""

import re

from focuscrawl.pages.url_variants import extract_session_ids

_MAX_VALUE_CHARS, _MAX_LABEL_CHARS = 16, 64
_MIN_SITE_NAME_CHARS = 4

_CLOCK_HINT = re.compile(r":\d\d|\.\d\d+ ?m?s")
_NAME = r"[^\W\d]{3,9}"
_DATE = (
    rf"(?:{_NAME},? )?"
    rf"(?:\d{{1,4}}[-/.]\w{{1,3}}[-/.]\d{{1,4}}|\d\d?\.? {_NAME},? \d{{4}}|{_NAME}\.? \d\d?,? \d{{4}})"
)
_ZONE = r"(?:\.\d{1,9})?(?: ?[ap]\.?m\b\.?)?(?: ?(?:z|utc|gmt|[a-z]{1,2}[sde]t)\b)?(?: ?[+-]\d\d:?\d\d)?"
# A time is a clock only if it is labelled as the time of the response, or is a timestamp alone on its line.
_CLOCK = re.compile(
    r"\b(?:generated|rendered|updated|printed|retrieved|cached|page (?:served|loaded|created)|it is now"
    r"|(?:current|server) time(?: is)?|local (?:date|time) is|the time (?:now )?is(?: now)?)(?: at| on| in)?:? "
    rf"(?:(?:{_DATE}(?:t|,? (?:at )?))?\d\d?:\d\d(?::\d\d)?{_ZONE}(?:,? (?:on )?{_DATE})?|\d+\.\d\d+ ?(?:m?s|sec\w*)\b)"
    rf"|^{_DATE}(?:t|,? )\d\d?:\d\d:\d\d{_ZONE}$",
    re.I,
)
_VALUE = re.compile(r"\W*\d[\d\W]*[^\W\d]{0,3}\W*")
_TITLE_SEPARATOR = re.compile(r" [-\u2013\u2014\u00b7\u00bb/] |:+ |[|()\[\]]")
_VIEW_LABEL = re.compile(
    r"(?:print(?:able|er[- ]friendly)?|mobile|amp)(?: (?:version|view|preview|page|site))?|mirror"
    r"|druck(?:version|ansicht)|version imprimable|versi\u00f3n para imprimir",
    re.I,
)
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def remove_noise(url: str, text: str) -> str:
    """Return `text` with its clocks, and its echoes of the query and the session IDs of `url`, masked."""
    lines = _remove_url_echoes(url, text).split("\n")
    return "\n".join([_CLOCK.sub("<clock>", line) if _CLOCK_HINT.search(line) else line for line in lines])


def split_comparable_lines(url: str, text: str) -> list[str]:
    """Return the lines of `text` without noise.

    A line that is only a value gets the preceding label as a prefix, so that line order can be ignored.

    >>> split_comparable_lines("http://a.test/", "Width\\n10 cm\\nGenerated at 10:15:02")
    ['Width', 'Width\\t10 cm', '<clock>']
    """
    lines, label = [], ""
    for line in remove_noise(url, text).split("\n"):
        if len(line) <= _MAX_VALUE_CHARS and _VALUE.fullmatch(line):
            lines.append(f"{label}\t{line}")
        elif line:
            lines.append(line)
            label = line[-_MAX_LABEL_CHARS:]
    return lines


def normalize_title(url: str, title: str) -> list[str]:
    """Return the segments of `title`, without view labels and without a final segment that names the host.

    >>> normalize_title("http://www.dailysun.test/a", "Ball MB-100 (print version) | Daily Sun")
    ['Ball MB-100']
    """
    segments = map(str.strip, _TITLE_SEPARATOR.split(_remove_url_echoes(url, title)))
    kept = [segment for segment in segments if segment and not _VIEW_LABEL.fullmatch(segment)]
    return kept[:-1] if len(kept) > 1 and _is_host_name(kept[-1], url) else kept


def _is_host_name(segment: str, url: str) -> bool:
    name = _NON_ALPHANUMERIC.sub("", segment.lower().removeprefix("the "))
    return len(name) >= _MIN_SITE_NAME_CHARS and name in _NON_ALPHANUMERIC.sub(
        "", url.partition("://")[2].partition("/")[0]
    )


def _remove_url_echoes(url: str, text: str) -> str:
    # The rest of the URL stays: a page that states its own address must still equal its mirrors.
    base, separator, _ = url.partition("?")
    if separator and url in text:
        text = re.sub(rf"{re.escape(url)}(?![\w/?&=%-]|\.\w)", lambda _: base, text)
    for session_id in extract_session_ids(url):
        text = text.replace(session_id, "<session>")
    return text
