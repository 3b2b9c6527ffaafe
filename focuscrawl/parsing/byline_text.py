"""Tell the text around a date in a byline from that in a sentence, a schedule or a data record."""

import re
from enum import Enum, auto

_PUBLISHED_LABEL = (
    r"published|posted|written|created|asked|submitted|publication date|publish date|post date|veröffentlicht|publié"
    r"|publicado|pubblicato|gepubliceerd|опубликовано|公開日|投稿日|发布时间|发布日期"
)
_MODIFIED_LABEL = r"updated?|modified|revised|edited|aktualisiert|mis à jour|actualizado|aggiornato|更新日"
_AUTHOR = r"(?:by|von|par|por) [^ ]+?(?: (?:and|(?-i:[^a-z\d ])[^ ]*?)){0,7}?"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thur?s?|fri|sat(?:ur)?|sun)(?:day)?"
_TIME_OF_DAY = r"\d\d?:\d\d(?: ?[ap]\.?m)?(?:\.? (?-i:[A-Z]{2,4}))?"
# Every part of the text before the date is optional.
_PREFIX = re.compile(
    r"\W*+(?:(?:this )?(?:page|article|post) (?:was )?)?"
    rf"(?:(?:(?:first|originally|last|date) )?(?P<label>{_PUBLISHED_LABEL}|(?P<modified>{_MODIFIED_LABEL}))\W*+)?"
    rf"(?:(?P<author>{_AUTHOR})(?:\W++|$))?"
    rf"(?:(?:on the|on|at|am|le|el|il|op|em)\W++)?(?:(?:{_WEEKDAY}|{_TIME_OF_DAY})\W++){{0,2}}",
    re.I,
)
# The text after the date is empty, or starts with a separator, an author, a category or a time of day.
_SUFFIX = re.compile(
    r"[.,]?$| *[-\u2013\u2014](?!.*\d{4})"
    r"|[ ,]*(?:[|•·⋅/(@\])]|(?:by|von|par|por)\b|(?P<category>in )|(?:at |um |à |T)?\d)",
    re.I,
)
_SEPARATOR = re.compile(r"[|•·⋅»\u2014]| [-\u2013/] ")
_DAY_RANGE_START = re.compile(r"(?:\b\d\d? \w+|\d) *[-\u2013] *$")
_HOUR_RANGE = re.compile(
    r"\d ?(?:[ap]\.?m\.?)? ?(?:[-\u2013]|to) ?\d\d?(?::\d\d)? ?[ap]\.?m|(?<!:)\b\d\d?:\d\d ?[-\u2013] ?\d\d?:", re.I
)
_OTHER_LABEL = re.compile(r".*:|released?(?: date)?|born|died|deadline|due|starts?|ends?|expires|joined|when", re.I)


class DateLabel(Enum):
    NONE = auto()
    PUBLISHED = auto()
    MODIFIED = auto()


def classify_date_context(
    previous_text: str, text_before: str, text_after: str, *, is_marked: bool
) -> DateLabel | None:
    """Return the label of a date, or None if the date is not in a byline.

    `text_before` and `text_after` are the rest of its line, and `previous_text` is the text node before it.
    `is_marked` is true for a `time` element, after which "in ..." is a category and not a venue.

    >>> [classify_date_context("", text, "", is_marked=False) for text in ("Last updated: ", "We met on ")]
    [<DateLabel.MODIFIED: 3>, None]
    """
    prefix, suffix = _PREFIX.fullmatch(_SEPARATOR.split(text_before)[-1]), _SUFFIX.match(text_after)
    if not prefix or not suffix or _DAY_RANGE_START.search(text_before) or _HOUR_RANGE.search(text_after):
        return None
    if not (prefix["label"] or prefix["author"]):
        prefix = _PREFIX.fullmatch(previous_text)
        if not prefix or not prefix["label"]:
            is_other_date = _OTHER_LABEL.fullmatch(previous_text) or (suffix["category"] and not is_marked)
            return None if is_other_date else DateLabel.NONE
    return DateLabel.MODIFIED if prefix["modified"] else DateLabel.PUBLISHED
